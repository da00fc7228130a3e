import com.aparapi.Kernel;
import java.util.Arrays;

/** Prints the sum of ten squares, and whether the native library or Java's threads made them. */
public class Squares {
  public static void main(String[] arguments) {
    final int[] squares = new int[10];
    Kernel kernel = new Kernel() {
      @Override
      public void run() {
        squares[getGlobalId()] = getGlobalId() * getGlobalId();
      }
    };
    kernel.execute(squares.length);
    System.out.println(
        Arrays.stream(squares).sum() + (kernel.isRunningCL() ? " natively" : " in Java"));
  }
}
