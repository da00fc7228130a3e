package com.aparapi.internal.translate;

import com.aparapi.Kernel;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The members of each region, for one kernel at the start of one execution. */
public final class Snapshot {
  public final Kernel kernel;
  private final Map<Region, Object[]> members = new IdentityHashMap<>();

  public Snapshot(Kernel kernel) { this.kernel = kernel; }

  Object[] members(Region region) {
    Object[] found = members.get(region);
    if (found == null) members.put(region, found = find(region));
    return found;
  }

  /** Of a region that is not plural. */
  Object member(Region region) { return members(region)[0]; }

  private Object[] find(Region region) {
    if (region.parent == null) return new Object[] {region.isKernel() ? kernel : null};
    Object[] parents = members(region.parent);
    if (region.field != null) {
      Object[] values = new Object[parents.length];
      Arrays.setAll(values, ordinal -> read(region.field, parents[ordinal]));
      return values;
    }
    List<Object> elements = new ArrayList<>();
    for (Object parent : parents) {
      if (parent instanceof Object[]) elements.addAll(Arrays.asList((Object[]) parent));
    }
    return elements.toArray();
  }

  private static Object read(Field field, Object owner) {
    boolean hasIt =
        Modifier.isStatic(field.getModifiers()) || field.getDeclaringClass().isInstance(owner);
    try {
      return hasIt ? field.get(owner) : null;
    } catch (IllegalAccessException failure) {
      throw new IllegalStateException(failure);
    }
  }

  boolean hasNulls(Region region) { return Arrays.asList(members(region)).contains(null); }

  boolean hasRepeats(Region region) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    return !Arrays.stream(members(region)).allMatch(seen::add);
  }

  Set<Class<?>> classes(Region region) {
    Set<Class<?>> classes = new HashSet<>();
    for (Object member : members(region)) {
      if (member != null) classes.add(member.getClass());
    }
    return classes;
  }

  /** The length of all its arrays, or -1 if they differ. */
  int lengthOf(Region region) {
    if (region.isAllocated()) return region.scratch.extents[region.level()];
    Object[] arrays = members(region);
    if (region.scratch == region && Space.of(region.field) == Space.PRIVATE) {
      return Space.privateLength(region.field, arrays[0]);
    }
    int length = arrays.length == 0 ? 0 : length(arrays[0]);
    for (Object array : arrays) {
      if (length(array) != length) return -1;
    }
    return length;
  }

  public static int length(Object array) { return array == null ? 0 : Array.getLength(array); }
}
