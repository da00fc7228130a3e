package com.aparapi.internal.translate;

import com.aparapi.internal.translate.Block.Edge;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Nests a reducible graph into blocks, loops and branches, along its dominator tree. A block with
 * one way in stands where that edge is. One where paths meet follows the rest of what its dominator
 * holds, and one that leaves a loop follows that loop. Parameters become variables.
 */
final class Structurer {
  private final Graph graph;
  private final List<Block> blocks;
  private final Map<Block, List<Block>> followers = new HashMap<>();
  private final Map<Block, List<Block>> exits = new HashMap<>();
  private final Set<Block> placed = new HashSet<>();
  private final Map<Node, Block> homes = new HashMap<>();
  /** What each variable holds until an edge sets it. */
  private final Map<Node, Node> defaults = new HashMap<>();
  private final Map<Block, Step> loops = new HashMap<>();
  private final Deque<Step> open = new ArrayDeque<>();

  private Structurer(Graph graph, List<Block> blocks) {
    this.graph = graph;
    this.blocks = blocks;
    for (Block block : blocks) {
      for (Node node : block.parameters) homes.put(node, block);
      for (Node node : block.nodes) homes.put(node, block);
      if (block.dominator == null) continue;
      Block left = block.dominator.loops.stream()
                       .filter(loop -> !block.loops.contains(loop))
                       .findFirst()
                       .orElse(null);
      if (left == null && block.incoming.size() == (block.isHeader() ? 2 : 1)) continue;
      placed.add(block);
      (left != null ? exits : followers)
          .computeIfAbsent(left != null ? left : block.dominator, key -> new ArrayList<>())
          .add(block);
    }
  }

  static List<Step> structure(Graph graph, List<Block> blocks) {
    List<Step> steps = new ArrayList<>();
    new Structurer(graph, blocks).write(graph.entry, null, steps);
    steps.removeIf(step
        -> (step.op == Op.END ? step.label : step).op == Op.BLOCK
            && !(step.op == Op.END ? step.label : step).isUsed);
    return steps;
  }

  /** Writes a block and all that it holds. Running off the end leads to `next`. */
  private void write(Block block, Block next, List<Step> out) {
    if (!block.isHeader()) {
      writeInside(block, next, out);
      return;
    }
    List<Block> after = exits.getOrDefault(block, Collections.emptyList());
    openBlocks(after, block.dominator, out);
    Step loop = new Step(Op.LOOP, null);
    loop.sequel = after.isEmpty() ? next : after.get(0);
    loops.put(block, loop);
    open.push(loop);
    out.add(loop);
    if (isEndless(block)) {
      // Only an exception ends it, but the engine wants a way out.
      Step never = new Step(Op.BREAK, null, graph.truth(false));
      never.label = loop;
      out.add(never);
    }
    writeInside(block, block, out);
    end(open.pop(), out);
    closeBlocks(after, next, out);
  }

  private boolean isEndless(Block header) {
    return blocks.stream()
        .filter(block -> block.loops.contains(header))
        .flatMap(block -> block.outgoing.stream())
        .allMatch(edge -> edge.target.loops.contains(header));
  }

  private void writeInside(Block block, Block next, List<Step> out) {
    for (Node node : block.nodes) out.add(new Step(node));
    List<Block> after = followers.getOrDefault(block, Collections.emptyList());
    openBlocks(after, block, out);
    writeEnding(block, after.isEmpty() ? next : after.get(0), out);
    closeBlocks(after, next, out);
  }

  /** The values of `known` and its dominators exist at this point. */
  private void openBlocks(List<Block> after, Block known, List<Step> out) {
    for (Block block : after) {
      for (Node parameter : block.parameters) {
        Node initial = block.sourcesOf(parameter)
                           .stream()
                           .filter(source -> source.isGlobal || homes.get(source).dominates(known))
                           .findFirst()
                           .orElse(graph.constant(parameter.type, 0));
        defaults.put(parameter, initial);
        out.add(new Step(Op.COPY, parameter, initial));
      }
    }
    for (int position = after.size() - 1; position >= 0; --position) {
      Step step = new Step(Op.BLOCK, null);
      step.sequel = after.get(position);
      open.push(step);
      out.add(step);
    }
  }

