package com.aparapi.internal.translate;

/** An instruction of the structured kernel, before its variables have their scopes. */
final class Step {
  final Op op;
  /** What it computes, declares or sets. */
  final Node target;
  final Node[] operands;
  /** For a jump, its block or loop. */
  Step label;
  /** For a block or a loop, what runs after it. */
  Block sequel;
  /** For a block, whether anything jumps out of it. */
  boolean isUsed;

  Step(Op op, Node target, Node... operands) {
    this.op = op;
    this.target = target;
    this.operands = operands;
  }

  Step(Node node) { this(node.op, node, node.operands); }
}
