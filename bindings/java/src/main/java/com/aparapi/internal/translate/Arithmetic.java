package com.aparapi.internal.translate;

import org.objectweb.asm.Opcodes;

/** The JVM's arithmetic, and those methods of Math whose rules are not C's. */
final class Arithmetic {
  /** The two sides of LCMP or its kin, and what it gives for NaN. */
  static final class Ordering {
    final Node left;
    final Node right;
    final int unordered;

    Ordering(Node left, Node right, int unordered) {
      this.left = left;
      this.right = right;
      this.unordered = unordered;
    }
  }

  /** In the order of the opcodes. */
  enum Test { EQ, NE, LT, GE, GT, LE }

  private static final Op[] BASIC = {Op.ADD, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE, Op.MODULO};
  private static final Op[] BITWISE = {Op.AND, Op.OR, Op.XOR};
  /** The results of I2L to I2S. */
  private static final DType[] CONVERSIONS = {DType.S64, DType.F32, DType.F64, DType.S32, DType.F32,
      DType.F64, DType.S32, DType.S64, DType.F64, DType.S32, DType.S64, DType.F32, DType.S8,
      DType.U16, DType.S16};

  private final Graph graph;

  Arithmetic(Graph graph) { this.graph = graph; }

  /** A negation or a conversion. */
  Node unary(int opcode, Node x) {
    if (opcode <= Opcodes.DNEG) return negate(x);
    DType type = CONVERSIONS[opcode - Opcodes.I2L];
    return graph.cast(graph.cast(x, type), type.widened());
  }

  /** The JVM keeps only the bits of an int that fit a narrower field or result. */
  Operand narrow(Operand value, Class<?> type) {
    if (type == boolean.class) return graph.apply(Op.AND, (Node) value, graph.integer(1));
    if (type != byte.class && type != short.class&& type != char.class) return value;
    Node x = (Node) value;
    if (!x.isConstant()) return graph.cast(graph.cast(x, DType.of(type)), DType.S32);
    long bits = x.immediate;
    return graph.integer(type == byte.class ? (byte) bits
            : type == short.class           ? (short) bits
                                            : (char) bits);
  }

  Node binary(int opcode, Node a, Node b) {
    if (opcode <= Opcodes.DREM) {
      Op op = BASIC[(opcode - Opcodes.IADD) / 4];
      if (opcode >= Opcodes.IDIV && !a.type.isFloating()) {
        graph.check(new Site(graph.place, ArithmeticException.class, "/ by zero"),
            graph.apply(Op.NOT_EQUAL, b, graph.constant(b.type, 0)));
      }
      return graph.apply(op, a, b);
    }
    if (opcode <= Opcodes.LSHR) {
      Op op = opcode <= Opcodes.LSHL ? Op.SHIFT_LEFT : Op.SHIFT_RIGHT;
      return graph.apply(op, a, graph.cast(b, a.type));
    }
    if (opcode <= Opcodes.LUSHR) {
      Node count = graph.bitCast(graph.cast(b, a.type), a.type.unsigned());
      return graph.bitCast(
          graph.apply(Op.SHIFT_RIGHT, graph.bitCast(a, count.type), count), a.type);
    }
    if (opcode <= Opcodes.LXOR) return graph.apply(BITWISE[(opcode - Opcodes.IAND) / 2], a, b);
    return order(new Ordering(a, b, opcode == Opcodes.FCMPG || opcode == Opcodes.DCMPG ? 1 : -1));
  }

  private Node order(Ordering ordering) {
    Node upper = graph.asInteger(test(Test.GT, ordering));
    Node result = graph.select(test(Test.LT, ordering), graph.integer(-1), upper);
    if (!result.isConstant()) result.ordering = ordering;
    return result;
  }

  Node test(Test test, Node a, Node b) {
    return test(test, a.ordering != null && b.is(0) ? a.ordering : new Ordering(a, b, 0));
  }

  private Node test(Test test, Ordering ordering) {
    Node a = ordering.left;
    Node b = ordering.right;
    if (test == Test.EQ) return graph.apply(Op.EQUAL, a, b);
    if (test == Test.NE) return graph.apply(Op.NOT_EQUAL, a, b);
    boolean wantsLess = test == Test.LT || test == Test.LE;
    boolean isStrict = test == Test.LT || test == Test.GT;
    Node low = wantsLess ? a : b;
    Node high = wantsLess ? b : a;
    boolean acceptsNaN = ordering.unordered == (wantsLess ? -1 : 1);
    return acceptsNaN ? graph.not(graph.apply(isStrict ? Op.LESS_EQUAL : Op.LESS, high, low))
                      : graph.apply(isStrict ? Op.LESS : Op.LESS_EQUAL, low, high);
  }

  private Node negate(Node x) {
    Node zero = x.type.isFloating() ? graph.real(x.type, -0.0) : graph.constant(x.type, 0);
    return graph.apply(Op.SUBTRACT, zero, x);
  }

  Node abs(Node x) {
    return x.type.isFloating() ? graph.apply(Op.FABS, x) : graph.apply(Op.MAX, x, negate(x));
  }

  /** MIN or MAX. NaN wins, and -0.0 is less than 0.0. */
  Node extreme(Op op, Node a, Node b) {
    if (!a.type.isFloating()) return graph.apply(op, a, b);
    Node x = graph.bitCast(a, a.type.signed());
    Node y = graph.bitCast(b, a.type.signed());
    Node tie = graph.apply(Op.OR, x, y); // It is a NaN if either is.
    if (op == Op.MAX)
      tie = graph.select(graph.apply(Op.EQUAL, a, b), graph.apply(Op.AND, x, y), tie);
    Node rest =
        graph.select(graph.apply(Op.LESS, b, a), op == Op.MIN ? b : a, graph.bitCast(tie, a.type));
    return graph.select(graph.apply(Op.LESS, a, b), op == Op.MIN ? a : b, rest);
  }

  /** Halves go up. Adding a half first would round twice. */
  Node round(Node x) {
    Node floor = graph.apply(Op.FLOOR, x);
    Node goesUp =
        graph.apply(Op.LESS_EQUAL, graph.real(x.type, 0.5), graph.apply(Op.SUBTRACT, x, floor));
    Node above = graph.apply(Op.ADD, floor, graph.real(x.type, 1));
    return graph.cast(graph.select(goesUp, above, floor), x.type.signed());
  }

  private Node isWhole(Node x) { return graph.apply(Op.EQUAL, graph.apply(Op.FLOOR, x), x); }

  /** Java's powers of whole numbers are whole, and 1 or -1 to a power that is not finite is NaN. */
  Node pow(Node x, Node y) {
    if (y == graph.real(y.type, 2)) return graph.apply(Op.MULTIPLY, x, x);
    Node power = graph.apply(Op.POW, x, y);
    Node isCount = graph.apply(Op.AND, isWhole(y), graph.apply(Op.LESS, graph.real(y.type, 0), y));
    power =
        graph.select(graph.apply(Op.AND, isWhole(x), isCount), graph.apply(Op.RINT, power), power);
    Node isUnit = graph.apply(Op.EQUAL, abs(x), graph.real(x.type, 1));
    Node isFinite = graph.apply(Op.LESS, abs(y), graph.real(y.type, Double.POSITIVE_INFINITY));
    return graph.select(
        graph.apply(Op.AND, isUnit, graph.not(isFinite)), graph.real(x.type, Double.NaN), power);
  }
}
