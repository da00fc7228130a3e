package com.aparapi.internal.translate;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/** A method's bytecode, cut into stretches that run straight through. */
final class MethodBody {
  static final class Stretch {
    int first;
    int last;
    /** After a conditional jump, its target and the next; after a switch, its cases and default. */
    final List<Stretch> successors = new ArrayList<>();
    final List<Stretch> predecessors = new ArrayList<>();
    /** The local variables that may be read before they are assigned again. */
    final BitSet live = new BitSet();
    final BitSet assigned = new BitSet();
    /** If it starts a loop, those that the loop assigns. */
    BitSet carried;
    /** How many loops hold it. */
    int depth;
    int rank;
  }

  final Method method;
  final AbstractInsnNode[] code;
  /** In reverse postorder. */
  final List<Stretch> stretches;
  /** The slots of its local variables. */
  int variables;
  /** Null, or else what in it no device can run, and where that is. */
  String obstacle;
  int obstaclePosition;

  private final String file;
  private final Map<AbstractInsnNode, Stretch> starts = new HashMap<>();

  MethodBody(Method method, MethodNode node, String file) {
    this.method = method;
    this.file = file;
    this.code = node.instructions.toArray();
    variables = Type.getArgumentsAndReturnSizes(node.desc) >> 2;
    cut();
    stretches = Order.reversePostorder(starts.get(code[0]), stretch -> stretch.successors);
    for (int rank = 0; rank < stretches.size(); ++rank) {
      Stretch stretch = stretches.get(rank);
      stretch.rank = rank;
      for (Stretch next : stretch.successors) next.predecessors.add(stretch);
    }
    findObstacles(node);
    for (Stretch stretch : stretches) {
      if (obstacle == null) findLoop(stretch);
    }
    if (obstacle == null) findLiveVariables();
  }

  private void findObstacles(MethodNode node) {
    if (Modifier.isSynchronized(method.getModifiers())) noteObstacle("a synchronized method", 0);
    for (int position = 0; position < code.length; ++position) {
      int opcode = code[position].getOpcode();
      if (opcode == Opcodes.MONITORENTER || opcode == Opcodes.MONITOREXIT)
        noteObstacle("a synchronized block", position);
    }
    if (node.tryCatchBlocks.isEmpty()) return;
    int start = Arrays.asList(code).indexOf(node.tryCatchBlocks.get(0).start);
    noteObstacle("try with catch or finally", Math.max(start, 0));
  }

  private void noteObstacle(String construct, int position) {
    if (obstacle != null) return;
    obstacle = construct;
    obstaclePosition = instructionFrom(position);
  }

  StackTraceElement frameAt(int position) {
    while (position >= 0 && !(code[position] instanceof LineNumberNode)) --position;
    int line = position < 0 ? -1 : ((LineNumberNode) code[position]).line;
    return new StackTraceElement(
        method.getDeclaringClass().getName(), method.getName(), file, line);
  }

  /** The first real instruction from there on, which has the right line. */
  int instructionFrom(int position) {
    while (position + 1 < code.length && code[position].getOpcode() < 0) ++position;
    return position;
  }

  static List<LabelNode> targets(AbstractInsnNode instruction) {
    List<LabelNode> labels = new ArrayList<>();
    if (instruction instanceof JumpInsnNode) {
      labels.add(((JumpInsnNode) instruction).label);
    } else if (instruction instanceof TableSwitchInsnNode) {
      labels.addAll(((TableSwitchInsnNode) instruction).labels);
      labels.add(((TableSwitchInsnNode) instruction).dflt);
    } else if (instruction instanceof LookupSwitchInsnNode) {
      labels.addAll(((LookupSwitchInsnNode) instruction).labels);
      labels.add(((LookupSwitchInsnNode) instruction).dflt);
    }
    return labels;
  }

  private static boolean goesOn(int opcode) {
    return (opcode < Opcodes.GOTO || opcode > Opcodes.RETURN) && opcode != Opcodes.ATHROW;
  }

  private void cut() {
    starts.put(code[0], new Stretch());
    for (AbstractInsnNode instruction : code) {
      List<LabelNode> labels = targets(instruction);
      for (LabelNode label : labels) starts.putIfAbsent(label, new Stretch());
      if (!labels.isEmpty() || !goesOn(instruction.getOpcode())) {
        starts.putIfAbsent(instruction.getNext(), new Stretch());
      }
    }
    Stretch stretch = null;
    for (int position = 0; position < code.length; ++position) {
      AbstractInsnNode instruction = code[position];
      if (starts.containsKey(instruction)) {
        stretch = starts.get(instruction);
        stretch.first = position;
      }
      stretch.last = position;
      noteVariable(stretch, instruction);
      for (LabelNode label : targets(instruction)) stretch.successors.add(starts.get(label));
      Stretch next = starts.get(instruction.getNext());
      if (next != null && goesOn(instruction.getOpcode())) stretch.successors.add(next);
    }
  }

  private void noteVariable(Stretch stretch, AbstractInsnNode instruction) {
    boolean isIncrement = instruction instanceof IincInsnNode;
    if (!isIncrement && !(instruction instanceof VarInsnNode)) return;
    int variable = isIncrement ? ((IincInsnNode) instruction).var : ((VarInsnNode) instruction).var;
    Limits.check(variable + 1, Limits.VARIABLES, "variables in " + method.getName());
    variables = Math.max(variables, variable + 2);
    boolean isLoad = instruction.getOpcode() <= Opcodes.ALOAD;
    if ((isLoad || isIncrement) && !stretch.assigned.get(variable)) stretch.live.set(variable);
    if (!isLoad) stretch.assigned.set(variable);
  }

  private void findLiveVariables() {
    for (boolean hasGrown = true; hasGrown;) {
      hasGrown = false;
      for (int rank = stretches.size() - 1; rank >= 0; --rank) {
        Stretch stretch = stretches.get(rank);
        BitSet more = new BitSet();
        for (Stretch next : stretch.successors) more.or(next.live);
        more.andNot(stretch.assigned);
        more.andNot(stretch.live);
        stretch.live.or(more);
        hasGrown |= !more.isEmpty();
      }
    }
  }

  private void findLoop(Stretch header) {
    Deque<Stretch> pending = new ArrayDeque<>();
    for (Stretch previous : header.predecessors) {
      if (previous.rank >= header.rank) pending.add(previous);
    }
    if (pending.isEmpty()) return;
    header.carried = new BitSet();
    header.carried.or(header.assigned);
    for (Set<Stretch> seen = new HashSet<>(); !pending.isEmpty();) {
      Stretch stretch = pending.pop();
      if (stretch == header || !seen.add(stretch)) continue;
      if (stretch.rank < header.rank) noteObstacle("a loop with two ways in", header.first);
      Limits.checkNesting(++stretch.depth);
      header.carried.or(stretch.assigned);
      pending.addAll(stretch.predecessors);
    }
  }
}
