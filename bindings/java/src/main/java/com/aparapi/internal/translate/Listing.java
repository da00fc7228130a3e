package com.aparapi.internal.translate;

import java.util.Arrays;
import java.util.Locale;

/** A kernel's instructions as text. */
final class Listing {
  private final StringBuilder text = new StringBuilder();
  private int depth;

  void add(int position, Op op, DType type, long immediate, int[] operands) {
    if (op == Op.END || op == Op.ELSE) --depth;
    for (int level = 0; level < depth; ++level) text.append("  ");
    text.append(position).append(": ").append(op.name().toLowerCase(Locale.ROOT));
    boolean isLeaf =
        op.isAmong(Op.CONSTANT, Op.PRIVATE_ARRAY) || op.isAmong(Op.GLOBAL_ID, Op.GROUP_COUNT);
    if (isLeaf || op == Op.CAST || op == Op.BIT_CAST) {
      text.append(' ').append(type.name().toLowerCase(Locale.ROOT));
    }
    if (isLeaf && op != Op.SCALAR && op != Op.ARRAY)
      text.append(' ').append(number(type, immediate, op));
    Arrays.stream(operands)
        .filter(operand -> operand >= 0)
        .forEach(operand -> text.append(" %").append(operand));
    text.append('\n');
    if (op.isAmong(Op.BLOCK, Op.ELSE)) ++depth;
  }

  private static String number(DType type, long bits, Op op) {
    if (op != Op.CONSTANT || !type.isFloating()) return Long.toString(bits);
    return type == DType.F32 ? Float.toString(Float.intBitsToFloat((int) bits))
                             : Double.toString(Double.longBitsToDouble(bits));
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
