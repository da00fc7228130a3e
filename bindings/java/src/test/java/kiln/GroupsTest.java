package kiln;

import static kiln.Support.randomInts;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import com.aparapi.Kernel;
import com.aparapi.Range;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

/** Barriers, atomics, and local and private arrays, on the device and on the thread pool. */
@RunWith(Parameterized.class)
public class GroupsTest {
  @Parameterized.Parameter public boolean usesPool;

  @Parameterized.Parameters(name = "pool={0}")
  public static Object[] places() {
    return new Object[] {false, true};
  }

  private void execute(Kernel kernel, Range range) {
    if (usesPool) {
      kernel.setExecutionMode(Kernel.EXECUTION_MODE.JTP);
      kernel.execute(range);
    } else {
      Support.onDevice(kernel, range, 1);
    }
  }

  private static AtomicInteger[] counters(int count) {
    return Stream.generate(AtomicInteger::new).limit(count).toArray(AtomicInteger[] ::new);
  }

  @Test
  public void groupsOfAnySizeAddUpTheirParts() {
    int size = 24;
    int[] values = randomInts(5 * size, 1000);
    int[] sums = new int[5];
    int[] part_$local$ = new int[size];
    execute(new Kernel() {
      @Override
      public void run() {
        int own = getLocalId();
        part_$local$[own] += values[getGlobalId()];
        for (int gap = 16; gap > 0; gap >>= 1) {
          localBarrier();
          if (own < gap && own + gap < size) part_$local$[own] += part_$local$[own + gap];
        }
        if (own == 0) sums[getGroupId()] = part_$local$[0];
      }
    }, Range.create(values.length, size));
    for (int group = 0; group < sums.length; ++group) {
      assertEquals(Arrays.stream(values, group * size, (group + 1) * size).sum(), sums[group]);
    }
    assertArrayEquals(new int[size], part_$local$);
  }

  @Test
  public void tilesOfTwoDimensionsTranspose() {
    int[] from = Support.counting(8 * 12);
    int[][] to = new int[12][8];
    execute(new Kernel() {
      @Local final int[][] tile = new int[4][5];

      @Override
      public void run() {
        tile[getLocalId(1)][getLocalId(0)] = from[getGlobalId(1) * 12 + getGlobalId(0)];
        localGlobalBarrier();
        to[4 * getGroupId(0) + getLocalId(1)][4 * getGroupId(1) + getLocalId(0)] =
            tile[getLocalId(0)][getLocalId(1)];
      }
    }, Range.create2D(12, 8, 4, 4));
    for (int i = 0; i < from.length; ++i) assertEquals(i, to[i % 12][i / 12]);
  }

  @Test
  public void localAtomicsMakeAHistogram() {
    int[] values = randomInts(1024, 16);
    int[] counts = new int[16];
    execute(new Kernel() {
      @Local final AtomicInteger[] own = counters(16);

      @Override
      public void run() {
        for (int i = getGlobalId(); i < values.length; i += getGlobalSize())
          atomicInc(own[values[i]]);
        localBarrier();
        atomicAdd(counts, getLocalId(), atomicGet(own[getLocalId()]));
      }
    }, Range.create(64, 16));
    int[] expected = new int[16];
    for (int value : values) ++expected[value];
    assertArrayEquals(expected, counts);
  }

  @Test
  public void everyAtomicActsOnceForEachItem() {
    AtomicInteger[] all = counters(11);
    AtomicInteger tickets = new AtomicInteger(-1);
    int[] seen = new int[100];
    all[4].set(-1);
    execute(new Kernel() {
      @Override
      public void run() {
        int id = getGlobalId();
        atomicAdd(all[0], id);
        atomicSub(all[1], 2);
        atomicMin(all[2], 40 - id);
        atomicMax(all[3], id - 40);
        atomicAnd(all[4], ~(1 << id % 8));
        atomicOr(all[5], 1 << id % 10);
        atomicXor(all[6], id + 1);
        atomicDec(all[7]);
        if (atomicXchg(all[8], 1) == 0) atomicSet(all[9], 7);
        for (int old = 0, found; (found = atomicCmpXchg(all[10], old, old + 3)) != old;)
          old = found;
        seen[tickets.incrementAndGet()] = id;
      }
    }, Range.create(100));
    assertEquals("[4950, -200, -59, 59, -256, 1023, 100, -100, 1, 7, 300]", Arrays.toString(all));
    assertArrayEquals(Support.counting(100), IntStream.of(seen).sorted().toArray());
  }

  @Test
  public void eachItemHasItsOwnPrivateArrays() {
    int[] out = new int[200];
    execute(new Kernel() {
      @PrivateMemorySpace(4) final int[] own = new int[4];
      @Constant final int[] weights = {1, 10};
      long[] more_$private$3;

      @Override
      public void run() {
        int id = getGlobalId();
        own[id % 4] += id;
        more_$private$3[id % 3] += 1;
        for (int value : own) out[id] += value * weights[1];
        for (long value : more_$private$3) out[id] += (int) value * weights[0];
      }
    }, Range.create(200));
    assertArrayEquals(IntStream.range(0, 200).map(id -> 10 * id + 1).toArray(), out);
  }
}
