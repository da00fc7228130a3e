package kiln;

import static kiln.Assembly.assertRefused;
import static kiln.Support.assertContains;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.exception.AparapiKernelFailedException;
import java.io.InputStream;
import java.io.PipedInputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.junit.Test;

/** Class files that javac does not write, or that are not what the JVM has loaded. */
public class BytecodeTest {
  private static final String NARROW = "aload 0, getfield this narrows [Lkiln/Assembly$Narrow;,"
      + "iload 1, aaload, ";

  private static byte[] adding(int amount) {
    return new Assembly("iload 1, ldc " + amount + ", iadd, ireturn").bytes();
  }

  /** Each is a string of bytes. */
  private static byte[] replace(byte[] file, String old, String replacement) {
    String text = new String(file, StandardCharsets.ISO_8859_1);
    assertContains(old, text);
    return text.replace(old, replacement).getBytes(StandardCharsets.ISO_8859_1);
  }

  @Test
  public void aClassThatWasCompiledAgainIsNotMistakenForTheLoadedOne() {
    assertRefused("class file differs in value", new Loader(adding(1), adding(2)));
    byte[] other = new Assembly("iload 1, ldc 1, isub, ireturn").bytes();
    assertRefused("class file differs in value", new Loader(adding(1), other));
  }

  @Test
  public void theSameCodeWithOtherNumbersForItsConstantsIsTranslated() {
    byte[] longer = new Assembly("iload 1, ldc 1, iadd, ireturn").field("x", "I", "ldc 5").bytes();
    Support.assertSameAsJvm(new Loader(adding(1), longer), Assembly.ITEMS);
  }

  @Test
  public void aFileThatCannotBeReadIsNamed() {
    assertRefused("does not offer the file", new Loader(adding(1), () -> null));
    assertRefused("Pipe not connected", new Loader(adding(1), PipedInputStream::new));
    byte[] whole = adding(1);
    for (int length = 0; length < whole.length; ++length)
      assertRefused("the file is damaged", new Loader(whole, Arrays.copyOf(whole, length)));
    InputStream endless = new InputStream() {
      @Override
      public int read() {
        return 0;
      }
    };
    assertRefused("bytes in a class file", new Loader(whole, () -> endless));
  }

  @Test
  public void aVersionOfTheFutureIsRead() {
    byte[] future = adding(1);
    Arrays.fill(future, 4, 8, (byte) 0xFF);
    Support.assertSameAsJvm(new Loader(adding(1), future), Assembly.ITEMS);
  }

  @Test
  public void aFilesCountsOfVariablesAndOperandsAreNotBelieved() {
    byte[] none = replace(adding(1), "\0\2\0\2\0\0\0\5", "\0\0\0\0\0\0\0\5");
    Support.assertSameAsJvm(new Loader(adding(1), none), Assembly.ITEMS);
  }

  @Test
  public void aHandlerIsNotLostWithItsCount() {
    byte[] file = new Assembly("catch from to handler, from:, ldc 9, iload 1, idiv, to:, ireturn,"
        + "handler:, iconst_5, ireturn")
                      .bytes();
    assertRefused("try with catch", new Loader(file));
    assertRefused("damaged", new Loader(file, replace(file, "\u00ac\0\1", "\u00ac\0\0")));
  }

  @Test
  public void thePoolKeepsBarriersThatTheFileLacks() {
    byte[] waiting = new Assembly("aload 0, getfield this in [I, iload 1, iload 1, iastore,"
        + "aload 0, invokevirtual this localBarrier ()V,"
        + "aload 0, getfield this in [I, ldc 7, iload 1, isub, iaload, ireturn")
                         .bytes();
    Assembly.Parent kernel = (Assembly.Parent) new Loader(waiting, adding(1)).get();
    assertContains("differs", Support.warningsOf(() -> kernel.execute(Range.create(8, 8))).get(0));
    assertArrayEquals(new int[] {7, 6, 5, 4, 3, 2, 1, 0}, kernel.out);
  }

  /** Its file names no barrier. */
  @Test
  public void aBarrierThatThePoolCannotForeseeIsAnError() {
    Kernel kernel = new Kernel() {
      @Override
      public void run() {
        getKernelState().awaitOnLocalBarrier();
      }
    };
    kernel.setExecutionMode(Kernel.EXECUTION_MODE.JTP);
    assertContains("barrier",
        assertThrows(AparapiKernelFailedException.class, () -> kernel.execute(Range.create(8, 8)))
            .getMessage());
  }

  @Test
  public void aLoopWithTwoWaysInAndASubroutineAreNamed() {
    new Assembly("iload 1, ifeq b, a:, iinc 1 3, b:, iinc 1 1, iload 1, ldc 20, if_icmplt a,"
        + "iload 1, ireturn")
        .assertRefused("a loop with two ways in");
    new Assembly("jsr a, iload 1, ireturn, a:, astore 2, iinc 1 1, ret 2")
        .assertRefused("a subroutine");
  }

