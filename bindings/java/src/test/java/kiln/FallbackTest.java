package kiln;

import static kiln.Support.assertContains;
import static kiln.Support.counting;
import static kiln.Support.device;
import static kiln.Support.warningsOf;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.device.JavaDevice;
import com.aparapi.exception.CompileFailedException;
import com.aparapi.exception.QueryFailedException;
import com.aparapi.internal.kernel.KernelManager;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.junit.Test;

/** What no device can run goes to the pool, with one warning that says why. */
public class FallbackTest {
  abstract static class Counting extends Kernel {
    final int[] out = new int[7];
    /** Where the subclass starts. */
    final int line = new Throwable().getStackTrace()[2].getLineNumber();

    abstract int value(int id);

    @Override
    public void run() {
      out[getGlobalId()] = value(getGlobalId());
    }
  }

  static final class Link { Link next; }

  private static int last;

  /** The construct stands so many lines into the kernel's class. */
  private static void assertFallsBack(String construct, int lines, Counting kernel) {
    List<String> warnings = warningsOf(() -> kernel.execute(7).execute(7));
    assertEquals(warnings.toString(), 1, warnings.size());
    assertContains("Device failed for FallbackTest$", warnings.get(0));
    assertContains(construct, warnings.get(0));
    assertContains("value(FallbackTest.java:" + (kernel.line + lines) + ")", warnings.get(0));
    assertContains("Trying next device: Java Thread Pool", warnings.get(0));
    assertArrayEquals(counting(7), kernel.out);
    assertEquals(JavaDevice.THREAD_POOL, kernel.getTargetDevice());
    assertEquals(Arrays.asList(device()),
        KernelManager.instance().getPreferences(kernel).getFailedDevices());
    assertContains(construct,
        assertThrows(CompileFailedException.class, () -> kernel.compile(device())).getMessage());
    assertThrows(QueryFailedException.class, () -> kernel.getKernelLocalMemSizeInUse(device()));
  }

  @Test
  public void callsThatCannotBeInlined() {
    assertFallsBack("recursion", 1, new Counting() {
      int value(int id) { return id == 0 ? 0 : 1 + value(id - 1); }
    });
    assertFallsBack("java.lang.Math.random", 1, new Counting() {
      int value(int id) { return id + (int) Math.random(); }
    });
    assertFallsBack("java.lang.String.length", 1, new Counting() {
      int value(int id) { return id + "".length(); }
    });
    assertFallsBack("getKernelState", 1, new Counting() {
      int value(int id) { return getKernelState().getGlobalIds()[0]; }
    });
    IntUnaryOperator same = x -> x;
    assertFallsBack("lambda", 1, new Counting() {
      int value(int id) { return same.applyAsInt(id); }
    });
  }

  @Test
  public void objectsThatCannotBeMade() {
    assertFallsBack("new kiln.FallbackTest$Link", 1, new Counting() {
      int value(int id) { return new Link().next == null ? id : 0; }
    });
    assertFallsBack("length is not known", 1, new Counting() {
      int value(int id) { return new int[id].length; }
    });
    assertFallsBack("kept for its next turn", 3, new Counting() {
      int value(int id) {
        int[] old = new int[1];
        for (int i = 0; i < id; ++i) {
          int[] fresh = new int[1];
          fresh[0] += old[0] + 1;
          old = fresh;
        }
        return old[0];
      }
    });
  }

  @Test
  public void effectsThatADeviceLacks() {
    assertFallsBack("static field last", 2, new Counting() {
      int value(int id) {
        last = id;
        return id;
      }
    });
    assertFallsBack("the field held", 2, new Counting() {
      int value(int id) {
        held = id;
        return held;
      }

      int held;
    });
    assertFallsBack("synchronized", 2, new Counting() {
      int value(int id) {
        synchronized (out) { return id; }
      }
    });
    assertFallsBack("try", 3, new Counting() {
      int value(int id) {
        try {
          return out[-1];
        } catch (ArrayIndexOutOfBoundsException expected) {
          return id;
        }
      }
    });
  }

  @Test
  public void aLongChainOfObjects() {
    Link first = new Link();
    Link link = first;
    for (int i = 0; i < 100; ++i) link = link.next = new Link();
    assertFallsBack("linked objects", 2, new Counting() {
      int value(int id) {
        for (Link at = first; at != null; at = at.next) ++id;
        return id - 101;
      }
    });
  }

  @Test
  public void anObjectWrittenByTwoPathsSendsOnlyThatRunToThePool() {
    int[] row = new int[2];
    int[][] rows = {row, row};
    Kernel kernel = new Kernel() {
      @Override
      public void run() {
        ++rows[getGlobalId()][getGlobalId()];
      }
    };
    List<String> warnings = warningsOf(() -> kernel.execute(2).execute(2));
    assertEquals(1, warnings.size());
    assertContains("rows[], which holds the same object twice", warnings.get(0));
    assertArrayEquals(new int[] {2, 2}, row);
    rows[1] = new int[2];
    Support.onDevice(kernel, 2);
    assertEquals("[[3, 2], [0, 1]]", Arrays.deepToString(rows));
  }

  @Test
  public void groupsThatDoNotDivideTheRange() {
    Counting kernel = new Counting() {
      int value(int id) { return getGroupId() * getLocalSize() + getLocalId(); }
    };
    assertContains("do not divide the range global:7 local:3",
        warningsOf(() -> kernel.execute(Range.create(7, 3))).get(0));
    assertArrayEquals(counting(7), kernel.out);
    Counting plain = new Counting() {
      int value(int id) { return id; }
    };
    assertArrayEquals(counting(7), Support.onDevice(plain, Range.create(7, 3), 1).out);
  }

  @Test
  public void anAlternativeAlgorithmComesBeforeThePool() {
    StringBuilder calls = new StringBuilder();
    Kernel kernel = new Kernel() {
      @Override
      public void run() {
        calls.append("run");
      }

      @Override
      public boolean hasFallbackAlgorithm() {
        return true;
      }

      @Override
      public void executeFallbackAlgorithm(Range range, int pass) {
        calls.append(range.getGlobalSize(0)).append(pass);
      }
    };
    assertContains("Java Alternative Algorithm", warningsOf(() -> kernel.execute(5, 2)).get(0));
    assertEquals("5051", calls.toString());
  }
}
