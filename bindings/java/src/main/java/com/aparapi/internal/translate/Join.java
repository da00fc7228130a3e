package com.aparapi.internal.translate;

import com.aparapi.internal.translate.Block.Edge;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Paths that meet, each with its own operands. A null operand is one that nothing will read. */
final class Join {
  /** An operand that only waits here costs much less than a value of the graph. */
  private static final int WAITING_FOR_A_VALUE = 32;

  private final Graph graph;
  private final List<Edge> edges = new ArrayList<>();
  private final List<Operand[]> states = new ArrayList<>();

  Join(Graph graph) { this.graph = graph; }

  void add(Edge edge, Operand... state) {
    graph.countValues(state.length / WAITING_FOR_A_VALUE);
    edges.add(edge);
    states.add(state);
  }

  /** Starts the block where they meet, and returns the operands there. Null if no path came. */
  Operand[] close() {
    if (edges.isEmpty()) return null;
    graph.current = new Block();
    for (Edge edge : edges) edge.connect(graph.current);
    if (states.size() == 1) return states.get(0);
    Operand[] merged = new Operand[states.get(0).length];
    for (int slot = 0; slot < merged.length; ++slot) {
      List<Operand> operands = new ArrayList<>();
      for (Operand[] state : states) operands.add(state[slot]);
      merged[slot] = merge(operands);
    }
    return merged;
  }

  /** For paths that each give one result, which may be null. */
  Operand result() {
    Operand[] merged = close();
    if (merged == null) throw new Graph.DeadEnd();
    return merged[0];
  }

  private Operand merge(List<Operand> operands) {
    Operand first = operands.get(0);
    if (operands.stream().allMatch(operand -> operand == first)) return first;
    if (first instanceof Node) return parameter(operands, operand -> (Node) operand);
    Set<Region> regions = new LinkedHashSet<>();
    for (Operand operand : operands) {
      graph.countValues(Reference.from(operand).regions.size());
      regions.addAll(Reference.from(operand).regions);
    }
    return new Reference(regions, parameter(operands, operand -> ((Reference) operand).tag),
        parameter(operands, operand -> ((Reference) operand).ordinal));
  }

  private Node parameter(List<Operand> operands, Function<Operand, Node> part) {
    List<Node> nodes = operands.stream().map(part).collect(Collectors.toList());
    if (nodes.stream().allMatch(node -> node == nodes.get(0))) return nodes.get(0);
    graph.countValues(nodes.size());
    for (int path = 0; path < nodes.size(); ++path) edges.get(path).arguments.add(nodes.get(path));
    return graph.current.addParameter(nodes.get(0).type);
  }
}
