package com.aparapi.internal.translate;

import com.aparapi.Kernel;
import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The methods that are instructions. The other built-ins, and the rest of Math, Integer and their
 * like, are translated from their own bytecode.
 */
final class Intrinsics {
  /** The C library's functions, under its names and Java's. */
  private static final Map<String, Op> FUNCTIONS = new HashMap<>();
  /** StrictMath promises the bits of its other functions, which a device does not. */
  private static final List<String> EXACT = Arrays.asList(
      "abs", "min", "max", "round", "sqrt", "floor", "ceil", "rint", "IEEEremainder", "fma");

  static {
    for (Op op : Op.values()) {
      if (op.arity() > 0) FUNCTIONS.put(op.name().toLowerCase(Locale.ROOT), op);
    }
    FUNCTIONS.put("IEEEremainder", Op.REMAINDER);
    FUNCTIONS.put("copySign", Op.COPYSIGN);
  }

  private final Graph graph;
  private final Heap heap;
  private final Arithmetic arithmetic;

  Intrinsics(Graph graph, Heap heap, Arithmetic arithmetic) {
    this.graph = graph;
    this.heap = heap;
    this.arithmetic = arithmetic;
  }

  /** Null if the method is no intrinsic. One that is void gives any node. */
  Node call(Method method, Operand receiver, List<? extends Operand> arguments) {
    Class<?> owner = method.getDeclaringClass();
    String name = method.getName();
    Node[] x = arguments.stream().filter(Node.class ::isInstance).toArray(Node[] ::new);
    if (isBuiltIn(owner)) {
      if (name.startsWith("atomic")) return atomic(name, arguments.get(0), x);
      if (name.endsWith("Barrier")) return graph.effect(Op.BARRIER, DType.B8, null);
      if (name.startsWith("get")) return id(name, x);
      return name.equals("fma") ? null : maths(name, x);
    }
    if (owner == Math.class || (owner == StrictMath.class && EXACT.contains(name))) {
      return maths(name, x);
    }
    if (owner == AtomicInteger.class) return atomicMethod(name, receiver, x);
    if (owner == Enum.class && name.equals("ordinal")) return heap.enumOrdinal(receiver);
    if (Members.isOfPlatform(owner)) return bits(name, x, method.getReturnType());
    return mapped(method, x);
  }

  /** Whether it is one of the classes from which Kernel has its built-ins. */
  private static boolean isBuiltIn(Class<?> type) {
    return type != Object.class && type.isAssignableFrom(Kernel.class.getSuperclass());
  }

  private Node id(String name, Node[] x) {
    Op op;
    switch (name) {
      case "getGlobalId": op = Op.GLOBAL_ID; break;
      case "getGlobalSize": op = Op.GLOBAL_SIZE; break;
      case "getLocalId": op = Op.LOCAL_ID; break;
      case "getLocalSize": op = Op.LOCAL_SIZE; break;
      case "getGroupId": op = Op.GROUP_ID; break;
      case "getNumGroups": op = Op.GROUP_COUNT; break;
      default: return heap.pass();
    }
    Node dim = x.length == 0 ? graph.integer(0) : x[0];
    graph.check(new Site(graph.place, IllegalArgumentException.class, "dim must be 0, 1 or 2"),
        graph.apply(Op.LESS, graph.bitCast(dim, DType.U32), graph.constant(DType.U32, 3)));
    Node result = graph.global(op, DType.S32, 2);
    for (int axis = 1; axis >= 0; --axis) {
      Node isThis = graph.apply(Op.EQUAL, dim, graph.integer(axis));
      result = graph.select(isThis, graph.global(op, DType.S32, axis), result);
    }
    return result;
  }

  private Node maths(String name, Node[] x) {
    switch (name) {
      case "abs": return arithmetic.abs(x[0]);
      case "min": return arithmetic.extreme(Op.MIN, x[0], x[1]);
      case "max": return arithmetic.extreme(Op.MAX, x[0], x[1]);
      case "round": return arithmetic.round(x[0]);
      case "pow": return arithmetic.pow(x[0], x[1]);
      default: return FUNCTIONS.containsKey(name) ? graph.apply(FUNCTIONS.get(name), x) : null;
    }
  }

