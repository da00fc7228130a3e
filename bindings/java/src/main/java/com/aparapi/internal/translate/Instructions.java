package com.aparapi.internal.translate;

import com.aparapi.Config;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.LongStream;

/** A list of kiln_instruction: for each, its op, its type, four operands and its immediate. */
final class Instructions {
  final Map<Integer, Site> sites = new HashMap<>();
  final LongStream.Builder words = LongStream.builder();
  /** Null unless it is to be shown. */
  final Listing listing = Config.enableShowGeneratedOpenCL ? new Listing() : null;
  boolean needsGroups;
  boolean needsDoubles;
  long sharedBytes;
  long privateBytes;

  private int count;

  /** Returns its position. */
  int add(Op op, DType type, long immediate, int... operands) {
    Limits.check(count + 1, Limits.INSTRUCTIONS, "instructions of the kernel language");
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
    if (listing != null) listing.add(count, op, type, immediate, operands);
    return count++;
  }

  /** For an instruction that reads no type. */
  int add(Op op, int... operands) { return add(op, DType.B8, 0, operands); }

  int constant(DType type, long bits) { return add(Op.CONSTANT, type, bits); }
}
