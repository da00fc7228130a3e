package com.aparapi.internal.translate;

import com.aparapi.internal.translate.Block.Edge;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Removes what branches it can, since work items run side by side: short choices become selections,
 * chains of tests one condition, and a test that only throws a check.
 */
final class Simplifier {
  private static final int MOST_SPECULATED = 12;
  /** Most kernels settle in a few. One that does not is only slower for stopping. */
  private static final int MOST_ROUNDS = 32;

  private final Graph graph;
  private final Set<Block> absorbed = new HashSet<>();
  private boolean hasChanged;

  private Simplifier(Graph graph) { this.graph = graph; }

  /** Returns the blocks that remain, in order. */
  static List<Block> simplify(Graph graph) {
    Simplifier simplifier = new Simplifier(graph);
    for (int round = 1; round <= MOST_ROUNDS; ++round) {
      simplifier.hasChanged = false;
      for (Block block : Order.of(graph)) simplifier.refold(block);
      if (simplifier.hasChanged && round < MOST_ROUNDS) continue;
      List<Block> blocks = Order.of(graph);
      removeDeadNodes(blocks);
      for (int rank = blocks.size() - 1; rank >= 0; --rank) simplifier.reshape(blocks.get(rank));
      for (Block block : Order.of(graph)) simplifier.lengthen(block);
      if (!simplifier.hasChanged) break;
    }
    return Order.of(graph);
  }

  private void refold(Block block) {
    // In a loop that has just been cut off, a value could come to stand for itself.
    if (block != graph.entry && block.incoming.stream().allMatch(Edge::isBackward)) {
      block.outgoing.forEach(Edge::disconnect);
      return;
    }
    for (int position = block.parameters.size() - 1; position >= 0; --position) {
      Node parameter = block.parameters.get(position);
      Set<Node> sources = new HashSet<>();
      for (Edge edge : block.incoming) sources.add(edge.arguments.get(position).resolved());
      sources.remove(parameter);
      if (sources.size() != 1) continue;
      parameter.replacement = sources.iterator().next();
      block.removeParameter(position);
      hasChanged = true;
    }
    List<Node> nodes = block.nodes;
    block.nodes = new ArrayList<>();
    graph.current = block;
    for (Node node : nodes) {
      Arrays.setAll(node.operands, position -> node.operands[position].resolved());
      node.replacement = Folding.fold(graph, node.op, node.type, node.operands);
      hasChanged |= node.replacement != null;
      if (node.replacement == null && !(node.op == Op.CHECK && node.operands[0].is(1)))
        graph.add(node);
    }
    for (Edge edge : block.outgoing) edge.arguments.replaceAll(Node::resolved);
    if (block.condition == null) return;
    block.condition = block.condition.resolved();
    if (block.condition.isConstant()) keepOnly(block, block.condition.is(1) ? 0 : 1);
  }

  private void keepOnly(Block block, int side) {
    block.outgoing.get(1 - side).disconnect();
    block.end(null, block.outgoing.get(side));
    hasChanged = true;
  }

  private static void removeDeadNodes(List<Block> blocks) {
    Map<Node, Block> owners = new HashMap<>();
    Deque<Node> pending = new ArrayDeque<>();
    for (Block block : blocks) {
      for (Node parameter : block.parameters) owners.put(parameter, block);
      block.nodes.stream().filter(node -> node.op.hasEffect()).forEach(pending::add);
      if (block.condition != null) pending.add(block.condition);
    }
    Set<Node> live = new HashSet<>();
    while (!pending.isEmpty()) {
      Node node = pending.pop();
      if (!live.add(node)) continue;
      pending.addAll(Arrays.asList(node.operands));
      if (node.op == Op.PARAMETER) pending.addAll(owners.get(node).sourcesOf(node));
    }
    for (Block block : blocks) {
      block.nodes.retainAll(live);
      for (int position = block.parameters.size() - 1; position >= 0; --position) {
        if (!live.contains(block.parameters.get(position))) block.removeParameter(position);
      }
    }
  }

