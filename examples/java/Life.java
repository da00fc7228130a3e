import com.aparapi.Kernel;
import com.aparapi.Range;

/**
 * Conway's game of life on a torus. Each pass is a generation, and the cells stay on the device.
 */
public class Life extends Kernel {
  private static final int SIDE = 640;

  private final byte[][] even = new byte[SIDE][SIDE];
  private final byte[][] odd = new byte[SIDE][SIDE];

  @Override
  public void run() {
    byte[][] from = getPassId() % 2 == 0 ? even : odd;
    byte[][] to = getPassId() % 2 == 0 ? odd : even;
    int x = getGlobalId(0);
    int y = getGlobalId(1);
    int left = x == 0 ? SIDE - 1 : x - 1;
    int right = x == SIDE - 1 ? 0 : x + 1;
    int around = -from[y][x];
    for (int step = -1; step <= 1; ++step) {
      byte[] row = from[(y + step + SIDE) % SIDE];
      around += row[left] + row[x] + row[right];
    }
    switch (around) {
      case 2: to[y][x] = from[y][x]; break;
      case 3: to[y][x] = 1; break;
      default: to[y][x] = 0;
    }
  }

  public static void main(String[] arguments) {
    // The R-pentomino settles after 1103 generations, with 116 cells.
    int generations = 1103;
    Life life = new Life();
    for (int[] cell : new int[][] {{0, 1}, {0, 2}, {1, 0}, {1, 1}, {2, 1}}) {
      life.even[SIDE / 2 + cell[0]][SIDE / 2 + cell[1]] = 1;
    }
    life.setExplicit(true);
    life.put(life.even).execute(Range.create2D(SIDE, SIDE), generations).get(life.odd);
    life.dispose();

    int population = 0;
    for (byte[] row : life.odd) {
      for (byte cell : row) population += cell;
    }
    System.out.printf("%s ran %d generations; population %d%n",
        life.getTargetDevice().getShortDescription(), generations, population);
  }
}
