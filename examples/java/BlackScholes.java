import com.aparapi.Kernel;
import java.util.Random;

/** Prices European options. */
public class BlackScholes extends Kernel {
  private static final float RATE = 0.05f;
  private static final float VOLATILITY = 0.2f;

  public final float[] spots;
  public final float[] strikes;
  public final float[] years;
  public final float[] calls;
  public final float[] puts;

  /** The first option is at the money, for a year. The others are random. */
  public BlackScholes(int count) {
    spots = new float[count];
    strikes = new float[count];
    years = new float[count];
    calls = new float[count];
    puts = new float[count];
    Random random = new Random(1);
    for (int i = 0; i < count; ++i) {
      spots[i] = i == 0 ? 100 : 50 + 100 * random.nextFloat();
      strikes[i] = i == 0 ? 100 : 50 + 100 * random.nextFloat();
      years[i] = i == 0 ? 1 : 0.1f + 5 * random.nextFloat();
    }
  }

  /** The normal distribution's integral, by Abramowitz and Stegun's polynomial. */
  private float normal(float x) {
    float t = 1 / (1 + 0.2316419f * abs(x));
    float series = 0.31938153f
        + t * (-0.356563782f + t * (1.781477937f + t * (-1.821255978f + t * 1.330274429f)));
    float tail = 0.39894228f * exp(-x * x / 2) * t * series;
    return x < 0 ? tail : 1 - tail;
  }

  @Override
  public void run() {
    price(getGlobalId());
  }

  public void price(int i) {
    float spread = VOLATILITY * sqrt(years[i]);
    float high = (log(spots[i] / strikes[i]) + RATE * years[i]) / spread + spread / 2;
    float discounted = strikes[i] * exp(-RATE * years[i]);
    float call = spots[i] * normal(high) - discounted * normal(high - spread);
    calls[i] = call;
    puts[i] = call - spots[i] + discounted;
  }

  public static void main(String[] arguments) {
    BlackScholes options = new BlackScholes(1 << 20);
    options.execute(options.calls.length);
    System.out.printf("%s priced %d options; at the money a call is %.3f and a put %.3f%n",
        options.getTargetDevice().getShortDescription(), options.calls.length, options.calls[0],
        options.puts[0]);
  }
}
