package com.aparapi.internal.translate;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.MultiANewArrayInsnNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * The instructions that the JVM has loaded and verified. A class file may have others: it may have
 * been compiled again since, or an agent may have changed the class. The file is still needed,
 * since the JVM does not show where a method catches exceptions.
 */
final class LoadedClass {
  /** Empty if the JVM cannot be asked. */
  private final Map<Method, MethodNode> nodes = new HashMap<>();

  /** The methods are those of the class that have code. */
  LoadedClass(Class<?> type, Method[] methods) throws IOException {
    byte[][] parts = new byte[methods.length + 1][];
    int constants;
    try {
      constants = read(type, methods, parts);
    } catch (UnsatisfiedLinkError withoutEngine) {
      return;
    }
    if (constants == 0) return;
    ClassNode node = new ClassNode();
    new ClassReader(assemble(constants, parts)) {
      @Override
      public Object readConst(int entry, char[] buffer) {
        return entry == 0 ? null : super.readConst(entry, buffer);
      }
    }.accept(node, 0);
    for (int at = 0; at < methods.length; ++at) nodes.put(methods[at], node.methods.get(at));
  }

  /**
   * Sets the parts to the code of each method and then the constant pool, and gives the count that
   * a class file has for that, or 0 if this JVM does not show them.
   */
  private static native int read(Class<?> type, Method[] methods, byte[][] parts);

  boolean differs(Method method, MethodNode filed) {
    return nodes.containsKey(method) && !meaningOf(nodes.get(method)).equals(meaningOf(filed));
  }

  /** A class file of the parts, for ASM to decode. It has no names, and null bootstrap methods. */
  private static byte[] assemble(int constants, byte[][] parts) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(file);
    int methods = parts.length - 1;
    writeShorts(out, 0xCAFE, 0xBABE, 0, Opcodes.V1_8, constants + 2);
    out.write(parts[methods]);
    for (String attribute : new String[] {"Code", "BootstrapMethods"}) {
      out.writeByte(1);
      out.writeUTF(attribute);
    }
    writeShorts(out, 0, 0, 0, 0, 0, methods);
    for (byte[] code : Arrays.asList(parts).subList(0, methods)) {
      writeShorts(out, 0, constants, constants, 1, constants);
      out.writeInt(code.length + 12);
      writeShorts(out, 0, 0, 0, code.length);
      out.write(code);
      writeShorts(out, 0, 0);
    }
    writeShorts(out, 1, constants + 1);
    out.writeInt(2 + 4 * constants);
    writeShorts(out, constants);
    out.write(new byte[4 * constants]);
    return file.toByteArray();
  }

  private static void writeShorts(DataOutputStream out, int... values) throws IOException {
    for (int value : values) out.writeShort(value);
  }

  /** Equal for methods that do the same, however their constants are numbered. */
  private static List<Object> meaningOf(MethodNode method) {
    List<Object> meaning = new ArrayList<>();
    Map<AbstractInsnNode, Integer> positions = new HashMap<>();
    for (AbstractInsnNode instruction : method.instructions.toArray()) {
      positions.put(instruction, meaning.size());
      if (instruction.getOpcode() < 0) continue;
      meaning.add(instruction.getOpcode());
      meaning.add(operandsOf(instruction));
      meaning.addAll(MethodBody.targets(instruction));
    }
    meaning.replaceAll(part -> part instanceof AbstractInsnNode ? positions.get(part) : part);
    return meaning;
  }

  /** What is dynamic is never translated, so it needs no comparing. */
  private static Object operandsOf(AbstractInsnNode instruction) {
    switch (instruction.getType()) {
      case AbstractInsnNode.INT_INSN: return ((IntInsnNode) instruction).operand;
      case AbstractInsnNode.VAR_INSN: return ((VarInsnNode) instruction).var;
      case AbstractInsnNode.TYPE_INSN: return ((TypeInsnNode) instruction).desc;
      case AbstractInsnNode.TABLESWITCH_INSN: return ((TableSwitchInsnNode) instruction).min;
      case AbstractInsnNode.LOOKUPSWITCH_INSN: return ((LookupSwitchInsnNode) instruction).keys;
      case AbstractInsnNode.LDC_INSN:
        Object constant = ((LdcInsnNode) instruction).cst;
        return constant instanceof ConstantDynamic ? null : constant;
      case AbstractInsnNode.IINC_INSN:
        IincInsnNode increment = (IincInsnNode) instruction;
        return Arrays.asList(increment.var, increment.incr);
      case AbstractInsnNode.FIELD_INSN:
        FieldInsnNode field = (FieldInsnNode) instruction;
        return Arrays.asList(field.owner, field.name, field.desc);
      case AbstractInsnNode.METHOD_INSN:
        MethodInsnNode call = (MethodInsnNode) instruction;
        return Arrays.asList(call.owner, call.name, call.desc);
      case AbstractInsnNode.MULTIANEWARRAY_INSN:
        MultiANewArrayInsnNode array = (MultiANewArrayInsnNode) instruction;
        return array.desc + array.dims;
      default: return null;
    }
  }
}
