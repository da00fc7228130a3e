package kiln;

import static org.junit.Assert.assertArrayEquals;

import com.aparapi.internal.translate.Snapshot;
import com.aparapi.internal.translate.Translation;
import org.junit.Test;

/** What a class, a field or a method is called changes none of a kernel's instructions. */
public class NamesTest {
  private static byte[] kernelWith(String name) {
    return new Assembly(name,
        "aload 0, getfield this " + name + " I, iload 1, invokestatic this " + name
            + " (II)I, ireturn")
        .field(name, "I", "ldc 40")
        .function(name, "(II)I", "iload 0, iload 1, isub, ireturn")
        .bytes();
  }

  private static long[] instructionsWith(String name) {
    return Translation.of(new Snapshot(new Loader(kernelWith(name)).get()), "run").words;
  }

  @Test
  public void anyNameGivesTheSameKernel() {
    for (String name : new String[] {"größe", "变量", "𝑥", "$", "a$$Lambda$1", "val$x", "register",
             "__global", "float4", "sqrt", "getGlobalId", "x".repeat(5000)}) {
      assertArrayEquals(name, instructionsWith("plain"), instructionsWith(name));
      Support.assertSameAsJvm(new Loader(kernelWith(name)), Assembly.ITEMS);
    }
  }
}
