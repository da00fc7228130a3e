package kiln;

import static kiln.Support.assertContains;
import static kiln.Support.assertThrowsAsJvm;
import static kiln.Support.counting;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.exception.AparapiKernelFailedException;
import org.junit.Test;

/** What the JVM would throw, a device throws too. */
public class ExceptionTest {
  static class Indexing extends Kernel {
    final int[] values = counting(8);
    final int index;

    Indexing(int index) { this.index = index; }

    @Override
    public void run() {
      values[getGlobalId() == 5 ? index : getGlobalId()] = -1;
    }
  }

  @Test
  public void anIndexOutOfRangeWritesNothing() {
    for (int index : new int[] {8, -1, Integer.MAX_VALUE, Integer.MIN_VALUE}) {
      assertEquals("Index " + index + " out of bounds for length 8",
          assertThrowsAsJvm(() -> new Indexing(index), 8).getMessage());
      Indexing kernel = new Indexing(index);
      assertThrows(AparapiKernelFailedException.class, () -> kernel.execute(8));
      assertArrayEquals(counting(8), kernel.values);
      assertEquals(-1, Support.onDevice(kernel, 5).values[4]);
    }
  }

  @Test
  public void anInnerIndexDoesNotReachTheNextRow() {
    assertThrowsAsJvm(() -> new Kernel() {
      final int[][] grid = new int[4][4];

      @Override
      public void run() {
        grid[0][getGlobalId()] = 1;
      }
    }, 5);
  }

  @Test
  public void anUnusedLoadAndAnEmptyArrayAreChecked() {
    assertThrowsAsJvm(() -> new Kernel() {
      final int[] none = {};

      @Override
      public void run() {
        int unused = none[0];
      }
    }, 1);
    assertThrowsAsJvm(() -> new Kernel() {
      @Override
      public void run() {
        (new int[0])[0] = 1;
      }
    }, 1);
  }

  @Test(timeout = 60_000)
  public void anItemStopsAtItsFault() {
    assertThrowsAsJvm(() -> new Kernel() {
      final int[] starts = {6, 27};

      @Override
      public void run() {
        int steps = 0;
        for (int x = starts[getGlobalId()]; x != 1; ++steps) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
        starts[getGlobalId()] = steps;
      }
    }, 3);
    assertThrowsAsJvm(() -> new Kernel() {
      final int[] values = new int[4];

      @Override
      public void run() {
        for (int i = 0;; ++i) values[i] = i;
      }
    }, 1);
  }

  @Test
  public void divisionByZeroHasItsCallers() {
    Throwable thrown = assertThrowsAsJvm(() -> new Kernel() {
      final long[] out = new long[8];

      long rest(long divisor) { return 100 % divisor; }

      @Override
      public void run() {
        out[getGlobalId()] = rest(getGlobalId() - 3);
      }
    }, 8);
    assertEquals("/ by zero", thrown.getMessage());
    assertEquals("run", thrown.getStackTrace()[1].getMethodName());
  }

  private static final class Own extends RuntimeException {
    Own(String message) { super(message); }
  }

  @Test
  public void throwKeepsItsClassAndMessage() {
    assertEquals("no sevens", assertThrowsAsJvm(() -> new Kernel() {
      @Override
      public void run() {
        if (getGlobalId() == 7 || getPassId() < 0) throw new Own("no sevens");
      }
    }, 8).getMessage());
  }

  @Test
  public void nullsAreNamed() {
    Kernel kernel = new Kernel() {
      int[] forgotten;

      @Override
      public void run() {
        forgotten[0] = 1;
      }
    };
    assertContains("forgotten",
        assertThrows(IllegalStateException.class, () -> kernel.execute(1)).getMessage());
    assertThrowsAsJvm(() -> new Kernel() {
      final int[][] rows = {{1}, null, {2}};

      @Override
      public void run() {
        ++rows[getGlobalId()][0];
      }
    }, 3);
  }

  @Test(timeout = 60_000)
  public void aFaultBeforeABarrierHangsNothing() {
    Kernel kernel = new Kernel() {
      @Local final int[] tile = new int[7];
      final int[] out = new int[16];

      @Override
      public void run() {
        tile[getLocalId()] = getPassId();
        localBarrier();
        out[getGlobalId()] = tile[0];
      }
    };
    Throwable failure =
        assertThrows(AparapiKernelFailedException.class, () -> kernel.execute(Range.create(16, 8)));
    assertContains("local id [7]", failure.getMessage());
    assertEquals("Index 7 out of bounds for length 7", failure.getCause().getMessage());
  }

  @Test
  public void aPrivateArrayMayNotOutgrowItsSpace() {
    Kernel kernel = new Kernel() {
      @PrivateMemorySpace(2) final int[] own = new int[3];

      @Override
      public void run() {
        own[0] = 1;
      }
    };
    assertContains("own has 3 elements",
        assertThrows(IllegalStateException.class, () -> kernel.execute(1)).getMessage());
  }
}