  private Node bits(String name, Node[] x, Class<?> result) {
    if (x.length != 1) return null;
    switch (name) {
      case "bitCount": return graph.make(Op.POPCOUNT, DType.S32, x);
      case "numberOfLeadingZeros": return graph.make(Op.LEADING_ZEROS, DType.S32, x);
      case "floatToIntBits":
      case "doubleToLongBits":
        Node isNumber = graph.apply(Op.EQUAL, x[0], x[0]);
        Node canonical = graph.select(isNumber, x[0], graph.real(x[0].type, Double.NaN));
        return graph.bitCast(canonical, DType.of(result));
      case "floatToRawIntBits":
      case "doubleToRawLongBits":
      case "intBitsToFloat":
      case "longBitsToDouble": return graph.bitCast(x[0], DType.of(result));
      default: return null;
    }
  }

  private Node atomic(String name, Operand target, Node[] x) {
    switch (name) {
      case "atomicAdd":
        return x.length == 2 ? heap.element(Op.ATOMIC_ADD, target, x[0], x[1]) : null;
      case "atomicMin": return heap.atomic(Op.ATOMIC_MIN, target, x);
      case "atomicMax": return heap.atomic(Op.ATOMIC_MAX, target, x);
      case "atomicAnd": return heap.atomic(Op.ATOMIC_AND, target, x);
      case "atomicOr": return heap.atomic(Op.ATOMIC_OR, target, x);
      case "atomicXor": return heap.atomic(Op.ATOMIC_XOR, target, x);
      case "atomicCmpXchg": return heap.atomic(Op.ATOMIC_COMPARE_EXCHANGE, target, x);
      default: return null;
    }
  }

  private Node atomicMethod(String name, Operand target, Node[] x) {
    switch (name) {
      case "get": return heap.atomic(Op.ATOMIC_OR, target, graph.integer(0));
      case "set":
      case "getAndSet": return heap.atomic(Op.ATOMIC_EXCHANGE, target, x);
      case "getAndAdd": return heap.atomic(Op.ATOMIC_ADD, target, x);
      case "getAndIncrement": return heap.atomic(Op.ATOMIC_ADD, target, graph.integer(1));
      case "getAndDecrement": return heap.atomic(Op.ATOMIC_ADD, target, graph.integer(-1));
      case "addAndGet": return addAndGet(target, x[0]);
      case "incrementAndGet": return addAndGet(target, graph.integer(1));
      case "decrementAndGet": return addAndGet(target, graph.integer(-1));
      case "compareAndSet":
        Node old = heap.atomic(Op.ATOMIC_COMPARE_EXCHANGE, target, x);
        return graph.asInteger(graph.apply(Op.EQUAL, old, x[0]));
      default: return null;
    }
  }

  private Node addAndGet(Operand target, Node amount) {
    return graph.apply(Op.ADD, heap.atomic(Op.ATOMIC_ADD, target, amount), amount);
  }

  /** A method that stands for a function that Kiln has. OpenCLMapping is protected. */
  private Node mapped(Method method, Node[] x) {
    for (Annotation annotation : method.getAnnotations()) {
      Class<?> type = annotation.annotationType();
      boolean isDelegate = type == Kernel.OpenCLDelegate.class;
      if (!isDelegate && !type.getName().equals(Kernel.class.getName() + "$OpenCLMapping"))
        continue;
      try {
        String name =
            isDelegate ? method.getName() : (String) type.getMethod("mapTo").invoke(annotation);
        Op op = FUNCTIONS.get(name.replaceFirst("^(native|half)_", ""));
        Class<?> result = method.getReturnType();
        boolean fits = op != null && op.arity() == method.getParameterCount()
            && (result == float.class || result == double.class)
            && Arrays.stream(method.getParameterTypes()).allMatch(result::equals);
        return fits ? graph.apply(op, x) : null;
      } catch (ReflectiveOperationException failure) {
        throw new IllegalStateException(failure);
      }
    }
    return null;
  }
}
