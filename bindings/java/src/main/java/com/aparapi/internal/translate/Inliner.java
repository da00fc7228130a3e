package com.aparapi.internal.translate;

import com.aparapi.internal.translate.Arithmetic.Test;
import com.aparapi.internal.translate.Block.Edge;
import com.aparapi.internal.translate.MethodBody.Stretch;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.Frame;

/** Adds one call of a method to the graph, following its jumps. Evaluator does all the rest. */
final class Inliner {
  private final Evaluator evaluator;
  private final Graph graph;
  private final MethodBody body;
  private final Place caller;
  /** Tells this call from all others, and is the same after a restart. */
  private final String path;
  // Both are by the rank of a stretch, so what a call does not reach costs it nothing.
  private final TreeMap<Integer, Join> arrivals = new TreeMap<>();
  private final Map<Integer, Loop> loops = new TreeMap<>();
  private final Join returns;

  private Stretch stretch;
  private Frame<Operand> frame;

  /** A state is a frame's local variables and then its stack. */
  private final class Loop {
    final Join turns = new Join(graph);
    final Stretch start = stretch;
    final Block header = new Block();
    final Operand[] state;
    final List<Integer> carried = new ArrayList<>();
    final int allocations = evaluator.heap.scratch.allocations();

    Loop(Operand[] before) {
      state = before.clone();
      for (int slot = 0; slot < state.length; ++slot) {
        if (state[slot] == null || (slot < body.variables && !start.carried.get(slot))) continue;
        carried.add(slot);
        if (state[slot] instanceof Node) {
          state[slot] = header.addParameter(((Node) state[slot]).type);
        } else {
          Set<Region> regions = new LinkedHashSet<>(Reference.from(state[slot]).regions);
          regions.addAll(evaluator.lessons.carried.getOrDefault(key(slot), Collections.emptySet()));
          graph.countValues(regions.size());
          state[slot] = new Reference(
              regions, header.addParameter(DType.S32), header.addParameter(DType.S32));
        }
      }
      jumpToHeader(before);
      graph.current = header;
    }

    String key(int slot) { return path + "/" + start.rank + "#" + slot; }

    void jumpToHeader(Operand[] values) {
      Edge edge = graph.jump();
      edge.connect(header);
      graph.countValues(carried.size());
      for (int slot : carried) {
        if (values[slot] instanceof Node) {
          edge.arguments.add((Node) values[slot]);
        } else {
          Collections.addAll(edge.arguments, Reference.from(values[slot]).tag,
              Reference.from(values[slot]).ordinal);
        }
      }
    }

    void close() {
      Operand[] after = turns.close();
      if (after == null) return;
      graph.place = new Place(caller, body, body.instructionFrom(start.first));
      for (int slot : carried) {
        if (after[slot] instanceof Node) continue;
        for (Region region : Reference.from(after[slot]).regions) {
          if (((Reference) state[slot]).regions.contains(region)) continue;
          if (evaluator.heap.scratch.isMadeAfter(region, allocations)) {
            throw new Refusal("an array that is made in a loop and kept for its next turn");
          }
          evaluator.lessons.carried.computeIfAbsent(key(slot), key -> new LinkedHashSet<>())
              .add(region);
          evaluator.lessons.hasLearnt = true;
        }
      }
      jumpToHeader(after);
    }
  }

  Inliner(Evaluator evaluator, MethodBody body, String path) {
    this.evaluator = evaluator;
    this.graph = evaluator.graph;
    this.body = body;
    this.caller = graph.place;
    this.path = path;
    this.returns = new Join(graph);
  }

  /** Gives the result, which is null for a void method. */
  Operand run(List<? extends Operand> arguments) {
    try {
      if (caller != null) Limits.check(caller.depth + 1, Limits.CALL_DEPTH, "nested calls");
      if (body.obstacle != null)
        throw new Refusal(body.obstacle).at(new Place(caller, body, body.obstaclePosition));
      // No instruction adds more than two operands.
      frame = new Frame<>(body.variables, 2 * Math.min(body.code.length, Limits.VARIABLES));
      int variable = 0;
      for (Operand argument : arguments) {
        frame.setLocal(variable, argument);
        variable += argument.getSize();
      }
      arrive(graph.jump(), body.stretches.get(0));
      while (!arrivals.isEmpty()) visit(body.stretches.get(arrivals.firstKey()));
      loops.values().forEach(Loop::close);
      return returns.result();
    } catch (Refusal refusal) {
      throw refusal.at(graph.place);
    } finally {
      graph.place = caller;
    }
  }