  /** Later blocks come first. It appends no long one, which would be copied again and again. */
  private void reshape(Block block) {
    graph.current = block;
    while (!absorbed.contains(block)
        && (block.condition == null
                ? append(block, MOST_SPECULATED)
                : choose(block) || reshapeSide(block, 0) || reshapeSide(block, 1))) {
      hasChanged = true;
    }
  }

  /** Earlier blocks come first. */
  private void lengthen(Block block) {
    graph.current = block;
    while (!absorbed.contains(block) && block.condition == null && append(block, Integer.MAX_VALUE))
      hasChanged = true;
  }

  private static boolean hasOneWayIn(Block block) {
    return block.incoming.size() == 1 && block.parameters.isEmpty();
  }

  private static boolean onlyThrows(Block block) {
    return block.failure != null && block.nodes.isEmpty();
  }

  private static boolean maySpeculate(Block block) {
    return hasOneWayIn(block) && block.nodes.size() <= MOST_SPECULATED
        && block.nodes.stream().allMatch(node -> node.op.isCheap());
  }

  private void absorb(Block block) {
    graph.current.nodes.addAll(block.nodes);
    absorbed.add(block);
  }

  private boolean append(Block block, int mostNodes) {
    if (block.outgoing.isEmpty()) return false;
    Block next = block.outgoing.get(0).target;
    if (hasOneWayIn(next) && next != block && next.nodes.size() <= mostNodes) {
      absorb(next);
    } else if (onlyThrows(next)) {
      block.outgoing.get(0).disconnect();
    } else {
      return false;
    }
    block.failure = next.failure;
    block.end(next.condition, next.outgoing.toArray(new Edge[0]));
    return true;
  }

  /** Where the edge leads after a block that could run regardless. */
  private static Edge beyond(Edge edge) {
    Block next = edge.target;
    return next.outgoing.size() == 1 && maySpeculate(next) ? next.outgoing.get(0) : edge;
  }

  /** Makes one edge of two that have the same target. */
  private void unite(Node condition, Edge kept, Edge other) {
    for (int position = 0; position < kept.arguments.size(); ++position) {
      kept.arguments.set(position,
          graph.select(condition, kept.arguments.get(position), other.arguments.get(position)));
    }
    other.disconnect();
  }

  private boolean choose(Block block) {
    Edge chosen = beyond(block.outgoing.get(0));
    Edge otherwise = beyond(block.outgoing.get(1));
    if (chosen.target != otherwise.target) return false;
    if (chosen.source != block) absorb(chosen.source);
    if (otherwise.source != block) absorb(otherwise.source);
    unite(block.condition, chosen, otherwise);
    block.end(null, chosen);
    return true;
  }

  private Node takes(Block block, int side) {
    return side == 0 ? block.condition : graph.not(block.condition);
  }

  private boolean reshapeSide(Block block, int side) {
    Block next = block.outgoing.get(side).target;
    Edge other = block.outgoing.get(1 - side);
    if (onlyThrows(next)) {
      graph.check(next.failure, takes(block, 1 - side));
      keepOnly(block, 1 - side);
      return true;
    }
    if (!maySpeculate(next)) return false;
    if (next.outgoing.size() == 1 && next.nodes.isEmpty()) {
      absorb(next);
      block.outgoing.set(side, next.outgoing.get(0));
      next.outgoing.get(0).source = block;
      return true;
    }
    for (int shared = 0; shared < 2 && next.condition != null; ++shared) {
      if (next.outgoing.get(shared).target != other.target) continue;
      absorb(next);
      Node goesOn = graph.apply(Op.AND, takes(block, side), takes(next, 1 - shared));
      unite(takes(block, 1 - side), other, next.outgoing.get(shared));
      block.end(goesOn, next.outgoing.get(1 - shared), other);
      return true;
    }
    return false;
  }
}
