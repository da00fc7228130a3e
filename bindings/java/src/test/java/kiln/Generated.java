package kiln;

import com.aparapi.Kernel;
import java.util.Arrays;
import java.util.Random;

/** The parent of generated kernels. It holds their inputs, which are rich in edge cases. */
public abstract class Generated extends Kernel {
  public static final int ITEMS = 96;
  /** The length of each input. */
  public static final int SIZE = 64;
  public static final int OUTPUTS = 16;

  private static final long[] INTEGERS = {0, 1, -1, 2, 31, 32, 33, 63, 64, 127, 128, 255, -128,
      32767, 65535, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE,
      (1L << 53) + 1, (1 << 24) + 1};
  private static final double[] REALS = {0.0, -0.0, 1, -1, 0.5, -0.5, 2.5, -2.5, 0.49999997f,
      0.49999999999999994, 3e10, -3e10, 1e19, 0x1p31, -0x1p31, 0x1p23 + 1, Double.NaN,
      Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Float.MIN_VALUE, Float.MAX_VALUE,
      Double.MIN_VALUE, Double.MAX_VALUE};

  public static final class Cell {
    public int count;
    public double weight;
    private short mark;

    public short getMark() { return mark; }
    public void setMark(short mark) { this.mark = mark; }
  }

  public final int[] ints = new int[SIZE];
  public final int[] otherInts = new int[SIZE];
  public final long[] longs = new long[SIZE];
  public final float[] floats = new float[SIZE];
  public final double[] doubles = new double[SIZE];
  public final byte[] bytes = new byte[SIZE];
  public final short[] shorts = new short[SIZE];
  public final char[] chars = new char[SIZE];
  public final boolean[] booleans = new boolean[SIZE];
  public final int[][][] cube = new int[2][4][8];
  public final float[][] ragged = new float[8][];
  public int intField = -7;
  public long longField = 1L << 40;
  public float floatField = 1.25f;
  public double doubleField = -0.1;

  // Each item writes only its own part of these.
  public final long[] out = new long[ITEMS * OUTPUTS];
  public final byte[][] rows = new byte[ITEMS][4];
  public final Cell[] cells = new Cell[ITEMS];

  protected Generated() {
    Random random = new Random(1);
    for (int i = 0; i < SIZE; ++i) {
      ints[i] = (int) integer(random);
      otherInts[i] = random.nextInt(100);
      longs[i] = integer(random);
      floats[i] = (float) real(random);
      doubles[i] = real(random);
      bytes[i] = (byte) integer(random);
      shorts[i] = (short) integer(random);
      chars[i] = (char) integer(random);
      booleans[i] = random.nextBoolean();
      cube[i / 32][i / 8 % 4][i % 8] = (int) integer(random);
    }
    for (int row = 0; row < ragged.length; ++row) {
      ragged[row] = Arrays.copyOfRange(floats, 8 * row, 8 * row + 1 + row % 3);
    }
    for (int i = 0; i < ITEMS; ++i) {
      cells[i] = new Cell();
      cells[i].count = (int) integer(random);
      cells[i].weight = real(random);
    }
  }

  static long integer(Random random) {
    return random.nextInt(3) == 0 ? INTEGERS[random.nextInt(INTEGERS.length)]
                                  : random.nextLong() >> random.nextInt(64);
  }

  static double real(Random random) {
    return random.nextInt(3) == 0 ? REALS[random.nextInt(REALS.length)]
                                  : Math.scalb(random.nextGaussian(), random.nextInt(12));
  }
}
