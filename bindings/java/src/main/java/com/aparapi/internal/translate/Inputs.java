package com.aparapi.internal.translate;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;

/** What a translation takes from the kernel's data: its parameters, and facts that it relies on. */
final class Inputs {
  /** Each may be asked only if those before it hold. */
  final List<Predicate<Snapshot>> assumptions = new ArrayList<>();

  private final Graph graph;
  private final Lessons lessons;
  private final Snapshot snapshot;
  private final Map<List<Object>, Node> parameters = new HashMap<>();
  private final Map<List<Object>, Object> answers = new HashMap<>();

  Inputs(Graph graph, Lessons lessons, Snapshot snapshot) {
    this.graph = graph;
    this.lessons = lessons;
    this.snapshot = snapshot;
  }

  /** The translation will serve only kernels that give the same answer. The topic names it. */
  @SuppressWarnings("unchecked")
  <T> T ask(Function<Snapshot, T> question, Object... topic) {
    return (T) answers.computeIfAbsent(Arrays.asList(topic), key -> {
      T answer = question.apply(snapshot);
      assumptions.add(other -> Objects.equals(question.apply(other), answer));
      return answer;
    });
  }

  Node array(Slot.Kind kind, Region region, Field field, DType type) {
    return parameter(new Slot(kind, region, field, type, true));
  }

  Node scalar(Slot.Kind kind, Region region, Field field, DType type) {
    Slot slot = new Slot(kind, region, field, type, false);
    return lessons.fixed.contains(keyOf(slot)) ? constant(slot) : parameter(slot);
  }

  Node constant(Slot slot) { return graph.constant(slot.type, ask(slot::bits, keyOf(slot))); }

  private Node parameter(Slot slot) {
    return parameters.computeIfAbsent(keyOf(slot), key -> {
      Node node = new Node(slot.isArray ? Op.ARRAY : Op.SCALAR, slot.type, 0);
      node.isGlobal = true;
      node.slot = slot;
      return node;
    });
  }

  private static List<Object> keyOf(Slot slot) {
    return Arrays.asList(slot.kind, slot.region, slot.field, slot.isArray);
  }

  /** The value of a size, which may be computed from fields and lengths. */
  int require(Node size) {
    if (size.isConstant()) return (int) size.immediate;
    if (!fix(size, 8))
      throw new Refusal("a new array whose length is not known before the kernel runs");
    // With more constants, some paths may vanish, and the arrays that are made on them.
    lessons.carried.clear();
    throw new Lessons.Restart();
  }

  private boolean fix(Node node, int depth) {
    if (node.op == Op.SCALAR) return !node.slot.isPass() && lessons.fixed.add(keyOf(node.slot));
    boolean hasLearnt = false;
    if (depth > 0 && !node.op.hasEffect()) {
      for (Node operand : node.operands) hasLearnt |= fix(operand, depth - 1);
    }
    return hasLearnt;
  }
}
