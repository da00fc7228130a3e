package com.aparapi.internal.run;

import com.aparapi.ProfileInfo;
import com.aparapi.internal.translate.Slot;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The arrays that one kernel keeps on a device while its transfers are explicit. Each belongs to a
 * Java array and not to a field, so fields may swap theirs.
 */
public final class Buffers {
  private final class Resident {
    final WeakReference<Object> whole;
    /** The rows as they were when it was made. A plain array has none. */
    final Object[] rows;
    final DeviceArray memory;
    final String name;
    /** The rows that were put since the last execution. */
    final Set<Object> pending = Collections.newSetFromMap(new IdentityHashMap<>());
    boolean isWritten;

    Resident(Object whole, Object[] rows, DeviceArray memory, String name) {
      this.whole = new WeakReference<>(whole);
      this.rows = rows.length == 1 && rows[0] == whole ? null : rows;
      this.memory = memory;
      this.name = name;
    }

    Object[] rows() { return rows != null ? rows : new Object[] {whole.get()}; }

    /** Moves the rows that pass the test. */
    void transfer(boolean isUpload, Predicate<Object> isWanted) {
      Object[] all = rows();
      long first = 0;
      for (int start = 0, end; start < all.length; start = end) {
        boolean moves = isWanted.test(all[start]);
        for (end = start + 1; end < all.length && isWanted.test(all[end]) == moves;) ++end;
        Object[] part = Arrays.copyOfRange(all, start, end);
        if (moves) Buffers.this.transfer(isUpload, memory, part, first, name);
        first += DeviceArray.count(part);
      }
    }

    void save() {
      if (isWritten) transfer(false, row -> !pending.contains(row));
      isWritten = false;
    }
  }

  public final Events events = new Events();
  final Aliasing aliasing = new Aliasing();

  private final List<Resident> residents = new ArrayList<>();
  private boolean isExplicit;

  public boolean isExplicit() { return isExplicit; }

  public void setExplicit(boolean explicit) {
    if (!explicit) bringHome();
    isExplicit = explicit;
  }

  private static Set<Object> rowsOf(Object array, Set<Object> found) {
    if (!(array instanceof Object[])) {
      if (array != null) found.add(array);
      return found;
    }
    for (Object part : (Object[]) array) rowsOf(part, found);
    return found;
  }

  private static Set<Object> rowsOf(Object array) {
    return rowsOf(Objects.requireNonNull(array, "array is null"),
        Collections.newSetFromMap(new IdentityHashMap<>()));
  }

  public void put(Object array) {
    Set<Object> wanted = rowsOf(array);
    for (Resident resident : residents) {
      Arrays.stream(resident.rows()).filter(wanted::contains).forEach(resident.pending::add);
    }
  }

  public void get(Object array) {
    Set<Object> wanted = rowsOf(array);
    for (Resident resident : residents) {
      // What was put is newer than what the device has.
      resident.transfer(false, row -> wanted.contains(row) && !resident.pending.contains(row));
    }
  }

  /** Frees everything, after downloading what kernels have written. */
  public void bringHome() {
    residents.forEach(Resident::save);
    release();
  }

  public void release() {
    for (Resident resident : residents) resident.memory.release();
    residents.clear();
    aliasing.forget();
  }

  /** The memory of an array of any dimensions, brought up to date. */
  DeviceArray resident(Hardware hardware, Slot slot, Object whole, Object[] rows) {
    Resident found =
        residents.stream()
            .filter(resident
                -> resident.whole.get() == whole && resident.memory.hardware == hardware
                    && Aliasing.areSame(resident.rows(), rows))
            .findFirst()
            .orElse(null);
    if (found == null || (slot.isWritten() && !found.isWritten)) {
      settle(found, whole, rows, slot.isWritten());
    }
    if (found == null) {
      DeviceArray memory = new DeviceArray(hardware, slot.type, DeviceArray.count(rows));
      found = new Resident(whole, rows, memory, slot.name);
      Collections.addAll(found.pending, rows);
      residents.add(found);
    }
    if (!found.pending.isEmpty()) found.transfer(true, found.pending::contains);
    found.pending.clear();
    found.isWritten |= slot.isWritten();
    return found.memory;
  }

  /** For rows that are about to go to the device for one execution. */
  void settle(Object[] rows, boolean isWritten) { settle(null, rows, rows, isWritten); }

  /**
   * Several arrays may hold a row. It may then have several copies, but only while none is
   * written.
   */
  private void settle(Resident kept, Object whole, Object[] rows, boolean isWritten) {
    Set<Object> wanted = rowsOf(rows);
    residents.removeIf(resident -> {
      if (resident == kept) return false;
      boolean overlaps = Arrays.stream(resident.rows()).anyMatch(wanted::contains);
      boolean isStale =
          resident.whole.get() == null || resident.whole.get() == whole || (overlaps && isWritten);
      if (overlaps || isStale) resident.save();
      if (isStale) resident.memory.release();
      return isStale;
    });
  }

  void transfer(boolean isUpload, DeviceArray memory, Object[] rows, long first, String name) {
    long start = System.nanoTime();
    memory.transfer(isUpload, rows, first);
    events.add(name, isUpload ? ProfileInfo.TYPE.W : ProfileInfo.TYPE.R, start);
  }
}
