package com.aparapi.internal.translate;

import com.aparapi.internal.translate.Block.Edge;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The order, the dominators and the loops of a control-flow graph. */
final class Order {
  private Order() {}

  /** Only an edge that closes a loop leads to an earlier vertex. */
  static <T> List<T> reversePostorder(T entry, Function<T, List<T>> successors) {
    List<T> order = new ArrayList<>();
    Set<T> seen = new HashSet<>(Collections.singleton(entry));
    Deque<T> path = new ArrayDeque<>(seen);
    Deque<Iterator<T>> rests = new ArrayDeque<>();
    rests.push(successors.apply(entry).iterator());
    while (!path.isEmpty()) {
      if (!rests.peek().hasNext()) {
        rests.pop();
        order.add(path.pop());
        continue;
      }
      T next = rests.peek().next();
      if (!seen.add(next)) continue;
      path.push(next);
      rests.push(successors.apply(next).iterator());
    }
    Collections.reverse(order);
    return order;
  }

  /** Ranks the blocks that can be reached, and drops the edges from the others. */
  static List<Block> of(Graph graph) {
    List<Block> blocks = reversePostorder(graph.entry,
        block -> block.outgoing.stream().map(edge -> edge.target).collect(Collectors.toList()));
    Set<Block> reached = new HashSet<>(blocks);
    for (int rank = 0; rank < blocks.size(); ++rank) {
      blocks.get(rank).rank = rank;
      blocks.get(rank).incoming.removeIf(edge -> !reached.contains(edge.source));
    }
    return blocks;
  }

  static void findDominatorsAndLoops(List<Block> blocks) {
    for (Block block : blocks) {
      Block common = null;
      for (Edge edge : block.incoming) {
        if (edge.isBackward()) {
          markLoop(edge);
        } else {
          common = common == null ? edge.source : common.commonDominator(edge.source);
        }
      }
      if (common != null) block.setDominator(common);
    }
  }

  /** Outer loops come first. */
  private static void markLoop(Edge back) {
    Block header = back.target;
    header.outerLoop = header.loop;
    header.loop = header;
    int depth = 0;
    for (Block loop = header; loop != null; loop = loop.outerLoop) Limits.checkNesting(++depth);
    Deque<Block> pending = new ArrayDeque<>(Collections.singleton(back.source));
    while (!pending.isEmpty()) {
      Block block = pending.pop();
      if (block.loop == header) continue;
      block.loop = header;
      for (Edge edge : block.incoming) pending.add(edge.source);
    }
  }
}
