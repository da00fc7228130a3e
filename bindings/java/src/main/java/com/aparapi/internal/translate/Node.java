package com.aparapi.internal.translate;

/** A number that is assigned once, an array, or an effect. */
final class Node implements Operand {
  final Op op;
  final DType type;
  final Node[] operands;
  /** A signed constant is sign-extended. */
  final long immediate;

  /** Whether it belongs to no block, and so is made at the start of the kernel. */
  boolean isGlobal;
  /** What the host passes for a SCALAR or an ARRAY. */
  Slot slot;
  /** What to throw if an access or a check fails. */
  Site site;
  /** If this is the -1, 0 or 1 of a three-way comparison. */
  Arithmetic.Ordering ordering;
  /** What the simplifier has put in its place. */
  Node replacement;

  Node(Op op, DType type, long immediate, Node... operands) {
    this.op = op;
    this.type = type;
    this.immediate = immediate;
    this.operands = operands;
  }

  Node resolved() {
    Node node = this;
    while (node.replacement != null) node = node.replacement;
    return node;
  }

  boolean isConstant() { return op == Op.CONSTANT; }

  boolean is(long bits) { return isConstant() && immediate == bits; }

  @Override
  public int getSize() {
    return type.bytes == 8 ? 2 : 1;
  }
}