  private void visit(Stretch next) {
    stretch = next;
    Operand[] state = arrivals.remove(stretch.rank).close();
    if (stretch.carried != null) {
      Loop loop = new Loop(state);
      loops.put(stretch.rank, loop);
      state = loop.state;
    }
    frame.clearStack();
    for (int slot = 0; slot < state.length; ++slot) {
      if (slot < frame.getLocals()) {
        frame.setLocal(slot, state[slot]);
      } else {
        frame.push(state[slot]);
      }
    }
    try {
      for (int position = stretch.first; position <= stretch.last; ++position) {
        AbstractInsnNode instruction = body.code[position];
        if (instruction.getOpcode() < 0) continue;
        graph.place = new Place(caller, body, position);
        evaluator.begin(path + "/" + position);
        if (leave(instruction)) return;
        frame.execute(instruction, evaluator);
        Limits.check(frame.getStackSize(), Limits.VARIABLES, "operands on a method's stack");
      }
      go(graph.jump(), 0);
    } catch (Graph.DeadEnd end) {
      // The stretch throws, so it leads nowhere.
    } catch (AnalyzerException failure) {
      throw new Refusal("the bytecode (" + failure.getMessage() + ")");
    }
  }

  private Operand[] stateFor(Stretch target) {
    Operand[] state = new Operand[frame.getLocals() + frame.getStackSize()];
    for (int variable = 0; variable < frame.getLocals(); ++variable) {
      if (target.live.get(variable)) state[variable] = frame.getLocal(variable);
    }
    for (int depth = 0; depth < frame.getStackSize(); ++depth) {
      state[frame.getLocals() + depth] = frame.getStack(depth);
    }
    return state;
  }

  private void go(Edge edge, int successor) {
    if (edge == null) return;
    Stretch target = stretch.successors.get(successor);
    if (target.rank <= stretch.rank) {
      loops.get(target.rank).turns.add(edge, stateFor(target));
    } else {
      arrive(edge, target);
    }
  }

  private void arrive(Edge edge, Stretch target) {
    arrivals.computeIfAbsent(target.rank, rank -> new Join(graph)).add(edge, stateFor(target));
  }

  /** False if the instruction is none that ends a stretch. */
  private boolean leave(AbstractInsnNode instruction) {
    int opcode = instruction.getOpcode();
    Node condition = conditionOf(opcode);
    if (condition != null) {
      Edge[] edges = graph.branch(condition);
      go(edges[0], 0);
      go(edges[1], 1);
    } else if (opcode == Opcodes.GOTO) {
      go(graph.jump(), 0);
    } else if (opcode == Opcodes.TABLESWITCH || opcode == Opcodes.LOOKUPSWITCH) {
      IntUnaryOperator keys = opcode == Opcodes.TABLESWITCH ? position
          -> ((TableSwitchInsnNode) instruction).min + position
          : ((LookupSwitchInsnNode) instruction).keys::get;
      search((Node) frame.pop(), keys, 0, stretch.successors.size() - 1);
    } else if (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN) {
      Operand result = opcode == Opcodes.RETURN
          ? null
          : evaluator.arithmetic.narrow(frame.pop(), body.method.getReturnType());
      returns.add(graph.jump(), result);
    } else if (opcode == Opcodes.ATHROW) {
      Operand thrown = frame.pop();
      if (!(thrown instanceof Operand.Literal)) throw new Refusal("throwing a stored exception");
      throw graph.fail(((Operand.Literal) thrown).type, ((Operand.Literal) thrown).text);
    } else if (opcode == Opcodes.JSR || opcode == Opcodes.RET) {
      throw new Refusal("a subroutine");
    } else {
      return false;
    }
    return true;
  }

  /** Null if it is no conditional jump. */
  private Node conditionOf(int opcode) {
    if (opcode >= Opcodes.IFEQ && opcode <= Opcodes.IF_ICMPLE) {
      Node right = opcode <= Opcodes.IFLE ? graph.integer(0) : (Node) frame.pop();
      Test test = Test.values()[(opcode - Opcodes.IFEQ) % Test.values().length];
      return evaluator.arithmetic.test(test, (Node) frame.pop(), right);
    }
    Heap heap = evaluator.heap;
    switch (opcode) {
      case Opcodes.IF_ACMPEQ: return heap.areSame(frame.pop(), frame.pop());
      case Opcodes.IF_ACMPNE: return graph.not(heap.areSame(frame.pop(), frame.pop()));
      case Opcodes.IFNULL: return heap.isNull(frame.pop());
      case Opcodes.IFNONNULL: return graph.not(heap.isNull(frame.pop()));
      default: return null;
    }
  }

  /** Finds the value among a switch's sorted keys by halving, which keeps the nesting shallow. */
  private void search(Node value, IntUnaryOperator keys, int first, int end) {
    if (end - first > 4) {
      int middle = (first + end) / 2;
      Edge[] edges =
          graph.branch(graph.apply(Op.LESS, value, graph.integer(keys.applyAsInt(middle))));
      if (graph.enter(edges[0])) search(value, keys, first, middle);
      if (graph.enter(edges[1])) search(value, keys, middle, end);
      return;
    }
    for (int position = first; position < end; ++position) {
      Edge[] edges =
          graph.branch(graph.apply(Op.EQUAL, value, graph.integer(keys.applyAsInt(position))));
      go(edges[0], position);
      if (!graph.enter(edges[1])) return;
    }
    go(graph.jump(), stretch.successors.size() - 1);
  }
}
