package com.aparapi.internal.translate;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;

/** A list of kiln_instruction: for each, its op, its type, four operands and its immediate. */
final class Instructions {
  final Map<Integer, Site> sites = new HashMap<>();
  final LongStream.Builder words = LongStream.builder();
  final StringBuilder listing = new StringBuilder();
  boolean needsGroups;
  boolean needsDoubles;
  long sharedBytes;
  long privateBytes;

  private int count;
  private int depth;

  /** Returns its position. */
  int add(Op op, DType type, long immediate, int... operands) {
    long bits = op == Op.CONSTANT && type.bytes == 4 ? immediate & 0xFFFFFFFFL : immediate;
    words.add(op.code).add(type.code);
    for (int position = 0; position < 4; ++position) {
      words.add(position < operands.length ? operands[position] : -1);
    }
    words.add(bits);
    needsGroups |= op.needsGroups();
    needsDoubles |= type == DType.F64;
    if (op == Op.SHARED_ARRAY) sharedBytes += immediate * type.bytes;
    if (op == Op.PRIVATE_ARRAY) privateBytes += immediate * type.bytes;
    list(op, type, immediate, operands);
    return count++;
  }

  /** For an instruction that reads no type. */
  int add(Op op, int... operands) { return add(op, DType.B8, 0, operands); }

  int constant(DType type, long bits) { return add(Op.CONSTANT, type, bits); }

  private void list(Op op, DType type, long immediate, int[] operands) {
    if (op == Op.END || op == Op.ELSE) --depth;
    for (int level = 0; level < depth; ++level) listing.append("  ");
    listing.append(count).append(": ").append(op.name().toLowerCase(Locale.ROOT));
    boolean isLeaf =
        op.isAmong(Op.CONSTANT, Op.PRIVATE_ARRAY) || op.isAmong(Op.GLOBAL_ID, Op.GROUP_COUNT);
    if (isLeaf || op == Op.CAST || op == Op.BIT_CAST) {
      listing.append(' ').append(type.name().toLowerCase(Locale.ROOT));
    }
    if (isLeaf && op != Op.SCALAR && op != Op.ARRAY)
      listing.append(' ').append(number(type, immediate, op));
    Arrays.stream(operands)
        .filter(operand -> operand >= 0)
        .forEach(operand -> listing.append(" %").append(operand));
    listing.append('\n');
    if (op.isAmong(Op.BLOCK, Op.ELSE)) ++depth;
  }

  private static String number(DType type, long bits, Op op) {
    if (op != Op.CONSTANT || !type.isFloating()) return Long.toString(bits);
    return type == DType.F32 ? Float.toString(Float.intBitsToFloat((int) bits))
                             : Double.toString(Double.longBitsToDouble(bits));
  }
}
