package com.aparapi.internal.translate;

import java.lang.reflect.Field;
import java.util.concurrent.atomic.AtomicInteger;
import org.objectweb.asm.Type;

/** A parameter of the translated kernel, and how the host finds its value. */
public final class Slot {
  enum Kind {
    PASS,
    /** The length that all the region's arrays have. */
    LENGTH,
    /** Their elements, end to end. */
    ELEMENTS,
    /** Where each of them starts among those, and where the last ends. */
    STARTS,
    // The others have a number for each member.
    FIELD,
    ATOMIC,
    ENUM_ORDINAL,
    PRESENCE
  }

  final Kind kind;
  final Region region;
  final Field field;
  public final DType type;
  public final boolean isArray;
  /** For messages and profiles. */
  public final String name;
  /** For a field, the first letter of its type's descriptor. */
  private final char letter;

  boolean isRead;
  boolean isWritten;
  boolean isWrittenAtEachId;

  Slot(Kind kind, Region region, Field field, DType type, boolean isArray) {
    this.kind = kind;
    this.region = region;
    this.field = field;
    this.type = type;
    this.isArray = isArray;
    this.name = field != null ? region.nameOf(field) : region.toString();
    this.letter = field == null ? 0 : Type.getDescriptor(field.getType()).charAt(0);
  }

  public boolean isWritten() { return isWritten; }

  /** Whether a range of this width sets all of so many elements, and reads none. */
  public boolean isReplaced(int width, int length) {
    return isWrittenAtEachId && !isRead && width >= length;
  }

  public boolean isPass() { return kind == Kind.PASS; }

  /** Whether {@link #members} are arrays that lie end to end. If not, see {@link #gather}. */
  public boolean isElements() { return kind == Kind.ELEMENTS; }

  /** Whether it is the elements of one array. */
  public boolean isPlain() { return isElements() && !region.isPlural; }

  public Object[] members(Snapshot snapshot) { return snapshot.members(region); }

  /** The array of primitives, of any dimensions, that holds all these elements, if one does. */
  public Object wholeArray(Snapshot snapshot) {
    if (kind != Kind.ELEMENTS) return null;
    Region outer = region;
    while (outer.field == null) outer = outer.parent;
    return outer.isPlural ? null : snapshot.member(outer);
  }

  /** Slots with equal ones may hold the same variables. */
  public Object family() {
    return kind == Kind.ELEMENTS ? type : kind == Kind.FIELD ? field : kind;
  }

  /** The value of a slot that is no array. */
  public long bits(Snapshot snapshot) {
    if (kind == Kind.PASS) return 0;
    long bits = kind == Kind.LENGTH ? snapshot.lengthOf(region) : read(snapshot.member(region));
    return type.bytes == 8 ? bits : bits & 0xFFFFFFFFL;
  }

  /** The bits of an array's elements, as an int[] or a long[]. */
  public Object gather(Snapshot snapshot) {
    Object[] members = members(snapshot);
    if (kind == Kind.STARTS) {
      int[] starts = new int[members.length + 1];
      for (int i = 0; i < members.length; ++i) {
        starts[i + 1] = starts[i] + Snapshot.length(members[i]);
      }
      return starts;
    }
    long[] wide = type.bytes == 8 ? new long[members.length] : null;
    int[] narrow = wide == null ? new int[members.length] : null;
    for (int i = 0; i < members.length; ++i) {
      long bits = members[i] == null ? 0 : read(members[i]);
      if (wide != null) {
        wide[i] = bits;
      } else {
        narrow[i] = (int) bits;
      }
    }
    return wide != null ? wide : narrow;
  }

  /** The reverse of {@link #gather}. */
  public void scatter(Snapshot snapshot, Object array) {
    Object[] members = members(snapshot);
    for (int i = 0; i < members.length; ++i) {
      if (members[i] == null) continue;
      write(members[i], array instanceof long[] ? ((long[]) array)[i] : ((int[]) array)[i]);
    }
  }

  private long read(Object member) {
    if (kind == Kind.PRESENCE) return 1;
    if (kind == Kind.ATOMIC) return ((AtomicInteger) member).get();
    if (kind == Kind.ENUM_ORDINAL) return ((Enum<?>) member).ordinal();
    try {
      switch (letter) {
        case 'Z': return field.getBoolean(member) ? 1 : 0;
        case 'F': return Float.floatToRawIntBits(field.getFloat(member));
        case 'D': return Double.doubleToRawLongBits(field.getDouble(member));
        default: return field.getLong(member);
      }
    } catch (IllegalAccessException failure) {
      throw new IllegalStateException(failure);
    }
  }

  private void write(Object member, long bits) {
    if (kind == Kind.ATOMIC) {
      ((AtomicInteger) member).set((int) bits);
      return;
    }
    try {
      switch (letter) {
        case 'Z': field.setBoolean(member, bits != 0); break;
        case 'B': field.setByte(member, (byte) bits); break;
        case 'C': field.setChar(member, (char) bits); break;
        case 'S': field.setShort(member, (short) bits); break;
        case 'I': field.setInt(member, (int) bits); break;
        case 'F': field.setFloat(member, Float.intBitsToFloat((int) bits)); break;
        case 'D': field.setDouble(member, Double.longBitsToDouble(bits)); break;
        default: field.setLong(member, bits);
      }
    } catch (IllegalAccessException failure) {
      throw new IllegalStateException(failure);
    }
  }
}
