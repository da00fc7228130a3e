import com.aparapi.Kernel;
import com.aparapi.Range;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;

/** Draws the Mandelbrot set, and writes mandelbrot.pgm or the file named. */
public class Mandelbrot extends Kernel {
  public final int side;
  public final int mostTurns;
  /** How many each point takes to escape. */
  public final int[] turns;

  public Mandelbrot(int side, int mostTurns) {
    this.side = side;
    this.mostTurns = mostTurns;
    turns = new int[side * side];
  }

  @Override
  public void run() {
    draw(getGlobalId(0), getGlobalId(1));
  }

  public void draw(int column, int row) {
    float step = 3f / side;
    turns[row * side + column] = escape(-2 + step * column, -1.5f + step * row);
  }

  protected int escape(float real, float imag) {
    float x = 0;
    float y = 0;
    int turn = 0;
    for (; turn < mostTurns; ++turn) {
      if (x * x + y * y > 4) break;
      float nextX = x * x - y * y + real;
      y = 2 * x * y + imag;
      x = nextX;
    }
    return turn;
  }

  public double area() {
    return 9.0 * Arrays.stream(turns).filter(taken -> taken == mostTurns).count() / turns.length;
  }

  public static void main(String[] arguments) throws IOException {
    String path = arguments.length > 0 ? arguments[0] : "mandelbrot.pgm";
    Mandelbrot set = new Mandelbrot(1024, 500);
    set.execute(Range.create2D(set.side, set.side));

    byte[] shades = new byte[set.turns.length];
    for (int i = 0; i < shades.length; ++i) {
      shades[i] = (byte) (256 * Math.pow((double) set.turns[i] / set.mostTurns, 0.35));
    }
    try (OutputStream out = Files.newOutputStream(Paths.get(path))) {
      out.write(("P5 " + set.side + " " + set.side + " 255\n").getBytes(StandardCharsets.US_ASCII));
      out.write(shades);
    }
    System.out.printf("%s wrote %s; the set's area is about %.2f%n",
        set.getTargetDevice().getShortDescription(), path, set.area());
  }
}
