package com.aparapi.internal.translate;

import com.aparapi.Kernel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** The bytecode of a class, from the file that its loader offers, if that is what the JVM runs. */
public final class ClassFile {
  private final ClassNode node = new ClassNode();
  private final Map<Method, MethodNode> codes = new HashMap<>();
  private final Map<Method, MethodBody> bodies = new HashMap<>();

  ClassFile(Class<?> type) {
    Method[] methods =
        Arrays.stream(type.getDeclaredMethods())
            .filter(method -> (method.getModifiers() & (Modifier.ABSTRACT | Modifier.NATIVE)) == 0)
            .toArray(Method[] ::new);
    try {
      parse(contentOf(type));
      Map<String, MethodNode> filed = new HashMap<>();
      for (MethodNode method : node.methods) filed.put(method.name + method.desc, method);
      LoadedClass loaded = new LoadedClass(type, methods);
      for (Method method : methods) {
        MethodNode code = filed.get(Members.signatureOf(method));
        if (code == null || loaded.differs(method, code)) {
          throw new Refusal(type.getName() + ", whose class file differs in " + method.getName()
              + " from the class that the JVM has loaded,");
        }
        codes.put(method, code);
      }
    } catch (Refusal refusal) {
      throw refusal;
    } catch (IOException | RuntimeException failure) {
      throw new Refusal(
          type.getName() + ", whose bytecode cannot be read (" + failure.getMessage() + "),");
    }
  }

  /** Barriers are protected, so only a kernel's own classes can call them. */
  public static boolean mayUseBarriers(Class<?> kernelClass) {
    try {
      for (Class<?> type = kernelClass; type != Kernel.class; type = type.getSuperclass()) {
        if (new ClassFile(type).namesBarrier()) return true;
      }
      return false;
    } catch (Refusal | LinkageError unreadable) {
      return true;
    }
  }

  private boolean namesBarrier() {
    for (MethodNode method : codes.values()) {
      for (AbstractInsnNode instruction : method.instructions.toArray()) {
        if (instruction instanceof MethodInsnNode
            && ((MethodInsnNode) instruction).name.matches("(local|global|localGlobal)Barrier")) {
          return true;
        }
      }
    }
    return false;
  }

  MethodBody body(Method method) {
    if (!codes.containsKey(method)) {
      throw new Refusal("a call to " + Members.describe(method) + ", which has no bytecode,");
    }
    return bodies.computeIfAbsent(
        method, key -> new MethodBody(method, codes.get(method), node.sourceFile));
  }

  private static byte[] contentOf(Class<?> type) throws IOException {
    try (InputStream in = type.getResourceAsStream("/" + Type.getInternalName(type) + ".class")) {
      if (in == null && type.isSynthetic()) throw new Refusal("a call to a lambda");
      if (in == null) throw new IOException("its class loader does not offer the file");
      ByteArrayOutputStream content = new ByteArrayOutputStream();
      byte[] piece = new byte[1 << 14];
      for (int count; (count = in.read(piece)) >= 0;) {
        content.write(piece, 0, count);
        Limits.check(content.size(), Limits.CLASS_FILE_BYTES, "bytes in a class file");
      }
      return content.toByteArray();
    }
  }

  private void parse(byte[] content) throws IOException {
    try {
      // ASM refuses versions later than itself, although no instruction has been added since 7.
      content[6] = 0;
      content[7] = Opcodes.V1_8;
      ClassReader reader = new ClassReader(content);
      Layout.check(reader, ByteBuffer.wrap(content));
      reader.accept(node, ClassReader.SKIP_FRAMES);
    } catch (RuntimeException | StackOverflowError | OutOfMemoryError damage) {
      // ASM checks nothing: it follows a constant that refers to itself, and believes any count.
      throw new IOException("the file is damaged", damage);
    }
  }
}
