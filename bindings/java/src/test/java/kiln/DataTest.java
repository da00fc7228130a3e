package kiln;

import static kiln.Support.assertSameAsJvm;
import static kiln.Support.counting;
import static kiln.Support.onDevice;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import com.aparapi.Kernel;
import java.util.Arrays;
import org.junit.Test;

/** Arrays of any dimensions, and objects. */
public class DataTest {
  static class Vector {
    float x;
    float y;

    float dot(Vector other) { return x * other.x + y * other.y; }
  }

  static class Body {
    final Vector place = new Vector();
    double[] history;
    boolean isSeen;
    byte small;
    char letter;
    long large;

    static Body[] some() {
      Body[] bodies = new Body[20];
      for (int i = 0; i < bodies.length; ++i) {
        if (i % 7 == 3) continue;
        bodies[i] = new Body();
        bodies[i].place.x = i;
        bodies[i].place.y = 1f / (i + 1);
        bodies[i].history = i % 5 == 0 ? null : new double[i % 3];
      }
      return bodies;
    }
  }

  private final int[] outer = new int[10];
  private int found = -1;

  @Test
  public void objectsMayNestAndBeNull() {
    assertSameAsJvm(() -> new Kernel() {
      final Body[] bodies = Body.some();

      @Override
      public void run() {
        Body own = bodies[getGlobalId()];
        if (own == null) return;
        for (Body other : bodies) {
          if (other != null && other.history != null)
            own.large += (long) (1e9 * own.place.dot(other.place));
        }
        own.isSeen = own.large % 2 == 0;
        own.small -= (byte) (getGlobalId() * 20);
        own.letter -= (char) getGlobalId();
        for (int i = 0; own.history != null && i < own.history.length; ++i)
          own.history[i] = own.small + i;
      }
    }, 20);
  }

  @Test
  public void distinctObjectsCanBeCompared() {
    assertSameAsJvm(() -> new Kernel() {
      final Vector[] all = {new Vector(), new Vector(), new Vector()};

      @Override
      public void run() {
        for (int i = 0; i < all.length; ++i) {
          if (all[i] != all[getGlobalId()]) all[getGlobalId()].x += i;
        }
      }
    }, 3);
  }

  static class Rows extends Kernel {
    int[][] from;
    int[][] to;

    Rows(int[][] from, int[][] to) {
      this.from = from;
      this.to = to;
    }

    @Override
    public void run() {
      int[] row = to[getGlobalId()];
      for (int i = 0; row != null && i < row.length; ++i)
        row[i] += from[getGlobalId()][i] + row.length;
    }
  }

  private static int[][] rows(int... lengths) {
    return Arrays.stream(lengths)
        .mapToObj(length -> length < 0 ? null : counting(length))
        .toArray(int[][] ::new);
  }

  @Test
  public void oneClassTakesEveryShapeOfRows() {
    for (int[] lengths : new int[][] {
             {3, 3, 3}, {4, 0, 2}, {-1, 5, -1}, {0, 0, 0}, {1 << 20, 7, 1 << 19}, {2, 2, 2}}) {
      assertSameAsJvm(() -> new Rows(rows(lengths), rows(lengths)), 3);
      assertSameAsJvm(() -> {
        int[][] both = rows(lengths);
        return new Rows(both, both);
      }, 3);
    }
  }

  @Test
  public void fieldsThatHoldOneArrayShareIt() {
    for (boolean isShared : new boolean[] {false, true, false}) {
      assertSameAsJvm(() -> new Kernel() {
        final int[] a = counting(8);
        final int[] b = isShared ? a : counting(8);
        final int[] c = new int[8];

        @Override
        public void run() {
          c[getGlobalId()] = b[getGlobalId()];
          a[getGlobalId()] = 100;
          c[getGlobalId()] += b[getGlobalId()] + (a == b ? 1000 : 0);
        }
      }, 8);
    }
  }

  @Test
  public void theEnclosingObjectsFieldsAreReadAndWritten() {
    outer[6] = 1;
    onDevice(new Kernel() {
      @Override
      public void run() {
        if (outer[getGlobalId()] == 1) found = getGlobalId();
        outer[getGlobalId()] = getGlobalId();
      }
    }, 10);
    assertArrayEquals(counting(10), outer);
    assertEquals(6, found);
  }

  @Test
  public void everyPrimitiveIsStoredAndPassed() {
    assertSameAsJvm(() -> new Kernel() {
      boolean z = true;
      byte b = -100;
      char c = 65000;
      short s = -30000;
      final boolean[] zs = new boolean[9];
      final byte[] bs = new byte[9];
      final char[] cs = new char[9];
      final short[] ss = new short[9];
      final int[] absent = null;

      @Override
      public void run() {
        int id = getGlobalId();
        zs[id] = z ^ id % 2 == 0;
        bs[id] = (byte) (b * id);
        cs[id] = (char) (c * id);
        ss[id] = (short) (s * id + bs[id] + cs[id] + (absent == null ? 0 : absent[id]));
      }
    }, 9);
  }

  @Test
  public void elementsThatNoItemWritesKeepTheirValues() {
    for (int items : new int[] {0, 5, 8}) {
      assertSameAsJvm(() -> new Kernel() {
        final int[] all = counting(8);
        final int[] some = counting(8);

        @Override
        public void run() {
          all[getGlobalId()] = -1;
          if (getGlobalId() % 2 == 0) return;
          some[getGlobalId()] = -1;
        }
      }, items);
    }
  }
}
