package kiln;

import static kiln.Support.assertContains;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.aparapi.Kernel;
import com.aparapi.Kernel.EXECUTION_MODE;
import com.aparapi.Range;
import com.aparapi.exception.AparapiKernelFailedException;
import com.aparapi.internal.kernel.IKernelBarrier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.Timeout;

/** Kernels on the JVM's own threads. */
public class PoolTest {
  @Rule public final Timeout timeout = Timeout.seconds(120);

  static class Listing extends Kernel {
    final Set<List<Integer>> seen = ConcurrentHashMap.newKeySet();

    Listing(EXECUTION_MODE mode) { setExecutionMode(mode); }

    @Override
    public void run() {
      for (int dim = 0; dim < 3; ++dim) {
        assertTrue(getGlobalId(dim) < getGlobalSize(dim) && getGroupId(dim) < getNumGroups(dim));
        assertEquals(getGlobalId(dim), getGroupId(dim) * getLocalSize(dim) + getLocalId(dim));
      }
      assertTrue(
          seen.add(Arrays.asList(getGlobalId(0), getGlobalId(1), getGlobalId(2), getPassId())));
    }
  }

  @Test
  public void everyItemRunsOnceWhateverTheRange() {
    for (Range range : new Range[] {Range.create(0), Range.create(1), Range.create(5),
             Range.create(1009), Range.create(10, 4), Range.create(3, 64), Range.create2D(7, 3),
             Range.create2D(5, 5, 2, 3), Range.create3D(2, 2, 2), Range.create3D(3, 0, 2)}) {
      List<Listing> kernels = new ArrayList<>(
          Arrays.asList(new Listing(EXECUTION_MODE.JTP), new Listing(EXECUTION_MODE.JTP) {
            @Override
            public void run() {
              globalBarrier();
              super.run();
            }
          }));
      if (range.isLocalIsDerived()) kernels.add(new Listing(EXECUTION_MODE.SEQ));
      for (Listing kernel : kernels) {
        kernel.execute(range, 2);
        assertEquals(range.toString(),
            2 * range.getGlobalSize(0) * range.getGlobalSize(1) * range.getGlobalSize(2),
            kernel.seen.size());
      }
    }
  }

  @Test
  public void sequentialKeepsOrderAndRefusesGroups() {
    StringBuilder order = new StringBuilder();
    Kernel kernel = new Listing(EXECUTION_MODE.SEQ) {
      @Override
      public void run() {
        order.append(getGlobalId(1)).append(getGlobalId(0)).append(' ');
      }
    };
    kernel.execute(Range.create2D(3, 2));
    assertEquals("00 01 02 10 11 12 ", order.toString());
    assertThrows(IllegalStateException.class, () -> kernel.execute(Range.create(4, 2)));
  }

  @Test
  public void anItemThatLeavesEarlyHoldsUpNoBarrier() {
    int[] values = Support.counting(12);
    new Listing(EXECUTION_MODE.JTP) {
      @Override
      public void run() {
        if (getLocalId() >= 2) return;
        int other = values[getGlobalId() ^ 1];
        localBarrier();
        values[getGlobalId()] = other;
      }
    }.execute(Range.create(12, 4));
    assertArrayEquals(new int[] {1, 0, 2, 3, 5, 4, 6, 7, 9, 8, 10, 11}, values);
  }

  @Test
  public void anExceptionReachesTheCallerPastThoseAtABarrier() {
    Error thrown = new Error("mine");
    Kernel kernel = new Listing(EXECUTION_MODE.JTP) {
      @Override
      public void run() {
        if (getGlobalId() == 11 && getPassId() == 1) throw thrown;
        localBarrier();
      }
    };
    Throwable failure = assertThrows(
        AparapiKernelFailedException.class, () -> kernel.execute(Range.create(32, 8), 3));
    assertSame(thrown, failure.getCause());
    assertContains("pass 1, group [1], global id [11], local id [3]", failure.getMessage());
    assertFalse(kernel.isExecuting());
    kernel.execute(Range.create(32, 8));
  }

  @Test
  public void anItemMayGiveUpItsBarrierOrCancelTheGroups() {
    for (boolean cancels : new boolean[] {false, true}) {
      CountDownLatch past = new CountDownLatch(1);
      Listing kernel = new Listing(EXECUTION_MODE.JTP) {
        @Override
        public void run() {
          if (getLocalId() == 0 && cancels) getKernelState().getLocalBarrier().cancelBarrier();
          if (getLocalId() == 0 && !cancels) getKernelState().disableLocalBarrier();
          // A barrier that still held would never open.
          while (getLocalId() == (cancels ? 0 : 1) && past.getCount() > 0) Thread.yield();
          localBarrier();
          past.countDown();
          super.run();
        }
      };
      kernel.execute(Range.create(2, 2));
      assertEquals(2, kernel.seen.size());
    }
  }

  @Test
  public void aProgramMaySetTheIdsAndTheBarrierItself() {
    List<Object> seen = new ArrayList<>();
    Kernel kernel = new Kernel() {
      @Override
      public void run() {
        localBarrier();
        seen.addAll(
            List.of(getGlobalId(1), getLocalId(0), getLocalId(1), getGroupId(0), getGroupId(2)));
      }
    };
    Kernel.KernelState state = kernel.getKernelState();
    assertArrayEquals(new int[3], state.getLocalIds());
    state.setRange(Range.create2D(8, 8, 4, 4));
    state.setGlobalIds(new int[] {5, 6});
    assertEquals(
        "pass 0, group [1, 1, 0], global id [5, 6, 0], local id [1, 2, 0]", state.describe());
    state.setLocalId(0, 3);
    state.setGroupId(2, 9);
    state.setLocalBarrier(new IKernelBarrier() {
      public boolean block() { return seen.add("wait"); }
      public boolean isReleasable() { return false; }
      public void cancelBarrier() {}
      public void breakBarrier(Throwable cause) {}
    });
    kernel.run();
    state.setLocalIds(new int[] {7, 8, 9});
    state.setGroupIds(new int[] {4});
    state.disableLocalBarrier();
    kernel.run();
    assertEquals("[wait, 6, 3, 2, 1, 9, 6, 7, 8, 4, 0]", seen.toString());
    assertThrows(IllegalArgumentException.class, () -> state.setLocalIds(new int[4]));
  }

  @Test
  public void anInterruptIsKeptAndLosesNoItem() {
    Listing kernel = new Listing(EXECUTION_MODE.JTP);
    Thread.currentThread().interrupt();
    kernel.execute(1000);
    assertTrue(Thread.interrupted());
    assertEquals(1000, kernel.seen.size());
  }
}
