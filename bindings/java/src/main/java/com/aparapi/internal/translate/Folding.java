package com.aparapi.internal.translate;

/** Exact algebra on a node that is about to be made. */
final class Folding {
  private Folding() {}

  /** Something simpler with the same value, or null. */
  static Node fold(Graph graph, Op op, DType type, Node... operands) {
    if (op == Op.CAST || op == Op.BIT_CAST) return conversion(graph, op, type, operands[0]);
    if (op == Op.SELECT) return choice(graph, operands[0], operands[1], operands[2]);
    if (!op.isAmong(Op.ADD, Op.NOT_EQUAL) || operands[0].type.isFloating()) return null;
    Node a = operands[0];
    Node b = operands[1];
    if (a.isConstant() && b.isConstant()) return constants(graph, op, type, a, b);
    if (a.type == DType.B8) return a.isConstant() ? logic(graph, op, b, a) : logic(graph, op, a, b);
    if (op == Op.ADD) return a.is(0) ? b : b.is(0) ? a : null;
    if (op == Op.MULTIPLY) return a.is(0) || b.is(1) ? a : b.is(0) || a.is(1) ? b : null;
    // This is how a boolean that was stored or returned becomes a condition again.
    boolean isTest = op == Op.EQUAL || op == Op.NOT_EQUAL || (op == Op.AND && b.is(1));
    if (isTest && b.isConstant() && isChoiceOfConstants(a, 4)) {
      return graph.select(
          a.operands[0], graph.apply(op, a.operands[1], b), graph.apply(op, a.operands[2], b));
    }
    return null;
  }

  private static boolean isChoiceOfConstants(Node x, int depth) {
    return x.isConstant()
        || (depth > 0 && x.op == Op.SELECT && isChoiceOfConstants(x.operands[1], depth - 1)
            && isChoiceOfConstants(x.operands[2], depth - 1));
  }

  private static Node conversion(Graph graph, Op op, DType type, Node x) {
    if (x.type == type) return x;
    boolean keepsBits = op == Op.BIT_CAST || (x.type == DType.S32 && type == DType.S64);
    if (x.isConstant() && keepsBits) return graph.constant(type, x.immediate);
    if (op != Op.CAST || type != DType.F32) return null;
    // These give the same float whether or not they go through a double.
    boolean isExact = x.op == Op.SQRT || x.op == Op.FABS || x.op == Op.FLOOR || x.op == Op.CEIL
        || x.op == Op.RINT;
    Node wide = isExact ? x.operands[0] : x;
    if (wide.op != Op.CAST || wide.type != DType.F64 || wide.operands[0].type != type) return null;
    return isExact ? graph.apply(x.op, wide.operands[0]) : wide.operands[0];
  }

  private static Node choice(Graph graph, Node condition, Node chosen, Node otherwise) {
    if (condition.is(1) || chosen == otherwise) return chosen;
    if (condition.is(0)) return otherwise;
    if (chosen.type != DType.B8) return null;
    return graph.apply(Op.OR, graph.apply(Op.AND, condition, chosen),
        graph.apply(Op.AND, graph.not(condition), otherwise));
  }

  private static Node logic(Graph graph, Op op, Node a, Node b) {
    if (!b.isConstant()) return null;
    if (op == Op.AND) return b.is(1) ? a : b;
    if (op == Op.OR) return b.is(1) ? b : a;
    if (op != Op.XOR || !b.is(1)) return null;
    if (a.op == Op.XOR && a.operands[1].is(1)) return a.operands[0];
    if (!a.op.isComparison()) return null;
    Node left = a.operands[0];
    Node right = a.operands[1];
    if (a.op == Op.EQUAL) return graph.apply(Op.NOT_EQUAL, left, right);
    if (a.op == Op.NOT_EQUAL) return graph.apply(Op.EQUAL, left, right);
    if (left.type.isFloating()) return null;
    return graph.apply(a.op == Op.LESS ? Op.LESS_EQUAL : Op.LESS, right, left);
  }

  private static Node constants(Graph graph, Op op, DType type, Node left, Node right) {
    long a = left.immediate;
    long b = right.immediate;
    if (left.type == left.type.unsigned()) {
      // Sign extension keeps the unsigned order.
      return op == Op.LESS ? graph.truth(Long.compareUnsigned(a, b) < 0) : null;
    }
    long count = b & (8 * type.bytes - 1);
    switch (op) {
      case ADD: return graph.constant(type, a + b);
      case SUBTRACT: return graph.constant(type, a - b);
      case MULTIPLY: return graph.constant(type, a * b);
      case DIVIDE: return b == 0 ? null : graph.constant(type, a / b);
      case MODULO: return b == 0 ? null : graph.constant(type, a % b);
      case MIN: return a < b ? left : right;
      case MAX: return a < b ? right : left;
      case AND: return graph.constant(type, a & b);
      case OR: return graph.constant(type, a | b);
      case XOR: return graph.constant(type, a ^ b);
      case SHIFT_LEFT: return graph.constant(type, a << count);
      case SHIFT_RIGHT: return graph.constant(type, a >> count);
      case LESS: return graph.truth(a < b);
      case LESS_EQUAL: return graph.truth(a <= b);
      case EQUAL: return graph.truth(a == b);
      default: return graph.truth(a != b);
    }
  }
}
