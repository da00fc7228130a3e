import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.device.Device;
import java.util.Arrays;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;

/**
 * Times the kernels of examples/java on the default device, with and without their transfers,
 * beside the same code in parallel streams. The argument "kernels" leaves the streams out.
 */
public final class Streams {
  private static boolean runsStreams;

  private Streams() {}

  /** The median of up to 15 runs, after warming up. */
  private static double milliseconds(Runnable work) {
    long deadline = System.nanoTime() + 300_000_000;
    do {
      work.run();
    } while (System.nanoTime() < deadline);
    deadline = System.nanoTime() + 2_000_000_000L;
    double[] times = new double[15];
    int count = 0;
    while (count < 3 || (count < times.length && System.nanoTime() < deadline)) {
      long start = System.nanoTime();
      work.run();
      times[count++] = (System.nanoTime() - start) / 1e6;
    }
    Arrays.sort(times, 0, count);
    return times[count / 2];
  }

  private static void compare(
      String name, Kernel kernel, Range range, DoubleSupplier total, Runnable stream) {
    kernel.execute(range);
    double whole = milliseconds(() -> kernel.execute(range));
    double result = total.getAsDouble();
    kernel.setExplicit(true);
    double alone = milliseconds(() -> kernel.execute(range));
    kernel.dispose();
    System.out.printf("%-16s %-14s kernel %9.4f ms   with transfers %9.4f ms", name,
        kernel.getTargetDevice().getShortDescription(), alone, whole);
    if (runsStreams && stream != null) {
      double time = milliseconds(stream);
      System.out.printf("   streams %9.3f ms   ratio %.1f   totals differ by %.0e", time,
          time / whole, Math.abs(result / total.getAsDouble() - 1));
    }
    System.out.println();
  }

  private static double sumOfSizes(float[] values) {
    return IntStream.range(0, values.length).mapToDouble(i -> Math.abs(values[i])).sum();
  }

  private static void pull(float[] bodies, int own, float[] pulls) {
    float pullX = 0;
    float pullY = 0;
    float pullZ = 0;
    for (int other = 0; other < bodies.length; other += 4) {
      float gapX = bodies[other] - bodies[4 * own];
      float gapY = bodies[other + 1] - bodies[4 * own + 1];
      float gapZ = bodies[other + 2] - bodies[4 * own + 2];
      float closeness =
          1 / (float) Math.sqrt(NBody.SOFTENING + gapX * gapX + gapY * gapY + gapZ * gapZ);
      float strength = bodies[other + 3] * closeness * closeness * closeness;
      pullX += gapX * strength;
      pullY += gapY * strength;
      pullZ += gapZ * strength;
    }
    pulls[3 * own] = pullX;
    pulls[3 * own + 1] = pullY;
    pulls[3 * own + 2] = pullZ;
  }

  public static void main(String[] arguments) {
    runsStreams = !Arrays.asList(arguments).contains("kernels");

    int side = 2048;
    Mandelbrot set = new Mandelbrot(side, 1000);
    compare("mandelbrot", set, Range.create2D(side, side), set::area,
        ()
            -> IntStream.range(0, side * side)
                   .parallel()
                   .forEach(i -> set.draw(i % side, i / side)));
    // The "fused" kernels round as examples/kernels.h does.
    Mandelbrot fusedSet = new Mandelbrot(side, 1000) {
      @Override
      protected int escape(float real, float imag) {
        float x = 0;
        float y = 0;
        int turn = 0;
        for (; turn < mostTurns && Math.fma(x, x, y * y) <= 4; ++turn) {
          float nextX = Math.fma(x, x, real - y * y);
          y = Math.fma(x + x, y, imag);
          x = nextX;
        }
        return turn;
      }
    };
    compare("mandelbrot fused", fusedSet, Range.create2D(side, side), fusedSet::area, null);

    int count = Device.best().getType() == Device.TYPE.CPU ? 8192 : 65536;
    NBody cloud = new NBody(count);
    compare("n_body", cloud, Range.create(count, NBody.TILE),
        ()
            -> sumOfSizes(cloud.pulls),
        ()
            -> IntStream.range(0, count).parallel().forEach(
                i -> pull(cloud.bodies, i, cloud.pulls)));
    NBody fusedCloud = new NBody(count) {
      @Override
      protected float plus(float sum, float a, float b) {
        return Math.fma(a, b, sum);
      }
    };
    compare("n_body fused", fusedCloud, Range.create(count, NBody.TILE), () -> 0, null);

    BlackScholes options = new BlackScholes(1 << 22);
    compare("black_scholes", options, Range.create(options.calls.length),
        ()
            -> sumOfSizes(options.calls),
        () -> IntStream.range(0, options.calls.length).parallel().forEach(options::price));
  }
}
