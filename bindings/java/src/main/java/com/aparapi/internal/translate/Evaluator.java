package com.aparapi.internal.translate;

import com.aparapi.Kernel;
import com.aparapi.internal.translate.Operand.Literal;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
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
  /** Calls are inlined, so a short source can be a vast kernel. */
  private static final int MOST_INSTRUCTIONS = 100_000;

  final Graph graph;
  final Lessons lessons;
  final Heap heap;
  final Arithmetic arithmetic;

  private final Intrinsics intrinsics;
  private final Map<Method, MethodBody> bodies = new HashMap<>();
  private String path = "";
  private int count;

  Evaluator(Graph graph, Inputs inputs, Lessons lessons) {
    super(Opcodes.ASM7);
    this.graph = graph;
    this.lessons = lessons;
    heap = new Heap(graph, inputs, lessons);
    arithmetic = new Arithmetic(graph);
    intrinsics = new Intrinsics(graph, heap, arithmetic);
  }

  void begin(String instructionPath) {
    path = instructionPath;
    if (++count > MOST_INSTRUCTIONS) {
      throw new Refusal("over " + MOST_INSTRUCTIONS + " instructions, with all calls inlined,");
    }
  }

  private Class<?> load(String name) {
    return Methods.load(name, graph.place.body.method.getDeclaringClass());
  }

  private Field field(AbstractInsnNode instruction) {
    FieldInsnNode named = (FieldInsnNode) instruction;
    return Methods.field(load(named.owner), named.name);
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
    throw new Refusal("the constant " + value);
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
    heap.putField(a, field(instruction), b);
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
    MethodInsnNode call = (MethodInsnNode) instruction;
    if (call.name.equals("<init>")) return construct(call, operands);
    Method named = Methods.find(load(call.owner), call.name, call.desc);
    if (named == null)
      throw new Refusal("a call to " + call.owner.replace('/', '.') + "." + call.name);
    if (Modifier.isStatic(named.getModifiers())) return call(named, operands, path);
    if (operands.get(0) instanceof Literal)
      throw new Refusal("a call to " + Methods.describe(named));
    boolean isVirtual = call.getOpcode() != Opcodes.INVOKESPECIAL && Methods.isVirtual(named);
    String callPath = path;
    return heap.dereference(operands.get(0), (region, ordinal) -> {
      List<Operand> arguments = new ArrayList<>(operands);
      arguments.set(0, new Reference(graph, region, ordinal));
      return call(isVirtual ? select(named, region) : named, arguments, callPath + ":" + region.id);
    });
  }

  private Operand construct(MethodInsnNode call, List<? extends Operand> operands) {
    Literal exception = (Literal) operands.get(0);
    if (operands.size() == 1) return null;
    boolean takesText =
        call.desc.equals("(Ljava/lang/String;)V") || exception.type == AssertionError.class;
    if (operands.size() > 2 || !takesText || !(operands.get(1) instanceof Literal)) {
      throw new Refusal("an exception that is made from more than a constant message");
    }
    exception.text = ((Literal) operands.get(1)).text;
    return null;
  }

  private Method select(Method named, Region receiver) {
    if (receiver.isKernel() || receiver.scratch != null)
      return Methods.override(receiver.type, named);
    Set<Method> methods = heap.classes(receiver)
                              .stream()
                              .map(type -> Methods.override(type, named))
                              .collect(Collectors.toSet());
    if (methods.isEmpty()) throw graph.fail(NullPointerException.class, receiver + " is null");
    if (methods.size() == 1) return methods.iterator().next();
    throw new Refusal(
        "a call to " + Methods.describe(named) + ", which differs among " + receiver + ",");
  }

  /** The arguments start with the receiver, if it has one. */
  Operand call(Method method, List<? extends Operand> arguments, String callPath) {
    int skipped = Modifier.isStatic(method.getModifiers()) ? 0 : 1;
    Node result = intrinsics.call(method, skipped == 0 ? null : arguments.get(0),
        arguments.subList(skipped, arguments.size()));
    if (result != null) return method.getReturnType() == void.class ? null : result;
    // Java 8's compiler checks for null in this way.
    if (method.getName().equals("getClass") && method.getDeclaringClass() == Object.class) {
      return new Literal(Class.class, null);
    }
    if (method.isSynthetic() && method.getName().startsWith("$SWITCH_TABLE$")) return table(method);
    if (method.isAnnotationPresent(Kernel.NoCL.class)) {
      if (method.getReturnType() == void.class&& graph.place != null) return null;
      throw new Refusal("the @NoCL method " + Methods.describe(method));
    }
    if (graph.place != null && graph.place.isInside(method)) {
      throw new Refusal("recursion, in a call to " + Methods.describe(method) + ",");
    }
    Refusal refusal = new Refusal("a call to " + Methods.describe(method));
    if (!Methods.mayInline(method)) throw refusal;
    try {
      return new Inliner(this, bodies.computeIfAbsent(method, Methods::body), callPath)
          .run(arguments);
    } catch (Refusal inner) {
      // The inside of a library means nothing to its user.
      throw Methods.isOfPlatform(method.getDeclaringClass()) ? refusal : inner;
    }
  }

  /** For a switch on an enum, Eclipse's compiler has a method fill in the field of its own name. */
  private Operand table(Method filler) {
    try {
      filler.setAccessible(true);
      filler.invoke(null);
    } catch (ReflectiveOperationException | RuntimeException failure) {
      throw new Refusal("a switch on an enum (" + failure + ")");
    }
    return heap.getField(heap.single(lessons.regions.statics),
        Methods.field(filler.getDeclaringClass(), filler.getName()));
  }

  void callEntry(Method entry) {
    try {
      call(entry, Collections.singletonList(heap.single(lessons.regions.kernel)), "");
    } catch (Graph.DeadEnd end) {
      // Every path throws, or goes on for ever.
    }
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
