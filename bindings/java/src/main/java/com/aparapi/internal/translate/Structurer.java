package com.aparapi.internal.translate;

import com.aparapi.internal.translate.Block.Edge;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedList;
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
  private final Map<Block, List<Block>> followers = new HashMap<>();
  private final Map<Block, List<Block>> exits = new HashMap<>();
  private final Set<Block> placed = new HashSet<>();
  private final Map<Node, Block> homes = new HashMap<>();
  /** What each variable holds until an edge sets it. */
  private final Map<Node, Node> defaults = new HashMap<>();
  private final Map<Block, Step> loops = new HashMap<>();
  /** The headers of the loops that some edge leaves. */
  private final Set<Block> ending = new HashSet<>();
  /** For each sequel, the open blocks and loops that it follows, innermost first. */
  private final Map<Block, Deque<Step>> open = new HashMap<>();
  /** What is still to be written. Recursion would go as deep as the kernel is long. */
  private final Deque<Runnable> agenda = new ArrayDeque<>();

  private Structurer(Graph graph, List<Block> blocks) {
    this.graph = graph;
    for (Block block : blocks) {
      for (Node node : block.parameters) homes.put(node, block);
      for (Node node : block.nodes) homes.put(node, block);
      for (Edge edge : block.outgoing) ending.addAll(loopsLeft(block, edge.target));
      if (block.dominator == null) continue;
      Block left = loopsLeft(block.dominator, block).peekLast();
      if (left == null && block.incoming.size() == (block.isHeader() ? 2 : 1)) continue;
      placed.add(block);
      (left != null ? exits : followers)
          .computeIfAbsent(left != null ? left : block.dominator, key -> new ArrayList<>())
          .add(block);
    }
  }

  /** Their headers, innermost first. */
  private static Deque<Block> loopsLeft(Block from, Block to) {
    Deque<Block> left = new LinkedList<>();
    for (Block loop = from.loop; loop != null && !to.isInLoop(loop); loop = loop.outerLoop)
      left.add(loop);
    return left;
  }

  static List<Step> structure(Graph graph, List<Block> blocks) {
    Steps out = new Steps();
    Structurer structurer = new Structurer(graph, blocks);
    structurer.write(graph.entry, null, out);
    while (!structurer.agenda.isEmpty()) structurer.agenda.pop().run();
    List<Step> steps = out.toList();
    steps.removeIf(step
        -> (step.op == Op.END ? step.label : step).op == Op.BLOCK
            && !(step.op == Op.END ? step.label : step).isUsed);
    return steps;
  }

  /** The last thing that a task does. Each runs after all that the one before it leads to. */
  private void then(Runnable... tasks) {
    for (int position = tasks.length - 1; position >= 0; --position) agenda.push(tasks[position]);
  }

  /** Writes a block and all that it holds. Running off the end leads to `next`. */
  private void write(Block block, Block next, Steps out) {
    if (!block.isHeader()) {
      writeInside(block, next, out);
      return;
    }
    List<Block> after = exits.getOrDefault(block, Collections.emptyList());
    openBlocks(after, block.dominator, out);
    Block sequel = after.isEmpty() ? next : after.get(0);
    Step loop = begin(Op.LOOP, sequel, out);
    loops.put(block, loop);
    if (!ending.contains(block)) {
      // Only an exception ends it, but the engine wants a way out.
      Step never = new Step(Op.BREAK, null, graph.truth(false));
      never.label = loop;
      out.add(never);
    }
    then(() -> writeInside(block, block, out), () -> {
      finish(sequel, out);
      closeBlocks(after, next, out);
    });
  }

  private void writeInside(Block block, Block next, Steps out) {
    for (Node node : block.nodes) out.add(new Step(node));
    List<Block> after = followers.getOrDefault(block, Collections.emptyList());
    openBlocks(after, block, out);
    Block first = after.isEmpty() ? next : after.get(0);
    then(() -> writeEnding(block, first, out), () -> closeBlocks(after, next, out));
  }

  /** The values of `known` and its dominators exist at this point. */
  private void openBlocks(List<Block> after, Block known, Steps out) {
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
    for (int position = after.size() - 1; position >= 0; --position)
      begin(Op.BLOCK, after.get(position), out);
  }

  private void closeBlocks(List<Block> after, Block next, Steps out) {
    for (int position = after.size() - 1; position >= 0; --position) {
      Block block = after.get(position);
      Block sequel = position + 1 < after.size() ? after.get(position + 1) : next;
      agenda.push(() -> {
        finish(block, out);
        write(block, sequel, out);
      });
    }
  }

  private Step begin(Op op, Block sequel, Steps out) {
    Step step = new Step(op, null);
    open.computeIfAbsent(sequel, key -> new LinkedList<>()).push(step);
    out.add(step);
    return step;
  }

  private void finish(Block sequel, Steps out) { end(open.get(sequel).pop(), out); }

  private static void end(Step opening, Steps out) {
    Step end = new Step(Op.END, null);
    end.label = opening;
    out.add(end);
  }

  private void writeEnding(Block block, Block next, Steps out) {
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

  private void writeBranch(Block block, Block next, Steps out) {
    Steps first = new Steps();
    Steps second = new Steps();
    Runnable writeFirst = () -> follow(block.outgoing.get(0), next, first);
    Runnable writeSecond = () -> follow(block.outgoing.get(1), next, second);
    then(writeFirst, writeSecond, () -> arrange(block.condition, first, second, out));
  }

  private void arrange(Node condition, Steps first, Steps second, Steps out) {
    // A side that jumps away goes first, so that the other needs no nesting.
    boolean swaps =
        second.endsInJump() ? !first.endsInJump() || second.size < first.size : first.size == 0;
    if (swaps) {
      graph.current = new Block();
      condition = graph.not(condition);
      for (Node node : graph.current.nodes) out.add(new Step(node));
    }
    Steps chosen = swaps ? second : first;
    Steps otherwise = swaps ? first : second;
    if (chosen.size == 1 && chosen.endsInJump()) {
      Step jump = new Step(chosen.first.op, null, condition);
      jump.label = chosen.first.label;
      out.add(jump);
    } else if (chosen.size > 0) {
      Step branch = new Step(Op.IF, null, condition);
      out.add(branch);
      out.take(chosen);
      if (!chosen.endsInJump() && otherwise.size > 0) {
        out.add(new Step(Op.ELSE, null));
        out.take(otherwise);
        otherwise = new Steps();
      }
      end(branch, out);
    }
    out.take(otherwise);
  }

  private void follow(Edge edge, Block next, Steps out) {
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
    Step left = open.containsKey(target) ? open.get(target).peek() : null;
    Step jump = new Step(left != null ? Op.BREAK : Op.CONTINUE, null);
    jump.label = left != null ? left : loops.get(target);
    jump.label.isUsed = true;
    out.add(jump);
  }

  /** All the parameters change at once, so one that is also a source is copied first. */
  private void assign(Edge edge, Steps out) {
    List<Node> parameters = edge.target.parameters;
    Steps sets = new Steps();
    for (int position = 0; position < parameters.size(); ++position) {
      Node parameter = parameters.get(position);
      Node source = edge.arguments.get(position);
      if (source == (edge.isBackward() ? parameter : defaults.get(parameter))) continue;
      if (source.op == Op.PARAMETER && homes.get(source) == edge.target) {
        source = new Node(Op.COPY, source.type, 0, source);
        out.add(new Step(source));
      }
      sets.add(new Step(Op.SET, null, parameter, source));
    }
    out.take(sets);
  }
}
