package kiln;

import static kiln.Support.assertContains;
import static org.junit.Assert.assertEquals;

import com.aparapi.Kernel;
import com.aparapi.Range;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.PrintStream;
import java.util.Locale;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

/** The examples give figures that are known from elsewhere. */
public class ExamplesTest {
  @Rule public final TemporaryFolder folder = new TemporaryFolder();

  private static String outputOf(String name, String... arguments) throws Exception {
    Locale.setDefault(Locale.ROOT);
    PrintStream usual = System.out;
    ByteArrayOutputStream output = new ByteArrayOutputStream();
    System.setOut(new PrintStream(output, true));
    try {
      Class.forName(name).getMethod("main", String[].class).invoke(null, (Object) arguments);
    } finally {
      System.setOut(usual);
    }
    assertContains(Support.device().getShortDescription(), output.toString());
    return output.toString();
  }

  @Test
  public void mandelbrot() throws Exception {
    File picture = folder.newFile();
    assertContains("area is about 1.5", outputOf("Mandelbrot", picture.getPath()));
    assertEquals("P5 1024 1024 255\n".length() + 1024 * 1024, picture.length());
  }

  @Test
  public void blackScholes() throws Exception {
    assertContains("a call is 10.451 and a put 5.574", outputOf("BlackScholes"));
  }

  @Test
  public void nBody() throws Exception {
    assertContains("momentum 0.000000", outputOf("NBody"));
    int count = 512;
    Kernel cloud = (Kernel) Class.forName("NBody").getConstructor(int.class).newInstance(count);
    Support.onDevice(cloud, Range.create(count, 256), 1);
    float[] bodies = (float[]) cloud.getClass().getField("bodies").get(cloud);
    float[] pulls = (float[]) cloud.getClass().getField("pulls").get(cloud);
    for (int i = 0; i < pulls.length; ++i) {
      double pull = 0;
      for (int other = 0; other < count; ++other) {
        double[] gap = new double[3];
        for (int axis = 0; axis < 3; ++axis)
          gap[axis] = bodies[4 * other + axis] - bodies[i / 3 * 4 + axis];
        double square = 0.01 + gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
        pull += bodies[4 * other + 3] * gap[i % 3] / Math.pow(square, 1.5);
      }
      assertEquals(pull, pulls[i], 1e-6);
    }
  }

  @Test
  public void life() throws Exception {
    assertContains("population 116", outputOf("Life"));
  }
}
