package kiln;

import static com.aparapi.internal.asm.Opcodes.*;

import com.aparapi.internal.asm.tree.AbstractInsnNode;
import com.aparapi.internal.asm.tree.IincInsnNode;
import com.aparapi.internal.asm.tree.InsnList;
import com.aparapi.internal.asm.tree.InsnNode;
import com.aparapi.internal.asm.tree.IntInsnNode;
import com.aparapi.internal.asm.tree.JumpInsnNode;
import com.aparapi.internal.asm.tree.LabelNode;
import com.aparapi.internal.asm.tree.MethodNode;
import com.aparapi.internal.asm.tree.VarInsnNode;
import com.aparapi.internal.asm.tree.analysis.Analyzer;
import com.aparapi.internal.asm.tree.analysis.AnalyzerException;
import com.aparapi.internal.asm.tree.analysis.BasicValue;
import com.aparapi.internal.asm.tree.analysis.BasicVerifier;
import com.aparapi.internal.asm.tree.analysis.Frame;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Changes a method at random, mostly in ways that the JVM's verifier accepts. */
final class Mutator {
  /** Each may stand for the others of its row. */
  private static final int[][] ALIKE = {{IADD, ISUB, IMUL, IDIV, IREM, ISHL, IUSHR, IAND, IXOR},
      {LADD, LSUB, LMUL, LDIV, LOR}, {FADD, FSUB, FMUL, FREM}, {DADD, DSUB, DDIV},
      {INEG, I2B, I2C, I2S}, {FCMPL, FCMPG}, {DCMPL, DCMPG},
      {ICONST_M1, ICONST_0, ICONST_1, ICONST_2, ICONST_3, ICONST_5},
      {IFEQ, IFNE, IFLT, IFGE, IFGT, IFLE},
      {IF_ICMPEQ, IF_ICMPNE, IF_ICMPLT, IF_ICMPGE, IF_ICMPGT, IF_ICMPLE}};
  private static final int[][] SHUFFLES = {{SWAP}, {DUP_X1, POP}, {DUP_X2, POP}, {DUP2_X1, POP2},
      {DUP2_X2, POP2}, {DUP2, POP2}, {SWAP, POP, DUP}, {POP, ACONST_NULL}, {POP, ICONST_0}};

  private final Random random;
  private final MethodNode method;
  /** The variable that counts down, so that added loops end. */
  private final int counter;
  private AbstractInsnNode[] code;
  private Frame<BasicValue>[] frames;

  Mutator(Random random, MethodNode method) {
    this.random = random;
    this.method = method;
    counter = method.maxLocals++;
    method.maxStack += 8;
    method.localVariables = null;
    method.instructions.insert(
        listOf(new IntInsnNode(BIPUSH, random.nextInt(12)), new VarInsnNode(ISTORE, counter)));
  }

  private static InsnList listOf(AbstractInsnNode... instructions) {
    InsnList list = new InsnList();
    for (AbstractInsnNode instruction : instructions) list.add(instruction);
    return list;
  }

  /** False if the method has become invalid. */
  boolean mutate() {
    try {
      frames = new Analyzer<>(new BasicVerifier()).analyze("Mutant", method);
    } catch (AnalyzerException invalid) {
      return false;
    }
    code = method.instructions.toArray();
    int kind = random.nextInt(8);
    for (int tries = 0; tries < 200; ++tries) {
      int at = 2 + random.nextInt(code.length - 2);
      if (frames[at] != null && code[at].getOpcode() >= 0 && mutate(kind, at)) break;
    }
    return true;
  }

  /** False if that kind does not suit the instruction. */
  private boolean mutate(int kind, int at) {
    switch (kind) {
      case 0: return replace(code[at]);
      case 1: return useAnotherVariable(at);
      case 2:
      case 3: return shuffle(at);
      case 4: return redirect(at);
      default: return addJump(at);
    }
  }

  private boolean replace(AbstractInsnNode old) {
    for (int[] row : ALIKE) {
      if (Arrays.stream(row).noneMatch(opcode -> opcode == old.getOpcode())) continue;
      int opcode = row[random.nextInt(row.length)];
      method.instructions.set(old,
          old instanceof JumpInsnNode ? new JumpInsnNode(opcode, ((JumpInsnNode) old).label)
                                      : new InsnNode(opcode));
      return true;
    }
    return false;
  }

  private boolean useAnotherVariable(int at) {
    if (!(code[at] instanceof VarInsnNode)) return false;
    VarInsnNode use = (VarInsnNode) code[at];
    int other = 1 + random.nextInt(counter);
    if (use.var == 0 || !frames[at].getLocal(other).equals(frames[at].getLocal(use.var))
        || frames[at].getLocal(other) == BasicValue.UNINITIALIZED_VALUE)
      return false;
    use.var = other;
    return true;
  }

  private boolean shuffle(int at) {
    InsnList added = new InsnList();
    Frame<BasicValue> after = new Frame<>(frames[at]);
    try {
      for (int opcode : SHUFFLES[random.nextInt(SHUFFLES.length)]) {
        added.add(new InsnNode(opcode));
        after.execute(added.getLast(), new BasicVerifier());
      }
    } catch (AnalyzerException | IndexOutOfBoundsException unsuited) {
      return false;
    }
    if (!fits(after, frames[at])) return false;
    method.instructions.insertBefore(code[at], added);
    return true;
  }

  private boolean redirect(int at) {
    if (!(code[at] instanceof JumpInsnNode)) return false;
    JumpInsnNode jump = (JumpInsnNode) code[at];
    LabelNode target = targetFor(frames[method.instructions.indexOf(jump.label)], at);
    if (target != null) jump.label = target;
    return target != null;
  }

  /** It may go back, into a loop or out of one, and in the middle of an expression. */
  private boolean addJump(int at) {
    LabelNode target = targetFor(frames[at], at);
    if (target == null) return false;
    method.instructions.insertBefore(code[at],
        listOf(new IincInsnNode(counter, -1), new VarInsnNode(ILOAD, counter),
            new JumpInsnNode(random.nextBoolean() ? IFGT : IFEQ, target)));
    return true;
  }

  /** Null if the frame fits nowhere near. */
  private LabelNode targetFor(Frame<BasicValue> frame, int from) {
    int reach = 1 << (3 + random.nextInt(8));
    List<AbstractInsnNode> places = new ArrayList<>();
    for (int at = Math.max(2, from - reach); at < Math.min(code.length, from + reach); ++at) {
      if (frames[at] != null && code[at].getOpcode() >= 0 && fits(frame, frames[at]))
        places.add(code[at]);
    }
    if (places.isEmpty()) return null;
    LabelNode label = new LabelNode();
    method.instructions.insertBefore(places.get(random.nextInt(places.size())), label);
    return label;
  }

  private static boolean fits(Frame<BasicValue> given, Frame<BasicValue> wanted) {
    if (given.getStackSize() != wanted.getStackSize()) return false;
    for (int depth = 0; depth < given.getStackSize(); ++depth) {
      if (!given.getStack(depth).equals(wanted.getStack(depth))) return false;
    }
    for (int variable = 0; variable < given.getLocals(); ++variable) {
      BasicValue value = wanted.getLocal(variable);
      if (value != BasicValue.UNINITIALIZED_VALUE && !value.equals(given.getLocal(variable)))
        return false;
    }
    return true;
  }
}