  @Test
  public void aLoopMayKeepItsValuesOnTheStack() {
    new Assembly("lconst_1, iconst_0, iload 1, turn:, dup_x1, iadd, dup2_x2, pop2, iconst_3, lshl,"
        + "dup2_x2, pop2, iinc 1 -1, iload 1, ifgt turn, iadd, i2l, ladd, l2i, ireturn")
        .assertTranslated();
  }

  @Test
  public void anIntIsCutToFitANarrowResultFieldOrElement() {
    String wide = "iload 1, ldc 123457, imul, ";
    for (String type : new String[] {"Z", "B", "C", "S"}) {
      new Assembly(wide + "invokestatic this same (I)" + type + ", ldc 999998,"
          + "invokestatic this same (I)" + type + ", iadd, ireturn")
          .function("same", "(I)" + type, "iload 0, ireturn")
          .assertTranslated();
    }
    for (String field : new String[] {"Narrow small B", "Narrow flag Z"}) {
      new Assembly(NARROW + "dup, " + wide + "putfield kiln/Assembly$" + field
          + ", getfield kiln/Assembly$" + field + ", ireturn")
          .assertTranslated();
    }
    new Assembly(
        "aload 0, getfield this flags [Z, iload 1, dup2, " + wide + "bastore, baload, ireturn")
        .assertTranslated();
  }

  @Test
  public void fieldsOfOneNameDifferByType() {
    new Assembly("aload 0, getfield this x I, aload 0, getfield this x S, isub, ireturn")
        .field("x", "I", "ldc 70")
        .field("x", "S", "ldc 3")
        .assertTranslated();
  }

  @Test
  public void superMeansTheNearestAncestor() {
    new Assembly("aload 0, invokespecial kiln/Assembly$Grandparent age ()I, ireturn")
        .assertTranslated();
  }

  @Test
  public void whatTheJvmCannotLinkIsLeftToIt() {
    new Assembly("invokestatic this age ()I, ireturn").assertRefused("a call to Assembled.age");
    new Assembly("getstatic this in [I, arraylength, ireturn").assertRefused("missing field");
    new Assembly("aload 0, getfield this in I, ireturn").assertRefused("missing field");
    new Assembly("invokestatic Gone f ()I, ireturn").assertRefused("missing class Gone");
    new Assembly(NARROW + "iload 1, putfield kiln/Assembly$Narrow fixed I, iconst_0, ireturn")
        .assertRefused("an assignment to the field");
    new Assembly("aload 0, invokeinterface java/util/function/IntSupplier getAsInt ()I, ireturn")
        .assertRefused("getAsInt on a Assembled");
    new Assembly("aload 0, monitorexit, iconst_0, ireturn").assertRefused("synchronized");
  }

  @Test
  public void anUnusedMethodMayNameAMissingClass() {
    Loader loader =
        new Loader(new Assembly("iload 1, ireturn").function("f", "(LGone;)V", "return").bytes());
    Assembly.Parent kernel = (Assembly.Parent) loader.get();
    assertContains("Gone", Support.warningsOf(() -> kernel.execute(Assembly.ITEMS)).get(0));
    assertArrayEquals(Support.counting(Assembly.ITEMS), kernel.out);
  }

  @Test
  public void anExceptionThatIsConstructedOnTwoPathsKeepsItsMessage() {
    String construct = ", invokespecial java/lang/Error <init> (Ljava/lang/String;)V, ";
    for (String jump : new String[] {"ifeq", "ifne"}) {
      Assembly two = new Assembly("new java/lang/Error, dup, iload 1, " + jump + " b, ldc ifne"
          + construct + "goto end, b:, ldc ifeq" + construct + "end:, athrow");
      Kernel kernel = new Loader(two.bytes()).get();
      Support.warningsOf(() -> {
        Throwable thrown =
            assertThrows(AparapiKernelFailedException.class, () -> kernel.execute(1));
        assertEquals(jump, thrown.getCause().getMessage());
      });
    }
  }

  /** Variable 2 is 0, which shows only once the loop has been simplified. */
  private static final String LATE_ZERO =
      "iconst_0, istore 2, first:, iload 2, istore 2, iinc 1 -3, iload 1, ifgt first, ";

  @Test(timeout = 60_000)
  public void aLoopThatProvesUnreachableIsDropped() {
    new Assembly(LATE_ZERO + "iload 2, ifeq end, turn:, iload 1, iload 2, iadd, dup, istore 1,"
        + "ifgt turn, end:, iload 1, ireturn")
        .assertTranslated();
  }

  @Test
  public void aNewArrayThatProvesUnreachableIsDropped() {
    String read = "dup, iconst_0, iaload, pop, ";
    new Assembly(LATE_ZERO + "iload 2, ifeq old, iconst_1, newarray int, goto end,"
        + "old:, iload 1, ifeq other, aload 0, getfield this in [I, " + read + "goto end,"
        + "other:, aload 0, getfield this spare [I, " + read + "end:, iconst_0, iaload, ireturn")
        .field("spare", "[I", "iconst_1, newarray int")
        .assertTranslated();
  }
}
