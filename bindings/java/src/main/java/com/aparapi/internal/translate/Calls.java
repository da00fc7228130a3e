package com.aparapi.internal.translate;

import com.aparapi.Kernel;
import com.aparapi.internal.translate.Operand.Literal;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.MethodInsnNode;

/** Finds the method that a call runs, and has that inlined unless it is an intrinsic. */
final class Calls {
  /** The platform's classes whose static methods are mostly plain arithmetic. */
  private static final List<Class<?>> PLAIN = Arrays.asList(Math.class, StrictMath.class,
      Boolean.class, Byte.class, Character.class, Short.class, Integer.class, Long.class,
      Float.class, Double.class, Arrays.class, Objects.class);

  private final Evaluator evaluator;
  private final Graph graph;
  private final Heap heap;
  private final Lessons lessons;
  private final Intrinsics intrinsics;

  Calls(Evaluator evaluator) {
    this.evaluator = evaluator;
    graph = evaluator.graph;
    heap = evaluator.heap;
    lessons = evaluator.lessons;
    intrinsics = new Intrinsics(graph, heap, evaluator.arithmetic);
  }

  void enter(Method entry) {
    try {
      call(entry, Collections.singletonList(heap.single(lessons.regions.kernel)), "");
    } catch (Graph.DeadEnd end) {
      // Every path throws, or goes on for ever.
    }
  }

  Operand invoke(MethodInsnNode call, List<? extends Operand> operands, String path) {
    if (call.name.equals("<init>")) return construct(call, operands);
    Class<?> owner = Members.load(call.owner, graph.place);
    boolean isSpecial = call.getOpcode() == Opcodes.INVOKESPECIAL;
    // Whichever ancestor a call of `super` names, the search starts at the nearest.
    if (isSpecial && !owner.isInterface() && owner != graph.place.owner())
      owner = graph.place.owner().getSuperclass();
    Method named = Members.method(owner, call.name + call.desc);
    boolean isStatic = call.getOpcode() == Opcodes.INVOKESTATIC;
    if (named == null || Members.isStatic(named) != isStatic)
      throw new Refusal("a call to " + owner.getName() + "." + call.name);
    if (isStatic) return call(named, operands, path);
    if (operands.get(0) instanceof Literal)
      throw new Refusal("a call to " + Members.describe(named));
    boolean isVirtual = !isSpecial && Members.isVirtual(named);
    return heap.dereference(operands.get(0), (region, ordinal) -> {
      List<Operand> arguments = new ArrayList<>(operands);
      arguments.set(0, new Reference(graph, region, ordinal));
      return call(isVirtual ? select(named, region) : named, arguments, path + ":" + region.id);
    });
  }

  private static Operand construct(MethodInsnNode call, List<? extends Operand> operands) {
    Literal exception = (Literal) operands.get(0);
    if (exception.isConstructed) throw new Refusal("an exception that is made in two ways");
    exception.isConstructed = true;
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
      return Members.override(receiver.type, named);
    Set<Method> methods = heap.classes(receiver)
                              .stream()
                              .map(type -> Members.override(type, named))
                              .collect(Collectors.toSet());
    if (methods.isEmpty()) throw graph.fail(NullPointerException.class, receiver + " is null");
    if (methods.size() == 1) return methods.iterator().next();
    throw new Refusal(
        "a call to " + Members.describe(named) + ", which differs among " + receiver + ",");
  }

  /** The arguments start with the receiver, if it has one. */
  private Operand call(Method method, List<? extends Operand> arguments, String path) {
    int skipped = Members.isStatic(method) ? 0 : 1;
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
      throw new Refusal("the @NoCL method " + Members.describe(method));
    }
    return inline(method, arguments, path);
  }

  private Operand inline(Method method, List<? extends Operand> arguments, String path) {
    if (graph.place != null && graph.place.isInside(method)) {
      throw new Refusal("recursion, in a call to " + Members.describe(method) + ",");
    }
    Class<?> owner = method.getDeclaringClass();
    boolean isLibrary = Members.isOfPlatform(owner);
    if (isLibrary ? !PLAIN.contains(owner) || !Members.isStatic(method) : owner == Kernel.class)
      throw new Refusal("a call to " + Members.describe(method));
    try {
      MethodBody body = lessons.files.computeIfAbsent(owner, ClassFile::new).body(method);
      return new Inliner(evaluator, body, path).run(arguments);
    } catch (Refusal inner) {
      // The inside of a library means nothing to its user.
      if (!isLibrary || inner.isOfLimit) throw inner;
      throw new Refusal("a call to " + Members.describe(method));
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
        Members.field(
            filler.getDeclaringClass(), filler.getName(), Type.getDescriptor(int[].class), true));
  }
}
