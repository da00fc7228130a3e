package com.aparapi.internal.translate;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Numbers the steps into instructions. A value that is used outside the scope that computes it gets
 * a variable in the innermost scope that holds all its uses.
 */
final class Emitter {
  private static final int NONE = -1;

  private static final class Scope {
    final Scope parent;
    final Step opening;
    final int depth;

    Scope(Scope parent, Step opening) {
      this.parent = parent;
      this.opening = opening;
      depth = parent == null ? 0 : parent.depth + 1;
      Limits.checkNesting(depth);
    }

    boolean holds(Scope other) {
      while (other.depth > depth) other = other.parent;
      return other == this;
    }
  }

  final Instructions out = new Instructions();
  final List<Slot> slots = new ArrayList<>();

  private final List<Step> steps;
  private final Set<Node> globals = new LinkedHashSet<>();
  private final Map<Step, Scope> scopes = new HashMap<>();
  private final Map<Node, Scope> homes = new HashMap<>();
  /** For each value that outlives its scope, the outermost one that it must outlive. */
  private final Map<Node, Scope> outlived = new LinkedHashMap<>();
  private final Map<Node, Integer> values = new HashMap<>();
  private final Map<Node, Integer> variables = new HashMap<>();
  private final Map<Step, Integer> labels = new HashMap<>();

  Emitter(List<Step> steps) {
    this.steps = steps;
    findScopes();
    emitGlobals();
    Map<Step, List<Node>> declarations = new HashMap<>();
    outlived.forEach(
        (node, scope)
            -> declarations.computeIfAbsent(scope.opening, key -> new ArrayList<>()).add(node));
    for (Step step : steps) {
      declarations.getOrDefault(step, Collections.emptyList()).forEach(this::declare);
      emit(step);
    }
  }

  private void findScopes() {
    Scope scope = new Scope(null, null);
    Scope nowhere = new Scope(scope, steps.isEmpty() ? null : steps.get(0));
    for (Step step : steps) {
      scopes.put(step, scope);
      for (Node operand : step.operands) {
        if (operand.isGlobal) {
          globals.add(operand);
          continue;
        }
        // A reference may still name an array that is made on a path which has been dropped.
        if (operand.op == Op.PRIVATE_ARRAY) homes.putIfAbsent(operand, nowhere);
        Scope left = outlived.getOrDefault(operand, homes.get(operand));
        if (left.holds(scope)) continue;
        while (!left.parent.holds(scope)) left = left.parent;
        outlived.put(operand, left);
      }
      if (step.target != null) homes.put(step.target, scope);
      if (step.op.isAmong(Op.BLOCK, Op.IF)) scope = new Scope(scope, step);
      if (step.op == Op.ELSE) scope = new Scope(scope.parent, scope.opening);
      if (step.op == Op.END) scope = scope.parent;
    }
  }

  private void emitGlobals() {
    // An array's own length lets the device's compiler see that a loop stays inside it.
    Map<Region, Node> arrays = new HashMap<>();
    for (Node node : globals) {
      if (node.op == Op.ARRAY && node.slot.isPlain()) {
        arrays.put(node.slot.region, node);
      }
    }
    Map<Node, Node> lengths = new LinkedHashMap<>();
    List<Node> ordered = new ArrayList<>(globals);
    ordered.sort(Comparator.comparing(node -> node.slot == null));
    for (Node node : ordered) {
      if (node.slot != null && node.slot.kind == Slot.Kind.LENGTH
          && arrays.containsKey(node.slot.region)) {
        lengths.put(node, arrays.get(node.slot.region));
        continue;
      }
      if (node.slot != null) slots.add(node.slot);
      values.put(node, out.add(node.op, node.type, node.immediate));
    }
    lengths.forEach(
        (length, array) -> values.put(length, out.add(Op.LENGTH, DType.S32, 0, values.get(array))));
  }

  private void declare(Node node) {
    variables.put(node,
        node.op == Op.PRIVATE_ARRAY ? out.add(node.op, node.type, node.immediate)
                                    : out.add(Op.COPY, out.constant(node.type, 0)));
  }

  private void emit(Step step) {
    int[] operands = new int[step.operands.length];
    for (int position = 0; position < operands.length; ++position) {
      Node operand = step.operands[position];
      boolean isNear = operand.isGlobal || homes.get(operand).holds(scopes.get(step));
      operands[position] =
          (isNear && values.containsKey(operand) ? values : variables).get(operand);
    }
    if (step.target != null) {
      compute(step, operands);
    } else if (step.op == Op.BREAK || step.op == Op.CONTINUE) {
      out.add(
          step.op, labels.getOrDefault(step.label, NONE), operands.length > 0 ? operands[0] : NONE);
    } else {
      labels.put(step, out.add(step.op, operands));
    }
  }

  private void compute(Step step, int[] operands) {
    Node node = step.target;
    Integer variable = variables.get(node);
    if (variable != null && node.op == Op.PRIVATE_ARRAY) {
      values.put(node, variable);
      clear(node);
    } else if (variable != null && node.op == Op.PARAMETER) {
      values.put(node, variable);
      out.add(Op.SET, variable, operands[0]);
    } else {
      int value = out.add(step.op, node.type, node.immediate, operands);
      values.put(node, value);
      if (node.site != null) out.sites.put(value, node.site);
      if (variable != null) out.add(Op.SET, variable, value);
    }
  }

  /** An array that is declared further out may hold what an earlier turn of a loop left. */
  private void clear(Node array) {
    int index = out.add(Op.COPY, out.constant(DType.S32, 0));
    int loop = out.add(Op.LOOP);
    out.add(
        Op.BREAK, loop, out.add(Op.LESS_EQUAL, out.constant(DType.S32, array.immediate), index));
    out.add(Op.STORE, values.get(array), index, out.constant(array.type, 0));
    out.add(Op.SET, index, out.add(Op.ADD, index, out.constant(DType.S32, 1)));
    out.add(Op.END);
  }
}
