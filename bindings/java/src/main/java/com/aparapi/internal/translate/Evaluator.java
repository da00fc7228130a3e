package com.aparapi.internal.translate;

import com.aparapi.internal.translate.Operand.Literal;
import java.lang.reflect.Field;
import java.util.List;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MultiANewArrayInsnNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.analysis.Interpreter;

/** What each instruction that is no jump adds to the graph. ASM's frame moves the operands. */
final class Evaluator extends Interpreter<Operand> {
  final Graph graph;
  final Lessons lessons;
  final Heap heap;
  final Arithmetic arithmetic;
  final Calls calls;

  private String path = "";
  private int count;

  Evaluator(Graph graph, Inputs inputs, Lessons lessons) {
    super(Opcodes.ASM7);
    this.graph = graph;
    this.lessons = lessons;
    heap = new Heap(graph, inputs, lessons);
    arithmetic = new Arithmetic(graph);
    calls = new Calls(this);
  }

  void begin(String instructionPath) {
    path = instructionPath;
    Limits.check(++count, Limits.INSTRUCTIONS, "instructions, with all calls inlined,");
  }

  private Class<?> load(String name) { return Members.load(name, graph.place); }

  private Field field(AbstractInsnNode instruction) {
    FieldInsnNode named = (FieldInsnNode) instruction;
    return Members.field(
        load(named.owner), named.name, named.desc, named.getOpcode() == Opcodes.GETSTATIC);
  }

  @Override
  public Operand newOperation(AbstractInsnNode instruction) {
    int opcode = instruction.getOpcode();
    if (opcode == Opcodes.ACONST_NULL) return heap.single(lessons.regions.nothing);
    if (opcode <= Opcodes.ICONST_5) return graph.integer(opcode - Opcodes.ICONST_0);
    if (opcode <= Opcodes.LCONST_1) return graph.constant(DType.S64, opcode - Opcodes.LCONST_0);
    if (opcode <= Opcodes.FCONST_2) return graph.real(DType.F32, opcode - Opcodes.FCONST_0);
    if (opcode <= Opcodes.DCONST_1) return graph.real(DType.F64, opcode - Opcodes.DCONST_0);
    if (opcode <= Opcodes.SIPUSH) return graph.integer(((IntInsnNode) instruction).operand);
    if (opcode == Opcodes.LDC) return constant(((LdcInsnNode) instruction).cst);
    if (opcode == Opcodes.GETSTATIC) {
      return heap.getField(heap.single(lessons.regions.statics), field(instruction));
    }
    Class<?> type = load(((TypeInsnNode) instruction).desc);
    if (Throwable.class.isAssignableFrom(type)) return new Literal(type, null);
    throw new Refusal("the creation of an object, new " + type.getName() + ",");
  }

  private Operand constant(Object value) {
    if (value instanceof Integer) return graph.integer((Integer) value);
    if (value instanceof Long) return graph.constant(DType.S64, (Long) value);
    if (value instanceof Float) return graph.real(DType.F32, (Float) value);
    if (value instanceof Double) return graph.real(DType.F64, (Double) value);
    if (value instanceof String) return new Literal(String.class, (String) value);
    throw new Refusal(
        value instanceof ConstantDynamic ? "a dynamic constant" : "the constant " + value);
  }

  @Override
  public Operand unaryOperation(AbstractInsnNode instruction, Operand x) {
    switch (instruction.getOpcode()) {
      case Opcodes.IINC:
        return graph.apply(Op.ADD, (Node) x, graph.integer(((IincInsnNode) instruction).incr));
      case Opcodes.GETFIELD: return heap.getField(x, field(instruction));
      case Opcodes.PUTSTATIC:
        throw new Refusal(
            "an assignment to the static field " + ((FieldInsnNode) instruction).name);
      case Opcodes.ARRAYLENGTH: return heap.length(x);
      case Opcodes.NEWARRAY:
        int kind = ((IntInsnNode) instruction).operand - Opcodes.T_BOOLEAN;
        return allocate("["
                + "ZCFDBSIJ".charAt(kind),
            (Node) x);
      case Opcodes.ANEWARRAY: throw new Refusal("a new array of references");
      case Opcodes.CHECKCAST: heap.checkCast(x, load(((TypeInsnNode) instruction).desc)); return x;
      case Opcodes.INSTANCEOF:
        return graph.asInteger(heap.isInstance(x, load(((TypeInsnNode) instruction).desc)));
      default: return arithmetic.unary(instruction.getOpcode(), (Node) x);
    }
  }

  private Operand allocate(String descriptor, Node... sizes) {
    Region region = lessons.regions.allocation(path, load(descriptor));
    heap.scratch.allocate(region, sizes);
    return heap.single(region);
  }

  @Override
  public Operand binaryOperation(AbstractInsnNode instruction, Operand a, Operand b) {
    int opcode = instruction.getOpcode();
    if (opcode == Opcodes.AALOAD) return heap.referenceAt(a, (Node) b);
    if (opcode <= Opcodes.SALOAD) return heap.element(Op.LOAD, a, (Node) b);
    if (opcode != Opcodes.PUTFIELD) return arithmetic.binary(opcode, (Node) a, (Node) b);
    Field field = field(instruction);
    heap.putField(a, field, arithmetic.narrow(b, field.getType()));
    return null;
  }

  @Override
  public Operand ternaryOperation(
      AbstractInsnNode instruction, Operand array, Operand index, Operand value) {
    if (!(value instanceof Node)) throw new Refusal("storing a reference in an array");
    return heap.element(Op.STORE, array, (Node) index, (Node) value);
  }

  @Override
  public Operand naryOperation(AbstractInsnNode instruction, List<? extends Operand> operands) {
    if (instruction instanceof MultiANewArrayInsnNode) {
      return allocate(((MultiANewArrayInsnNode) instruction).desc, operands.toArray(new Node[0]));
    }
    if (instruction instanceof InvokeDynamicInsnNode) {
      String factory = ((InvokeDynamicInsnNode) instruction).bsm.getOwner();
      throw new Refusal(factory.endsWith("StringConcatFactory") ? "String concatenation"
              : factory.endsWith("LambdaMetafactory")           ? "a lambda"
                                                                : "a call through " + factory);
    }
    return calls.invoke((MethodInsnNode) instruction, operands, path);
  }

  @Override
  public Operand copyOperation(AbstractInsnNode instruction, Operand x) {
    return x;
  }

  @Override
  public Operand newValue(Type type) {
    return null;
  }

  @Override
  public void returnOperation(AbstractInsnNode instruction, Operand value, Operand expected) {
    throw new IllegalStateException("Inliner handles returns");
  }

  @Override
  public Operand merge(Operand a, Operand b) {
    throw new IllegalStateException("Join merges operands");
  }
}
