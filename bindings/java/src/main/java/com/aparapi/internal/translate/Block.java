package com.aparapi.internal.translate;

import java.util.ArrayList;
import java.util.List;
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
  final List<Edge> incoming = new ArrayList<>();
  final List<Edge> outgoing = new ArrayList<>();
  /** With two edges, the first is taken if this is true. */
  Node condition;
  /** With no edge, what it throws, if anything. */
  Site failure;

  /** Its position in reverse postorder. */
  int rank;
  Block dominator;
  /** The headers of the loops that hold it, outermost first. */
  final List<Block> loops = new ArrayList<>();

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
  boolean isHeader() { return loops.contains(this); }

  boolean dominates(Block other) {
    while (other != null && other.rank > rank) other = other.dominator;
    return other == this;
  }
}
