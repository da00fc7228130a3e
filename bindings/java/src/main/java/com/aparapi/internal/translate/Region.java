package com.aparapi.internal.translate;

import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;

/**
 * The objects that one path leads to, such as {@code grid}, {@code grid[]} or {@code
 * bodies[].position}. These members are numbered in order, so that on a device a reference is only
 * a number, and each field or element is a position in a flat array.
 */
final class Region {
  final int id;
  final Class<?> type;
  final Region parent;
  /** Null if its members are the elements of its parent's. */
  final Field field;
  /** Whether the path passes through an array. If not, it has one member. */
  final boolean isPlural;
  /** If it is in a group's or a work item's own memory, the outermost array there. */
  final Region scratch;
  /** For an array that the kernel makes, its length along each dimension. */
  int[] extents;

  private final Tree tree;
  private final String name;
  private final int depth;
  private final Map<Field, Region> children = new HashMap<>();

  /** The regions of one translation. */
  static final class Tree {
    private int count;
    final Region nothing = new Region(this, null, null, Void.class, "null", false);
    final Region statics = new Region(this, null, null, Void.class, "", false);
    final Region kernel;
    private final Map<String, Region> allocations = new HashMap<>();

    Tree(Class<?> kernelClass) { kernel = new Region(this, null, null, kernelClass, "", false); }

    Region allocation(String path, Class<?> type) {
      return allocations.computeIfAbsent(
          path, key -> new Region(this, null, null, type, "new " + type.getSimpleName(), true));
    }
  }

  private Region(
      Tree tree, Region parent, Field field, Class<?> type, String name, boolean startsScratch) {
    this.tree = tree;
    this.id = tree.count++;
    this.parent = parent;
    this.field = field;
    this.type = type;
    this.name = name;
    this.depth = parent == null ? 0 : parent.depth + 1;
    this.isPlural = parent != null && (parent.isPlural || field == null);
    this.scratch = startsScratch ? this : parent == null ? null : parent.scratch;
    if (depth > Limits.PATH_LENGTH) throw new Refusal("a walk along linked objects, " + name + ",");
    Limits.check(id, Limits.REGIONS, "paths to objects and uses of new");
  }

  Region field(Field member) {
    return children.computeIfAbsent(member,
        key
        -> new Region(tree, this, member, member.getType(), nameOf(member),
            !isPlural && Space.of(member) != Space.GLOBAL));
  }

  Region elements() {
    Class<?> component = type.isArray() ? type.getComponentType() : Object.class;
    return children.computeIfAbsent(
        null, key -> new Region(tree, this, null, component, name + "[]", false));
  }

  /** As the source has it. Compilers put a prefix on the variables that a class captures. */
  String nameOf(Field member) {
    return (name.isEmpty() ? "" : name + ".") + member.getName().replaceFirst("^val\\$", "");
  }

  boolean isKernel() { return this == tree.kernel; }

  /** Whether the kernel makes it with `new`. */
  boolean isAllocated() { return scratch != null && scratch.field == null; }

  boolean isNull() { return this == tree.nothing; }

  /** How many indices lead to it from the start of its scratch array. */
  int level() { return depth - scratch.depth; }

  @Override
  public String toString() {
    return name;
  }
}