  private void closeBlocks(List<Block> after, Block next, List<Step> out) {
    for (int position = 0; position < after.size(); ++position) {
      end(open.pop(), out);
      write(after.get(position), position + 1 < after.size() ? after.get(position + 1) : next, out);
    }
  }

  private static void end(Step opening, List<Step> out) {
    Step end = new Step(Op.END, null);
    end.label = opening;
    out.add(end);
  }

  private void writeEnding(Block block, Block next, List<Step> out) {
    if (block.condition != null) {
      writeBranch(block, next, out);
    } else if (!block.outgoing.isEmpty()) {
      follow(block.outgoing.get(0), next, out);
    } else {
      if (block.failure != null) {
        Node check = new Node(Op.CHECK, DType.B8, 0, graph.truth(false));
        check.site = block.failure;
        out.add(new Step(check));
      }
      if (next != null) out.add(new Step(Op.BREAK, null));
    }
  }

  private static boolean endsInJump(List<Step> steps) {
    Step last = steps.isEmpty() ? null : steps.get(steps.size() - 1);
    return last != null && (last.op == Op.BREAK || last.op == Op.CONTINUE)
        && last.operands.length == 0;
  }

  private void writeBranch(Block block, Block next, List<Step> out) {
    List<Step> first = new ArrayList<>();
    List<Step> second = new ArrayList<>();
    follow(block.outgoing.get(0), next, first);
    follow(block.outgoing.get(1), next, second);
    Node condition = block.condition;
    // A side that jumps away goes first, so that the other needs no nesting.
    boolean swaps =
        endsInJump(second) ? !endsInJump(first) || second.size() < first.size() : first.isEmpty();
    if (swaps) {
      graph.current = new Block();
      condition = graph.not(condition);
      for (Node node : graph.current.nodes) out.add(new Step(node));
    }
    List<Step> chosen = swaps ? second : first;
    List<Step> otherwise = swaps ? first : second;
    if (chosen.size() == 1 && endsInJump(chosen)) {
      Step jump = new Step(chosen.get(0).op, null, condition);
      jump.label = chosen.get(0).label;
      out.add(jump);
    } else if (!chosen.isEmpty()) {
      Step branch = new Step(Op.IF, null, condition);
      out.add(branch);
      out.addAll(chosen);
      if (!endsInJump(chosen) && !otherwise.isEmpty()) {
        out.add(new Step(Op.ELSE, null));
        out.addAll(otherwise);
        otherwise.clear();
      }
      end(branch, out);
    }
    out.addAll(otherwise);
  }

  private void follow(Edge edge, Block next, List<Step> out) {
    Block target = edge.target;
    if (!edge.isBackward() && !placed.contains(target)) {
      for (int position = 0; position < edge.arguments.size(); ++position) {
        out.add(new Step(Op.COPY, target.parameters.get(position), edge.arguments.get(position)));
      }
      write(target, next, out);
      return;
    }
    assign(edge, out);
    if (target == next) return;
    Step left = open.stream().filter(step -> step.sequel == target).findFirst().orElse(null);
    Step jump = new Step(left != null ? Op.BREAK : Op.CONTINUE, null);
    jump.label = left != null ? left : loops.get(target);
    jump.label.isUsed = true;
    out.add(jump);
  }

  /** All the parameters change at once, so one that is also a source is copied first. */
  private void assign(Edge edge, List<Step> out) {
    List<Node> parameters = edge.target.parameters;
    List<Step> sets = new ArrayList<>();
    for (int position = 0; position < parameters.size(); ++position) {
      Node parameter = parameters.get(position);
      Node source = edge.arguments.get(position);
      if (source == (edge.isBackward() ? parameter : defaults.get(parameter))) continue;
      if (parameters.contains(source)) {
        source = new Node(Op.COPY, source.type, 0, source);
        out.add(new Step(source));
      }
      sets.add(new Step(Op.SET, null, parameter, source));
    }
    out.addAll(sets);
  }
}
