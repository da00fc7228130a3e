package com.aparapi.internal.translate;

import com.aparapi.Kernel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Finds classes, fields and methods as the JVM does, and reads their bytecode. */
public final class Methods {
  /** The platform's classes whose static methods are mostly plain arithmetic. */
  private static final List<Class<?>> PLAIN = Arrays.asList(Math.class, StrictMath.class,
      Boolean.class, Byte.class, Character.class, Short.class, Integer.class, Long.class,
      Float.class, Double.class, Arrays.class, Objects.class);

  private static final ClassValue<ClassNode> BYTECODE = new ClassValue<ClassNode>() {
    @Override
    protected ClassNode computeValue(Class<?> type) {
      return read(type);
    }
  };

  private Methods() {}

  /** The method that `execute` names. */
  public static Method entry(Class<?> kernelClass, String name) {
    Method method = find(kernelClass, name, "()V");
    if (method == null || Modifier.isStatic(method.getModifiers())) {
      throw new IllegalArgumentException("the entry point is \"" + name + "\", but "
          + kernelClass.getName() + " has no such void method without parameters");
    }
    return method;
  }

  /** Barriers are protected, so only a kernel's own classes can call them. */
  public static boolean mayUseBarriers(Class<?> kernelClass) {
    try {
      for (Class<?> type = kernelClass; type != Kernel.class; type = type.getSuperclass()) {
        for (MethodNode method : BYTECODE.get(type).methods) {
          for (AbstractInsnNode instruction : method.instructions.toArray()) {
            if (instruction instanceof MethodInsnNode
                && ((MethodInsnNode) instruction)
                       .name.matches("(local|global|localGlobal)Barrier")) {
              return true;
            }
          }
        }
      }
      return false;
    } catch (Refusal unreadable) {
      return true;
    }
  }

  static boolean isOfPlatform(Class<?> type) {
    return type.getName().matches("(java|javax|jdk|sun)\\..*");
  }

  /** Whether it is one of the classes from which Kernel has its built-ins. */
  static boolean isBuiltIn(Class<?> type) {
    return type != Object.class && type != Cloneable.class
        && type.isAssignableFrom(Kernel.class.getSuperclass());
  }

  static boolean mayInline(Method method) {
    Class<?> owner = method.getDeclaringClass();
    if (!isOfPlatform(owner)) return owner != Kernel.class;
    return PLAIN.contains(owner) && Modifier.isStatic(method.getModifiers());
  }

  static Class<?> load(String internalName, Class<?> user) {
    try {
      return Class.forName(internalName.replace('/', '.'), false, user.getClassLoader());
    } catch (ClassNotFoundException missing) {
      throw new Refusal("the use of the missing class " + missing.getMessage());
    }
  }

  static Field field(Class<?> owner, String name) {
    Field field = findField(owner, name);
    if (field == null) throw new Refusal("the missing field " + owner.getName() + "." + name);
    try {
      field.setAccessible(true);
    } catch (RuntimeException closed) {
      throw new Refusal(
          "the field " + owner.getName() + "." + name + ", whose package is not open,");
    }
    return field;
  }

  private static Field findField(Class<?> owner, String name) {
    if (owner == null) return null;
    Stream<Field> inherited =
        Stream.concat(Arrays.stream(owner.getInterfaces()), Stream.of(owner.getSuperclass()))
            .map(parent -> findField(parent, name));
    return Stream.concat(Arrays.stream(owner.getDeclaredFields()), inherited)
        .filter(field -> field != null && field.getName().equals(name))
        .findFirst()
        .orElse(null);
  }

  /** The method that a call names, before any override. Null if there is none. */
  static Method find(Class<?> owner, String name, String descriptor) {
    for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
      Method method = among(type.getDeclaredMethods(), name, descriptor);
      if (method != null) return method;
    }
    return among(owner.getMethods(), name, descriptor);
  }

  static boolean isVirtual(Method method) {
    return (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) == 0;
  }

  /** What a call of a virtual method runs on an object of this class. */
  static Method override(Class<?> receiver, Method named) {
    String descriptor = Type.getMethodDescriptor(named);
    Method inherited = receiver.getSuperclass() != null
            && named.getDeclaringClass().isAssignableFrom(receiver.getSuperclass())
        ? override(receiver.getSuperclass(), named)
        : named;
    if (inherited.getDeclaringClass().isInterface()) {
      Method chosen = among(receiver.getMethods(), named.getName(), descriptor);
      return chosen != null ? chosen : inherited;
    }
    Method own = among(receiver.getDeclaredMethods(), named.getName(), descriptor);
    boolean isVisible = (inherited.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
        || inherited.getDeclaringClass().getPackage() == receiver.getPackage();
    return own != null && isVisible ? own : inherited;
  }

  private static Method among(Method[] methods, String name, String descriptor) {
    Method found = null;
    for (Method method : methods) {
      if (method.getName().equals(name) && Type.getMethodDescriptor(method).equals(descriptor)
          && (found == null || Modifier.isAbstract(found.getModifiers()))) {
        found = method;
      }
    }
    return found;
  }

  static MethodBody body(Method method) {
    ClassNode owner = BYTECODE.get(method.getDeclaringClass());
    String descriptor = Type.getMethodDescriptor(method);
    for (MethodNode node : owner.methods) {
      if (node.name.equals(method.getName()) && node.desc.equals(descriptor)
          && node.instructions.size() > 0) {
        return new MethodBody(method, node, owner.sourceFile);
      }
    }
    throw new Refusal("a call to " + describe(method) + ", which has no bytecode,");
  }

  static String describe(Method method) {
    return method.getDeclaringClass().getName() + "." + method.getName();
  }

  private static ClassNode read(Class<?> type) {
    if (type.getName().contains("$$Lambda")) throw new Refusal("a call to a lambda");
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    try (InputStream in = type.getResourceAsStream("/" + Type.getInternalName(type) + ".class")) {
      if (in == null) throw new IOException("its class loader does not offer the file");
      byte[] piece = new byte[1 << 14];
      for (int count; (count = in.read(piece)) >= 0;) content.write(piece, 0, count);
      byte[] bytes = content.toByteArray();
      // ASM refuses versions later than itself, although no instruction has been added since 7.
      bytes[6] = 0;
      bytes[7] = Opcodes.V1_8;
      ClassNode node = new ClassNode();
      new ClassReader(bytes).accept(node, ClassReader.SKIP_FRAMES);
      return node;
    } catch (IOException | RuntimeException failure) {
      throw new Refusal(type.getName() + ", whose bytecode cannot be read (" + failure + "),");
    }
  }
}
