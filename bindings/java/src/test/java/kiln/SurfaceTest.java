package kiln;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertTrue;

import com.aparapi.Config;
import com.aparapi.Kernel;
import com.aparapi.annotation.Experimental;
import com.aparapi.exception.AparapiBrokenBarrierException;
import com.aparapi.exception.AparapiJNIException;
import com.aparapi.exception.AparapiKernelFailedException;
import com.aparapi.exception.CompileFailedException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;
import java.util.spi.ToolProvider;
import org.junit.Test;

/** The rarely used parts of Aparapi's API. */
public class SurfaceTest {
  /** The file names each type, and then members of it as javap prints them, without packages. */
  @Test
  public void theJarHasTheListedSignatures() throws Exception {
    List<String> missing = new ArrayList<>();
    String members = "";
    int count = 0;
    for (String line : Files.readAllLines(Paths.get(
             System.getProperty("kiln.source"), "bindings/java/src/test/signatures.txt"))) {
      if (line.startsWith(" ")) {
        ++count;
        if (!members.contains(line + ";") && !members.contains(line + " = ")) missing.add(line);
        continue;
      }
      StringWriter text = new StringWriter();
      PrintWriter out = new PrintWriter(text, true);
      assertEquals(line, 0,
          ToolProvider.findFirst("javap").get().run(
              out, out, "-protected", "-constants", "-cp", Support.jar().getPath(), line));
      members = text.toString().replaceAll("\\b([a-z]+\\.)+(?=[A-Z])|synchronized ", "");
    }
    assertTrue(count > 0);
    assertEquals(List.of(), missing);
  }

  @Experimental
  abstract static class Trial extends Kernel implements IntUnaryOperator {
    static int shared;
    final int[] ints = {1, 2};
    final byte[] bytes = {1};
    final AtomicLong wide = new AtomicLong();
    final Cell cell = new Cell();

    @Override
    public int applyAsInt(int x) {
      return x;
    }
    int[] same(int[] array) { return array; }
  }

  static final class Cell { int value; }

  private static void assertSays(boolean flag, Trial kernel) {
    try {
      kernel.compile(null);
      assertTrue("it was translated", flag);
    } catch (CompileFailedException refusal) {
      assertTrue(refusal.getMessage(), !flag);
    }
  }

  @Test
  public void theFlagsSayWhatIsTranslated() {
    assertSays(Config.enableAtomic32, new Trial() {
      public void run() { atomicAdd(ints, 0, 1); }
    });
    assertSays(Config.enableAtomic64, new Trial() {
      public void run() { wide.incrementAndGet(); }
    });
    assertSays(Config.enableByteWrites && Config.enableDoubles, new Trial() {
      public void run() { bytes[0] = (byte) Math.sqrt(ints[0]); }
    });
    assertSays(Config.enablePUTFIELD && Config.enableGETSTATIC, new Trial() {
      public void run() { cell.value = shared; }
    });
    assertSays(Config.enablePUTSTATIC, new Trial() {
      public void run() { shared = 1; }
    });
    assertSays(Config.enableARETURN && Config.enableMETHODARRAYPASSING && Config.enableARRAY
            && Config.enableARRAYLENGTH,
        new Trial() {
          public void run() { ints[0] = same(new int[2]).length; }
        });
    assertSays(Config.enableINVOKEINTERFACE, new Trial() {
      public void run() { ints[0] = ((IntUnaryOperator) this).applyAsInt(1); }
    });
    assertSays(Config.enableMONITOR, new Trial() {
      public void run() {
        synchronized (ints) { ++ints[0]; }
      }
    });
    assertSays(Config.enableNEW, new Trial() {
      public void run() { ints[0] = new Cell().value; }
    });
    assertSays(Config.enableSWITCH && Config.enableATHROW, new Trial() {
      public void run() {
        switch (ints[0]) {
          case 1: throw new ArithmeticException();
          default:
        }
      }
    });
  }

  @Test
  public void aDelegateIsTheFunctionOfItsNameOnADevice() {
    float[] result = {1};
    Support.onDevice(new Kernel() {
      @OpenCLDelegate
      float erf(float x) {
        return 0;
      }

      @Override
      public void run() {
        result[0] = erf(result[0]);
      }
    }, 1);
    assertEquals(0.8427008f, result[0], 1e-6f);
  }

  @Test
  public void anExceptionMayHaveNoStackTrace() {
    Throwable cause = new Error();
    for (boolean hasTrace : new boolean[] {false, true}) {
      for (Throwable thrown : List.of(new AparapiJNIException("why", cause, true, hasTrace),
               new AparapiBrokenBarrierException("why", cause, true, hasTrace),
               new AparapiKernelFailedException("why", cause, true, hasTrace))) {
        assertEquals("why", thrown.getMessage());
        assertSame(cause, thrown.getCause());
        assertEquals(hasTrace, thrown.fillInStackTrace().getStackTrace().length > 0);
      }
    }
  }
}
