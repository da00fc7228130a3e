package kiln;

import static kiln.Support.byHand;
import static kiln.Support.onDevice;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;

import com.aparapi.Kernel;
import com.aparapi.Range;
import org.junit.Test;

/** The built-in functions, against the JVM and against known values. */
public class MathsTest {
  private static final double[] VALUES = {0.0, -0.0, 0.3, -0.7, 1, -1, 2, 2.5, -2.5, 8, 37.1, 1e-20,
      Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
  private static final int ITEMS = VALUES.length * VALUES.length;

  static class All extends Kernel {
    final float[][] floats = new float[ITEMS][43];
    final double[][] doubles = new double[ITEMS][43];

    @Override
    public void run() {
      double x = VALUES[getGlobalId() % VALUES.length];
      double y = VALUES[getGlobalId() / VALUES.length];
      fill(floats[getGlobalId()], (float) x, (float) y);
      fill(doubles[getGlobalId()], x, y);
    }

    void fill(float[] out, float x, float y) {
      float[] all = {abs(x), acos(x), asin(x), atan(x), ceil(x), cos(x), exp(x), floor(x), log(x),
          rint(x), rsqrt(x), sin(x), sqrt(x), tan(x), toDegrees(x), toRadians(x), acospi(x),
          asinpi(x), atanpi(x), cbrt(x), cosh(x), cospi(x), exp2(x), exp10(x), expm1(x), log2(x),
          log10(x), log1p(x), sinh(x), sinpi(x), tanh(x), tanpi(x), round(x), atan2(x, y),
          pow(x, y), min(x, y), max(x, y), hypot(x, y), IEEEremainder(x, y), nextAfter(x, y),
          atan2pi(x, y), fma(x, y, x), mad(x, y, x)};
      for (int i = 0; i < all.length; ++i) out[i] = all[i];
    }

    void fill(double[] out, double x, double y) {
      double[] all = {abs(x), acos(x), asin(x), atan(x), ceil(x), cos(x), exp(x), floor(x), log(x),
          rint(x), rsqrt(x), sin(x), sqrt(x), tan(x), toDegrees(x), toRadians(x), acospi(x),
          asinpi(x), atanpi(x), cbrt(x), cosh(x), cospi(x), exp2(x), exp10(x), expm1(x), log2(x),
          log10(x), log1p(x), sinh(x), sinpi(x), tanh(x), tanpi(x), round(x), atan2(x, y),
          pow(x, y), min(x, y), max(x, y), hypot(x, y), IEEEremainder(x, y), nextAfter(x, y),
          atan2pi(x, y), fma(x, y, x), mad(x, y, x)};
      for (int i = 0; i < all.length; ++i) out[i] = all[i];
    }
  }

  // Below the least normal number, the last bit stops shrinking.
  private static void assertClose(
      String name, double expected, double actual, double precision, double leastNormal) {
    double size = Math.max(Math.abs(expected), leastNormal);
    assertEquals(name, expected, actual, Double.isFinite(expected) ? precision * size : 0);
  }

  @Test
  public void functionsAgreeWithTheJvmToAFewBits() {
    All expected = byHand(new All(), Range.create(ITEMS), 1);
    All actual = onDevice(new All(), ITEMS);
    for (int item = 0; item < ITEMS; ++item) {
      for (int function = 0; function < expected.floats[item].length; ++function) {
        String name = "function " + function + " of " + VALUES[item % VALUES.length] + ", "
            + VALUES[item / VALUES.length];
        assertClose(name, expected.floats[item][function], actual.floats[item][function], 0x1p-19,
            Float.MIN_NORMAL);
        assertClose(name, expected.doubles[item][function], actual.doubles[item][function], 0x1p-48,
            Double.MIN_NORMAL);
      }
    }
  }

  @Test
  public void wholePowersAndTheirLogarithmsAreExact() {
    Support.assertSameAsJvm(() -> new Kernel() {
      final double[][] out = new double[8 * 12][4];

      @Override
      public void run() {
        int base = getGlobalId() / 8 - 1;
        int count = getGlobalId() % 8;
        double[] own = out[getGlobalId()];
        own[0] = Math.pow(base, count);
        own[1] = pow((float) base, count % 6);
        own[2] = Math.log10(Math.pow(10, base + 1));
        own[3] = log2(1 << count + base + 1);
      }
    }, 8 * 12);
  }

  static class Known extends Kernel {
    final double[] out = new double[12];
    float half = 0.5f;

    @Override
    public void run() {
      double[] all = {round(-5 * half), (int) (6e10f * half), (int) (half * Float.NaN),
          log2(16 * half), exp2(6 * half), exp10(4.0 * half), sinpi(half), acospi(-2 * half),
          atan2pi(half, half), clz((long) (2 * half)), popcount((int) (-2 * half)), 11 * half % -2};
      for (int i = 0; i < all.length; ++i) out[i] = all[i];
    }
  }

  @Test
  public void functionsHaveTheirKnownValues() {
    double[] expected = {-2, Integer.MAX_VALUE, 0, 3, 8, 100, 1, 1, 0.25, 63, 32, 1.5};
    assertArrayEquals(expected, byHand(new Known(), Range.create(1), 1).out, 1e-6);
    assertArrayEquals(expected, onDevice(new Known(), 1).out, 1e-5);
  }
}
