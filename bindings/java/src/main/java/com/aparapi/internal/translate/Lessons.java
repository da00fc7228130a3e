package com.aparapi.internal.translate;

import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Translation is hopeful, and starts again when it meets what it should have known earlier. */
final class Lessons {
  /** Thrown when an attempt cannot go on without what it has just learnt. */
  static final class Restart extends RuntimeException {
    private static final long serialVersionUID = 1;

    Restart() { super(null, null, false, false); }
  }

  final Region.Tree regions;
  final Map<Class<?>, ClassFile> files = new HashMap<>();
  /** Fields that the kernel assigns, which therefore cannot be passed by value. */
  final Set<Field> assigned = new HashSet<>();
  /** The keys of numbers that give the size of a new array, and so must be constants. */
  final Set<List<Object>> fixed = new HashSet<>();
  /** Where a variable may point after a turn of a loop. */
  final Map<String, Set<Region>> carried = new HashMap<>();
  /** Whether this attempt is wrong. It goes on, so as to learn all that it can. */
  boolean hasLearnt;

  Lessons(Class<?> kernelClass) { regions = new Region.Tree(kernelClass); }
}
