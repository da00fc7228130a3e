package com.aparapi.internal.translate;

/** Past these a kernel is refused, which bounds the time, memory and stack of a translation. */
final class Limits {
  static final int CLASS_FILE_BYTES = 1 << 23;
  /** A method's local variables, and also the operands on its stack. */
  static final int VARIABLES = 1000;
  /** Of bytecode, and of the result. Calls are inlined, so a short source can be a vast kernel. */
  static final int INSTRUCTIONS = 100_000;
  // One instruction can add many of these to the graph.
  static final int VALUES = 200_000;
  static final int JUMPS = 60_000;
  static final int CALL_DEPTH = 64;
  /** As in the engine. */
  static final int NESTING = 200;
  static final int REGIONS = 1000;
  /** A walk along a linked structure would go on making regions. */
  static final int PATH_LENGTH = 12;
  static final int SCRATCH_ELEMENTS = 1 << 20;
  static final int ATTEMPTS = 32;

  private Limits() {}

  static void check(long amount, int limit, String things) {
    if (amount > limit) throw new Refusal("over " + limit + " " + things, true);
  }

  static void checkNesting(int depth) { check(depth, NESTING, "nested loops and branches"); }
}
