package com.aparapi.internal.translate;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** The arrays that belong to a group or a work item. They are rectangular, and start as zeros. */
final class Scratch {
  private final Graph graph;
  private final Inputs inputs;
  private final Map<Region, Node> memories = new HashMap<>();
  /** For each array that the kernel makes, how many it has made before. */
  private final Map<Region, Integer> turns = new HashMap<>();

  Scratch(Graph graph, Inputs inputs) {
    this.graph = graph;
    this.inputs = inputs;
  }

  void allocate(Region region, Node... sizes) {
    region.extents = Arrays.stream(sizes).mapToInt(inputs::require).toArray();
    for (int extent : region.extents) {
      if (extent < 0) throw graph.fail(NegativeArraySizeException.class, String.valueOf(extent));
    }
    Class<?> element = region.type;
    for (int level = 0; level < sizes.length; ++level) element = element.getComponentType();
    if (!element.isPrimitive()) throw new Refusal("a new array of " + element.getSimpleName());
    turns.put(region, turns.size());
    memories.put(region, graph.add(declare(Op.PRIVATE_ARRAY, region)));
  }

  int allocations() { return turns.size(); }

  /** Whether the kernel makes the array after so many others. */
  boolean isMadeAfter(Region region, int allocations) {
    return turns.getOrDefault(region.scratch, -1) >= allocations;
  }

  int length(Region region) {
    if (region.isAllocated()) return region.scratch.extents[region.level()];
    int length = inputs.ask(snapshot -> snapshot.lengthOf(region), "length", region);
    if (length < 0) throw new Refusal("the rows of unequal length in " + region.scratch);
    return length;
  }

  Node memory(Region region) {
    return memories.computeIfAbsent(region.scratch, root -> {
      Node node =
          declare(Space.of(root.field) == Space.LOCAL ? Op.SHARED_ARRAY : Op.PRIVATE_ARRAY, root);
      node.isGlobal = true;
      return node;
    });
  }

  private Node declare(Op op, Region root) {
    long count = 1;
    Class<?> element = root.type;
    for (Region region = null; element.isArray(); element = element.getComponentType()) {
      region = region == null ? root : region.elements();
      count *= length(region);
      Limits.check(count, Limits.SCRATCH_ELEMENTS, "elements for a group or item in " + root);
    }
    count = Math.max(count, 1);
    if (element == AtomicInteger.class) return new Node(op, DType.S32, count);
    if (!element.isPrimitive()) throw new Refusal("the local or private objects of " + root);
    return new Node(op, DType.of(element), count);
  }
}
