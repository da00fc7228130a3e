package com.aparapi.internal.translate;

/** An instruction of the structured kernel, before its variables have their scopes. */
final class Step {
  final Op op;
  /** What it computes, declares or sets. */
  final Node target;
  final Node[] operands;
  /** For a jump, its block or loop. */
  Step label;
  /** For a block, whether anything jumps out of it. */
  boolean isUsed;
  /** While it is among {@link Steps}. */
  Step next;

  Step(Op op, Node target, Node... operands) {
    this.op = op;
    this.target = target;
    this.operands = operands;
  }

  Step(Node node) { this(node.op, node, node.operands); }
}
