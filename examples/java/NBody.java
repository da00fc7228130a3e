import com.aparapi.Kernel;
import com.aparapi.Range;
import java.util.Random;

/** Gravity among all pairs. A group fetches a tile of bodies, which all its work items then use. */
public class NBody extends Kernel {
  public static final int TILE = 256;
  public static final float SOFTENING = 0.01f;

  /** For each body its x, y, z and mass. */
  public final float[] bodies;
  /** For each body its acceleration. */
  public final float[] pulls;
  @Local protected final float[] near = new float[4 * TILE];

  /** The count is a multiple of TILE. */
  public NBody(int count) {
    bodies = new float[4 * count];
    pulls = new float[3 * count];
    Random random = new Random(1);
    for (int i = 0; i < bodies.length; ++i) {
      bodies[i] = i % 4 == 3 ? random.nextFloat() / count : (float) random.nextGaussian();
    }
  }

  @Override
  public void run() {
    int own = getGlobalId();
    float x = bodies[4 * own];
    float y = bodies[4 * own + 1];
    float z = bodies[4 * own + 2];
    float pullX = 0;
    float pullY = 0;
    float pullZ = 0;
    for (int first = 0; first < getGlobalSize(); first += TILE) {
      for (int part = 0; part < 4; ++part) {
        near[4 * getLocalId() + part] = bodies[4 * (first + getLocalId()) + part];
      }
      localBarrier();
      for (int other = 0; other < TILE; ++other) {
        float gapX = near[4 * other] - x;
        float gapY = near[4 * other + 1] - y;
        float gapZ = near[4 * other + 2] - z;
        float closeness = rsqrt(plus(plus(plus(SOFTENING, gapX, gapX), gapY, gapY), gapZ, gapZ));
        float strength = near[4 * other + 3] * closeness * closeness * closeness;
        pullX = plus(pullX, gapX, strength);
        pullY = plus(pullY, gapY, strength);
        pullZ = plus(pullZ, gapZ, strength);
      }
      localBarrier();
    }
    pulls[3 * own] = pullX;
    pulls[3 * own + 1] = pullY;
    pulls[3 * own + 2] = pullZ;
  }

  /** Java rounds twice here. From Java 9 on, Math.fma rounds once, and is quicker on a GPU. */
  protected float plus(float sum, float a, float b) { return sum + a * b; }

  public static void main(String[] arguments) {
    int count = 4096;
    int steps = 20;
    float time = 0.05f;
    NBody cloud = new NBody(count);
    float[] velocities = new float[3 * count];
    for (int step = 0; step < steps; ++step) {
      cloud.execute(Range.create(count, TILE));
      for (int i = 0; i < velocities.length; ++i) {
        velocities[i] += time * cloud.pulls[i];
        cloud.bodies[i / 3 * 4 + i % 3] += time * velocities[i];
      }
    }
    double energy = 0;
    double momentum = 0;
    for (int i = 0; i < velocities.length; ++i) {
      double mass = cloud.bodies[i / 3 * 4 + 3];
      energy += mass * velocities[i] * velocities[i] / 2;
      momentum += mass * velocities[i];
    }
    System.out.printf("%s moved %d bodies; momentum %.6f, kinetic energy %.5f%n",
        cloud.getTargetDevice().getShortDescription(), count, Math.abs(momentum), energy);
  }
}
