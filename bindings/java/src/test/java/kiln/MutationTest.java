package kiln;

import static kiln.GeneratedTest.COUNT;
import static kiln.GeneratedTest.FIRST;
import static org.junit.Assert.assertTrue;

import com.aparapi.Range;
import com.aparapi.internal.asm.ClassReader;
import com.aparapi.internal.asm.ClassWriter;
import com.aparapi.internal.asm.Opcodes;
import com.aparapi.internal.asm.tree.AbstractInsnNode;
import com.aparapi.internal.asm.tree.ClassNode;
import com.aparapi.internal.asm.tree.InsnNode;
import com.aparapi.internal.asm.tree.MethodInsnNode;
import com.aparapi.internal.asm.tree.MethodNode;
import java.io.InputStream;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import org.junit.BeforeClass;
import org.junit.ClassRule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/**
 * Mutants of generated kernels give the JVM's results, on a device or with a cause for leaving it.
 * Their passes stand in for work items, which would race. The settings are GeneratedTest's.
 */
public class MutationTest {
  private static final int PASSES = 24;
  private static final int[] VERSIONS = {Opcodes.V1_1, Opcodes.V1_4, Opcodes.V1_5, Opcodes.V1_6,
      Opcodes.V1_8, Opcodes.V1_8 - 8 + Runtime.version().feature()};

  @ClassRule public static final TemporaryFolder FOLDER = new TemporaryFolder();
  private static final List<byte[]> ORIGINALS = new ArrayList<>();
  private static int fuel;

  private static final class Exhausted extends Error {}

  @BeforeClass
  public static void compileOriginals() throws Exception {
    int count = 1 + COUNT / 10;
    try (URLClassLoader loader = GeneratedTest.load(FOLDER.getRoot(), count)) {
      for (int seed = FIRST; seed < FIRST + count; ++seed) {
        try (InputStream in = loader.getResourceAsStream(Generator.nameOf(seed) + ".class")) {
          byte[] file = in.readAllBytes();
          file[7] = Opcodes.V1_8; // The compiler may be newer than ASM.
          ClassNode node = read(file);
          for (MethodNode method : node.methods) {
            for (AbstractInsnNode instruction : method.instructions.toArray()) {
              if (!(instruction instanceof MethodInsnNode)) continue;
              MethodInsnNode call = (MethodInsnNode) instruction;
              call.name = call.name.replace("getGlobalId", "getPassId");
            }
          }
          ORIGINALS.add(write(node, Opcodes.V1_8));
        }
      }
    }
  }

  private static ClassNode read(byte[] file) {
    ClassNode node = new ClassNode();
    new ClassReader(file).accept(node, ClassReader.SKIP_FRAMES);
    return node;
  }

  private static byte[] write(ClassNode node, int version) {
    node.version = version;
    ClassWriter writer = new ClassWriter(
        (version & 0xFFFF) > Opcodes.V1_6 ? ClassWriter.COMPUTE_FRAMES : ClassWriter.COMPUTE_MAXS) {
      @Override
      protected String getCommonSuperClass(String a, String b) {
        return "java/lang/Object";
      }
    };
    node.accept(writer);
    return writer.toByteArray();
  }

  /** The maker gives null for a mutant that is of no use. */
  private static void compare(int count, BiFunction<Random, byte[], Loader> maker) {
    int translated = 0;
    for (int number = 0; number < count; ++number) {
      Random random = new Random((FIRST + number) * 0x9E3779B97F4A7C15L);
      Loader loader = null;
      while (loader == null) loader = maker.apply(random, ORIGINALS.get(number % ORIGINALS.size()));
      try {
        if (Support.assertSameAsJvmAnywhere(loader, Range.create(1), PASSES).isEmpty())
          ++translated;
      } catch (RuntimeException | Error failure) {
        throw new AssertionError("mutant " + number + ": " + failure, failure);
      }
    }
    assertTrue("only " + translated + " were translated", translated >= count / 20);
  }

  @Test
  public void filesThatDifferFromTheLoadedClass() {
    compare(5 * COUNT, (random, original) -> new Loader(original, damage(random, original)));
  }

  private static byte[] damage(Random random, byte[] original) {
    byte[] file = original.clone();
    int at = random.nextInt(file.length - 4);
    switch (random.nextInt(8)) {
      case 0: return Arrays.copyOf(file, at);
      case 1: System.arraycopy(original, at + 1, file, at, file.length - at - 1); break;
      case 2: Arrays.fill(file, at, at + 4, (byte) (random.nextBoolean() ? 0x7F : 0xFF)); break;
      case 3: file[at] = 0; break;
      case 4: file[at] = (byte) random.nextInt(); break;
      case 5: ++file[at]; break;
      default: file[at] ^= (byte) (1 << random.nextInt(8));
    }
    return file;
  }

  @Test
  public void classesThatTheJvmVerifies() {
    compare(COUNT, (random, original) -> {
      ClassNode node = read(original);
      // The first is the constructor, and the last is `run`.
      int last = node.methods.size() - 1;
      Mutator mutator = new Mutator(
          random, node.methods.get(random.nextBoolean() ? last : 1 + random.nextInt(last)));
      for (int count = 1 + random.nextInt(5); count > 0; --count) {
        if (!mutator.mutate()) return null;
      }
      byte[] file = write(node, Opcodes.V1_5);
      try {
        if (!ends(file)) return null;
        Loader loader = new Loader(write(node, VERSIONS[random.nextInt(VERSIONS.length)]));
        loader.get();
        return loader;
      } catch (VerifyError invalid) {
        return null;
      }
    });
  }

  /** Runs a copy in which jumps and new arrays burn fuel. */
  private static boolean ends(byte[] file) {
    ClassNode node = read(file);
    for (MethodNode method : node.methods) {
      for (AbstractInsnNode instruction : method.instructions.toArray()) {
        boolean allocates = instruction.getOpcode() == Opcodes.NEWARRAY;
        if (!allocates && instruction.getType() != AbstractInsnNode.JUMP_INSN) continue;
        method.instructions.insertBefore(
            instruction, new InsnNode(allocates ? Opcodes.DUP : Opcodes.ICONST_1));
        method.instructions.insertBefore(instruction,
            new MethodInsnNode(Opcodes.INVOKESTATIC, "kiln/MutationTest", "burn", "(I)V"));
      }
    }
    fuel = 100_000;
    try {
      Support.byHand(new Loader(write(node, Opcodes.V1_5)).get(), Range.create(1), PASSES);
      return true;
    } catch (RuntimeException thrown) {
      return true;
    } catch (Exhausted endless) {
      return false;
    }
  }

  public static void burn(int amount) {
    if ((fuel -= Math.max(amount, 0)) < 0) throw new Exhausted();
  }
}
