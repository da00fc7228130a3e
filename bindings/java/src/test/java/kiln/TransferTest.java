package kiln;

import static kiln.Support.onDevice;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import com.aparapi.Kernel;
import com.aparapi.Range;
import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.Test;

/** When arrays move. */
public class TransferTest {
  static class Adding extends Kernel {
    int[] from = {1, 2};
    int[] to = {0, 0};
    int amount = 10;

    @Override
    public void run() {
      to[getGlobalId()] = from[getGlobalId()] + amount;
    }
  }

  private static String eventsOf(Kernel kernel) {
    return kernel.getProfileInfo()
        .stream()
        .map(event -> event.getType() + " " + event.getLabel())
        .collect(Collectors.joining(", "));
  }

  private static Adding explicit() {
    Adding kernel = new Adding();
    kernel.setExplicit(true);
    return onDevice(kernel, 2);
  }

  @Test
  public void eachExecutionSeesTheFieldsAfresh() {
    Adding kernel = onDevice(new Adding(), 2);
    assertEquals("W from, X run, R to", eventsOf(kernel));
    kernel.from = new int[] {5, 6, 7};
    kernel.to = new int[3];
    kernel.amount = 100;
    assertArrayEquals(new int[] {105, 106, 107}, onDevice(kernel, 3).to);
  }

  @Test
  public void explicitArraysMoveOnlyWhenAsked() {
    Adding kernel = explicit();
    assertArrayEquals(new int[] {0, 0}, kernel.to);
    kernel.from[0] = 50;
    kernel.execute(2);
    assertEquals("X run", eventsOf(kernel));
    kernel.get(kernel.to);
    assertArrayEquals(new int[] {11, 12}, kernel.to);
    kernel.put(kernel.from);
    kernel.from[1] = 60;
    kernel.get(kernel.from).execute(2).get(kernel.to);
    assertArrayEquals(new int[] {60, 70}, kernel.to);
  }

  @Test
  public void theDevicesCopyFollowsItsArray() {
    Adding kernel = explicit();
    for (int turn = 0; turn < 4; ++turn) {
      int[] held = kernel.from;
      kernel.from = kernel.to;
      kernel.to = held;
      kernel.execute(2);
    }
    assertEquals("X run", eventsOf(kernel));
    kernel.get(kernel.to);
    assertArrayEquals(new int[] {51, 52}, kernel.to);
  }

  @Test
  public void nothingIsLostWhenTheKernelLeavesTheDevice() {
    Adding moved = explicit();
    moved.from = moved.to;
    moved.setExecutionMode(Kernel.EXECUTION_MODE.JTP);
    moved.execute(2);
    assertArrayEquals(new int[] {21, 22}, moved.to);

    Adding cleaned = explicit();
    cleaned.cleanUpArrays();
    assertArrayEquals(new int[] {11, 12}, cleaned.to);

    Adding disposed = explicit();
    disposed.dispose();
    disposed.amount = 0;
    disposed.execute(2).get(disposed.to);
    assertArrayEquals(new int[] {1, 2}, disposed.to);
  }

  @Test
  public void rowsMoveAloneOrTogether() {
    long[][] grid = {{1, 2}, {3}, {4, 5, 6}};
    Kernel kernel = new Kernel() {
      @Override
      public void run() {
        grid[getGlobalId()][0] *= 2;
      }
    };
    kernel.setExplicit(true);
    onDevice(kernel, Range.create(3), 2).get(grid[1]);
    assertEquals("[[1, 2], [12], [4, 5, 6]]", Arrays.deepToString(grid));
    grid[2][0] = 50;
    kernel.put(grid[2]).execute(3);
    grid[1] = new long[] {7, 8};
    kernel.execute(3).get(grid);
    assertEquals("[[16, 2], [14, 8], [200, 5, 6]]", Arrays.deepToString(grid));
  }

  static class TwoWays extends Kernel {
    final int[][] grid = {{1}, {2}};
    final int[] row = grid[1];
    final int[] sum = new int[1];

    @Override
    public void run() {
      sum[0] = grid[1][0] + row[0];
    }

    void byGrid() { grid[1][0] *= 10; }

    void byRow() { ++row[0]; }
  }

  @Test
  public void aRowThatIsReachedInTwoWaysHasOneValue() {
    TwoWays kernel = new TwoWays();
    kernel.setExplicit(true);
    for (String entry : new String[] {"byGrid", "run", "byRow", "run", "byGrid", "byRow", "run"}) {
      assertEquals(Support.device(), kernel.execute(entry, Range.create(1)).getTargetDevice());
    }
    kernel.get(kernel.sum).get(kernel.grid);
    assertEquals("422 211", kernel.sum[0] + " " + kernel.row[0]);
  }

  @Test
  public void clonesRunSideBySide() {
    Adding original = explicit();
    IntStream.range(0, 40).parallel().forEach(number -> {
      Adding copy = (Adding) original.clone();
      copy.to = new int[2];
      copy.amount = number;
      copy.execute(2).get(copy.to);
      assertArrayEquals(new int[] {number + 1, number + 2}, copy.to);
    });
  }
}
