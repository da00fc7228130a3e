package kiln;

import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.internal.asm.ClassWriter;
import com.aparapi.internal.asm.Label;
import com.aparapi.internal.asm.MethodVisitor;
import com.aparapi.internal.asm.Opcodes;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/**
 * Writes a kernel that no Java compiler would. Commas part the instructions, "name:" is a label,
 * and "this" as an owner is the class itself. It is of Java 5's version, which needs no frames.
 */
public final class Assembly {
  public static final int ITEMS = 8;

  public static class Narrow {
    public byte small;
    public boolean flag;
    public final int fixed = Integer.signum(1);
  }

  public abstract static class Grandparent extends Kernel {
    public int age() { return 2; }
  }

  /** The class's parent. */
  public abstract static class Parent extends Grandparent {
    public final int[] out = new int[ITEMS];
    public final int[] in = Support.randomInts(ITEMS, 100);
    public final boolean[] flags = new boolean[ITEMS];
    public final Narrow[] narrows = new Narrow[ITEMS];

    protected Parent() { Arrays.setAll(narrows, item -> new Narrow()); }

    public abstract int value(int id);

    @Override
    public int age() {
      return 1;
    }

    @Override
    public void run() {
      out[getGlobalId()] = value(getGlobalId());
    }
  }

  private static final String PARENT = "kiln/Assembly$Parent";

  private final ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
  private final String name;
  private String start = "";

  /** With the code of `value`. */
  Assembly(String value) { this("Assembled", value); }

  Assembly(String name, String value) {
    this.name = name;
    writer.visit(Opcodes.V1_5, Opcodes.ACC_PUBLIC, name, null, PARENT, null);
    method(Opcodes.ACC_PUBLIC, "value", "(I)I", value);
  }

  /** The constructor sets it to what the code gives. */
  Assembly field(String field, String type, String code) {
    writer.visitField(Opcodes.ACC_PUBLIC, field, type, null, null);
    start += "aload 0, " + code + ", putfield this " + field + " " + type + ", ";
    return this;
  }

  Assembly function(String function, String type, String code) {
    return method(Opcodes.ACC_STATIC, function, type, code);
  }

  private Assembly method(int access, String method, String type, String code) {
    MethodVisitor out = writer.visitMethod(access, method, type, null, null);
    Map<String, Label> labels = new HashMap<>();
    for (String instruction : code.split(",")) {
      write(out, instruction.trim().split(" "),
          label -> labels.computeIfAbsent(label, key -> new Label()));
    }
    out.visitMaxs(0, 0);
    return this;
  }

  private void write(MethodVisitor out, String[] words, Function<String, Label> labels) {
    if (words[0].endsWith(":")) {
      out.visitLabel(labels.apply(words[0].replace(":", "")));
    } else if (words[0].equals("catch")) {
      out.visitTryCatchBlock(
          labels.apply(words[1]), labels.apply(words[2]), labels.apply(words[3]), null);
    } else if (words[0].equals("tableswitch")) {
      Label[] cases = Arrays.stream(words).skip(2).map(labels).toArray(Label[] ::new);
      out.visitTableSwitchInsn(0, cases.length - 1, labels.apply(words[1]), cases);
    } else {
      write(out, opcodeOf(words[0]), words, labels);
    }
  }

  private void write(
      MethodVisitor out, int opcode, String[] words, Function<String, Label> labels) {
    if (words.length == 1) {
      out.visitInsn(opcode);
    } else if (words.length == 4) {
      String owner = words[1].equals("this") ? name : words[1];
      if (opcode <= Opcodes.PUTFIELD) {
        out.visitFieldInsn(opcode, owner, words[2], words[3]);
      } else {
        out.visitMethodInsn(opcode, owner, words[2], words[3], opcode == Opcodes.INVOKEINTERFACE);
      }
    } else if (opcode == Opcodes.LDC) {
      out.visitLdcInsn(words[1].matches("\\d+") ? (Object) Integer.valueOf(words[1]) : words[1]);
    } else if (opcode == Opcodes.IINC) {
      out.visitIincInsn(Integer.parseInt(words[1]), Integer.parseInt(words[2]));
    } else if (opcode == Opcodes.NEW) {
      out.visitTypeInsn(opcode, words[1]);
    } else if (opcode == Opcodes.NEWARRAY) {
      out.visitIntInsn(opcode, opcodeOf("t_" + words[1]));
    } else if (words[0].matches(".load|.store|ret")) {
      out.visitVarInsn(opcode, Integer.parseInt(words[1]));
    } else {
      out.visitJumpInsn(opcode, labels.apply(words[1]));
    }
  }

  private static int opcodeOf(String word) {
    try {
      return Opcodes.class.getField(word.toUpperCase(Locale.ROOT)).getInt(null);
    } catch (ReflectiveOperationException failure) {
      throw new AssertionError(word, failure);
    }
  }

  byte[] bytes() {
    method(Opcodes.ACC_PUBLIC, "<init>", "()V",
        "aload 0, invokespecial " + PARENT + " <init> ()V, " + start + "return");
    return writer.toByteArray();
  }

  void assertTranslated() { Support.assertSameAsJvm(new Loader(bytes()), ITEMS); }

  void assertRefused(String cause) { assertRefused(cause, new Loader(bytes())); }

  static void assertRefused(String cause, Loader loader) {
    Support.assertContains(cause, Support.assertSameAsJvmAnywhere(loader, Range.create(ITEMS), 1));
  }
}
