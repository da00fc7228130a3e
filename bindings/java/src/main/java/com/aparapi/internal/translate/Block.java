package com.aparapi.internal.translate;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Nodes that run in order, and then no edge, one, or a choice between two. */
final class Block {
  /** The way into a block, with a value for each of its parameters. */
  static final class Edge {
    Block source;
    Block target;
    final List<Node> arguments = new ArrayList<>();

    Edge(Block source) { this.source = source; }

    void connect(Block block) {
      target = block;
      block.incoming.add(this);
    }

    void disconnect() { target.incoming.remove(this); }

    boolean isBackward() { return target.rank <= source.rank; }
  }

  final List<Node> parameters = new ArrayList<>();
  List<Node> nodes = new ArrayList<>();
  final Set<Edge> incoming = new LinkedHashSet<>(2);
  final List<Edge> outgoing = new ArrayList<>();
  /** With two edges, the first is taken if this is true. */
  Node condition;
  /** With no edge, what it throws, if anything. */
  Site failure;

  /** Its position in reverse postorder. */
  int rank;
  Block dominator;
  /** The header of the innermost loop that holds it, if one does. */
  Block loop;
  /** For a header, that of the loop around its own. */
  Block outerLoop;

  /** How many dominators it has. */
  private int depth;
  /** One of them, spaced as in a skew-binary list, so that a climb takes logarithmic time. */
  private Block far = this;

  Node addParameter(DType type) {
    Node parameter = new Node(Op.PARAMETER, type, 0);
    parameters.add(parameter);
    return parameter;
  }

  void removeParameter(int position) {
    parameters.remove(position);
    for (Edge edge : incoming) edge.arguments.remove(position);
  }

  /** Replaces its ending. Edges that it had and does not keep must be disconnected. */
  void end(Node choice, Edge... edges) {
    condition = choice;
    outgoing.clear();
    for (Edge edge : edges) {
      edge.source = this;
      outgoing.add(edge);
    }
  }

  List<Node> sourcesOf(Node parameter) {
    int position = parameters.indexOf(parameter);
    return incoming.stream().map(edge -> edge.arguments.get(position)).collect(Collectors.toList());
  }

  /** A header has two ways in: one that starts its loop, and one that starts another turn. */
  boolean isHeader() { return loop == this; }

  boolean isInLoop(Block header) {
    Block around = loop;
    while (around != null && around.rank > header.rank) around = around.outerLoop;
    return around == header;
  }

  void setDominator(Block parent) {
    dominator = parent;
    depth = parent.depth + 1;
    Block above = parent.far;
    far = parent.depth - above.depth == above.depth - above.far.depth ? above.far : parent;
  }

  boolean dominates(Block other) {
    while (other.depth > depth) other = other.far.depth >= depth ? other.far : other.dominator;
    return other == this;
  }

  /** The nearest block that dominates both. */
  Block commonDominator(Block other) {
    Block own = this;
    while (!own.dominates(other)) own = own.far.dominates(other) ? own.dominator : own.far;
    return own;
  }
}
