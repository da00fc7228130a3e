package kiln;

import static org.junit.Assert.assertTrue;

import com.aparapi.Kernel;
import com.aparapi.internal.translate.Snapshot;
import com.aparapi.internal.translate.Translation;
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.Test;

/** Each limit of docs/guides/java.md, from both sides. CMake gives this a small heap and stack. */
public class LimitsTest {
  private static final String END = "iload 1, ireturn";
  private static final String READ = "aload 0, getfield this in [I, iconst_0, iaload, ";

  /** In the code, # counts from 0 and @ is one more. */
  private static String times(int count, String code) {
    return IntStream.range(0, count)
        .mapToObj(at -> code.replace("#", "" + at).replace("@", "" + (at + 1)))
        .collect(Collectors.joining());
  }

  private static void assertLimit(String cause, IntFunction<Assembly> kernel, int fits, int past) {
    kernel.apply(fits).assertTranslated();
    kernel.apply(past).assertRefused(cause);
  }

  /** Each function calls the next so many times. */
  private static Assembly calls(int depth, int count) {
    Assembly kernel = new Assembly("iload 1, invokestatic this f0 (I)I, ireturn");
    for (int level = 0; level + 1 < depth; ++level) {
      kernel.function("f" + level, "(I)I",
          "iload 0, " + times(count, "invokestatic this f" + (level + 1) + " (I)I, ") + "ireturn");
    }
    return kernel.function("f" + (depth - 1), "(I)I", "iinc 0 3, iload 0, ireturn");
  }

  @Test
  public void inlinedSize() {
    assertLimit("with all calls inlined", depth -> calls(depth, 2), 13, 20);
    // The JVM would not finish this one.
    Kernel vast = new Loader(calls(60, 2).bytes()).get();
    Support.assertContains(
        "with all calls inlined", Support.warningsOf(() -> vast.execute(0)).get(0));
    IntFunction<Assembly> idle = count
        -> new Assembly(times(count, "invokestatic this idle ()V, ") + END)
               .function("idle", "()V", times(1000, "nop, ") + "return");
    assertLimit("over 100000 instructions", idle, 99, 100);
  }

  /** `run` calls `value`, which calls the first. */
  @Test
  public void callDepth() {
    assertLimit("over 64 nested calls", depth -> calls(depth, 1), 63, 64);
    calls(1000, 1).assertRefused("over 64 nested calls");
  }

  private static Assembly nestedBranches(int depth) {
    return new Assembly(times(depth, "iload 1, ifeq end#, ldc 9, iload 1, idiv, istore 1, ")
        + IntStream.range(0, depth)
              .mapToObj(at -> "end" + (depth - 1 - at) + ":, iinc 1 1, ")
              .collect(Collectors.joining())
        + END);
  }

  /** Each ends after one turn. */
  private static String nestedLoops(int depth, String inside) {
    return times(depth, "turn#:, iinc 1 1, ") + inside
        + IntStream.range(0, depth)
              .mapToObj(at -> "iload 1, iflt turn" + (depth - 1 - at) + ", ")
              .collect(Collectors.joining())
        + END;
  }

  @Test
  public void nesting() {
    String cause = "over 200 nested loops and branches";
    assertLimit(cause, LimitsTest::nestedBranches, 200, 201);
    nestedBranches(2500).assertRefused(cause);
    String exit = READ + "iload 1, if_icmpne on#, iconst_5, ireturn, on#:, ";
    assertLimit(cause, count -> new Assembly(times(count, exit) + END), 190, 4000);
    assertLimit(cause, depth -> new Assembly(nestedLoops(depth, "")), 200, 201);
    new Assembly(nestedLoops(4000, "")).assertRefused(cause);
    new Assembly(nestedLoops(150, "iload 1, dup, invokestatic this f (II)I, istore 1, "))
        .function("f", "(II)I", nestedLoops(150, ""))
        .assertRefused(cause);
  }

  private static String variables(int count) { return times(count - 1, "iload 1, istore @, "); }

  @Test
  public void variablesAndOperands() {
    assertLimit("over 1000 variables", count -> new Assembly(variables(count) + END), 1000, 1001);
    assertLimit("over 1000 operands",
        count
        -> new Assembly(times(count, "iload 1, ") + times(count - 1, "iadd, ") + "ireturn"),
        1000, 1001);
  }

