package com.aparapi.internal.translate;

import com.aparapi.internal.translate.Block.Edge;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The kernel's control-flow graph, and the means to add to it. */
final class Graph {
  /** Thrown after adding something that always throws, since nothing can follow it. */
  static final class DeadEnd extends RuntimeException {
    private static final long serialVersionUID = 1;

    DeadEnd() { super(null, null, false, false); }
  }

  final Block entry = new Block();
  /** Where nodes go. */
  Block current = entry;
  /** The bytecode that they come from. */
  Place place;

  private final Map<List<Object>, Node> globals = new HashMap<>();
  private int values;
  private int jumps;

  void countValues(int more) {
    Limits.check(values += more, Limits.VALUES, "values, with all calls inlined,");
  }

  private Edge newEdge() {
    Limits.check(++jumps, Limits.JUMPS, "jumps, with all calls inlined,");
    return new Edge(current);
  }

  Node global(Op op, DType type, long immediate) {
    return globals.computeIfAbsent(Arrays.asList(op, type, immediate), key -> {
      Node node = new Node(op, type, immediate);
      node.isGlobal = true;
      return node;
    });
  }

  Node constant(DType type, long bits) {
    return global(Op.CONSTANT, type, type.bytes == 4 ? (int) bits : bits);
  }

  Node integer(int value) { return constant(DType.S32, value); }

  Node truth(boolean value) { return constant(DType.B8, value ? 1 : 0); }

  Node real(DType type, double value) {
    return type == DType.F32 ? constant(type, Float.floatToRawIntBits((float) value))
                             : constant(type, Double.doubleToRawLongBits(value));
  }

  Node add(Node node) {
    current.nodes.add(node);
    return node;
  }

  Node make(Op op, DType type, Node... operands) {
    Node folded = Folding.fold(this, op, type, operands);
    if (folded != null) return folded;
    countValues(1);
    return add(new Node(op, type, 0, operands));
  }

  /** For an operation whose result has the type of its last operand, or is a truth value. */
  Node apply(Op op, Node... operands) {
    return make(op, op.isComparison() ? DType.B8 : operands[operands.length - 1].type, operands);
  }

  Node cast(Node x, DType type) { return make(Op.CAST, type, x); }

  Node bitCast(Node x, DType type) { return make(Op.BIT_CAST, type, x); }

  Node not(Node condition) { return apply(Op.XOR, condition, truth(true)); }

  Node select(Node condition, Node chosen, Node otherwise) {
    return apply(Op.SELECT, condition, chosen, otherwise);
  }

  /** A truth value as the JVM holds it. */
  Node asInteger(Node condition) { return select(condition, integer(1), integer(0)); }

  Node effect(Op op, DType type, Site site, Node... operands) {
    countValues(1);
    Node node = add(new Node(op, type, 0, operands));
    node.site = site;
    return node;
  }

  /** The operands are the condition and, if the site has an index, that. */
  void check(Site site, Node... operands) {
    if (!operands[0].is(1)) effect(Op.CHECK, DType.B8, site, operands);
  }

  DeadEnd fail(Class<?> exception, String message) {
    current.failure = new Site(place, exception, message);
    return new DeadEnd();
  }

  /** Ends the block with an edge that leads nowhere yet. */
  Edge jump() {
    Edge edge = newEdge();
    current.end(null, edge);
    return edge;
  }

  /** The edges for true and false. One that can never be taken is null. */
  Edge[] branch(Node condition) {
    Edge[] edges = new Edge[2];
    if (condition.isConstant()) {
      edges[condition.is(1) ? 0 : 1] = jump();
    } else {
      Arrays.setAll(edges, side -> newEdge());
      current.end(condition, edges);
    }
    return edges;
  }

  /** Starts a block that the edge leads to, unless that is null. */
  boolean enter(Edge edge) {
    if (edge == null) return false;
    current = new Block();
    edge.connect(current);
    return true;
  }
}