  /** Few instructions can make a large graph. */
  @Test
  public void valuesAndJumps() {
    IntFunction<Assembly> merges = count
        -> new Assembly(variables(900) + times(count, "iload 1, ldc #, if_icmpeq end, ")
            + times(899, "iinc @ 1, ") + "end:, iconst_0, " + times(899, "iload @, iadd, ")
            + "ireturn");
    assertLimit("over 200000 values", merges, 20, 1000);
    IntFunction<Assembly> switches = count
        -> new Assembly(times(count, "iload 1, invokestatic this f (I)I, istore 1, ") + END)
               .function("f", "(I)I",
                   "iload 0, tableswitch a" + times(500, " a b")
                       + ", a:, iinc 0 5, b:, iload 0, ireturn");
    assertLimit("over 60000 jumps", switches, 2, 1000);
  }

  /** Each turn hands every array on to the next variable. */
  private static Assembly relay(int count) {
    return new Assembly("aload 0, getfield this in [I, "
        + IntStream.rangeClosed(2, count + 2)
              .mapToObj(at -> "dup, astore " + at + ", ")
              .collect(Collectors.joining())
        + "pop, turn:, "
        + IntStream.range(2, count + 2)
              .mapToObj(at -> "aload " + (at + 1) + ", astore " + at + ", ")
              .collect(Collectors.joining())
        + "aload 0, getfield this spare [I, astore " + (count + 2)
        + ", iinc 1 -1, iload 1, ifgt turn, aload 2, iconst_0, iaload, ireturn")
        .field("spare", "[I", "iconst_1, newarray int");
  }

  @Test
  public void rounds() {
    assertLimit("over 32 rounds", LimitsTest::relay, 31, 32);
  }

  @Test
  public void whatLoopsTeachApartIsLearntInOneRound() {
    Assembly kernel = new Assembly(times(80,
                                       "aload 0, getfield this a# [I, astore 2, "
                                           + "turn#:, aload 2, iconst_0, iaload, pop, "
                                           + "aload 0, getfield this in [I, astore 2, "
                                           + "iinc 1 1, iload 1, iflt turn#, ")
        + END);
    for (int at = 0; at < 80; ++at) kernel.field("a" + at, "[I", "iconst_1, newarray int");
    kernel.assertTranslated();
  }

  /** Its bytecode is inside every limit. A small heap may fill before the result is too long. */
  @Test
  public void aResultThatIsTooLong() {
    new Assembly(times(140, "iload 1, dup, invokestatic this f (II)I, istore 1, ") + END)
        .function("f", "(II)I", times(100, "turn#:, iinc 1 1, iload 1, iflt turn#, ") + END)
        .assertRefused("cannot translate");
  }

  @Test
  public void regions() {
    assertLimit("over 1000 paths to objects and uses of new",
        count -> new Assembly(times(count, "iconst_1, newarray int, pop, ") + END), 990, 1000);
  }

  private static long bytesToTranslate(Assembly assembly) {
    Snapshot snapshot = new Snapshot(new Loader(assembly.bytes()).get());
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getCurrentThreadAllocatedBytes();
    Translation.of(snapshot, "run");
    return threads.getCurrentThreadAllocatedBytes() - before;
  }

  /** Counting what is allocated needs no clock. */
  @Test
  public void longKernelsCostInProportion() {
    String[] pieces = {"iload 1, invokestatic this f (I)I, istore 1, ",
        "iload 1, ifeq skip#, " + READ + "istore 1, skip#:, ",
        "turn#:, iinc 1 1, iload 1, iflt turn#, "};
    for (String piece : pieces) {
      IntFunction<Assembly> kernel = count
          -> new Assembly(times(count, piece) + END)
                 .function("f", "(I)I", "iload 0, iload 0, imul, iconst_3, iadd, ireturn");
      long small = bytesToTranslate(kernel.apply(500));
      long large = bytesToTranslate(kernel.apply(2000));
      assertTrue(piece + small + " and " + large + " bytes", large < 5 * small);
      kernel.apply(2000).assertTranslated();
    }
  }
}
