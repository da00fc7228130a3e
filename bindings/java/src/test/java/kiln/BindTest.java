package kiln;

import static kiln.Support.assertContains;
import static kiln.Support.device;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;

import com.aparapi.Range;
import com.aparapi.exception.AparapiJNIException;
import com.aparapi.opencl.OpenCL;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import org.junit.Test;

/** Hand-written OpenCL C. */
public class BindTest {
  private static final String SCALE =
      "__kernel void scale(__global const float* from, __global float* to, float by) {"
      + " to[get_global_id(0)] = by * from[get_global_id(0)]; }";

  @OpenCL.Source(SCALE)
  interface Scaling extends OpenCL<Scaling> {
    Scaling scale(Range range, @GlobalReadOnly("from") float[] from,
        @GlobalWriteOnly("to") float[] to, @Arg("by") float by);
  }

  interface Reversing extends OpenCL<Reversing> {
    @Kernel(
        "size_t own = get_local_id(0), id = get_global_id(1) * get_global_size(0) + get_global_id(0);"
        + "tile[own] = values[id]; barrier(CLK_LOCAL_MEM_FENCE);"
        + "values[id] = tile[get_local_size(0) - 1 - own] * signs[get_global_id(1)] + more;")
    void
    reverse(Range range, @GlobalReadWrite("values") long[] values, @Local("tile") long[] tile,
        @Constant("signs") byte[] signs, @Arg("more") short more);
  }

  @OpenCL.Resource("kiln/missing.cl")
  interface Missing extends OpenCL<Missing> {}

  @Test
  public void theSourceIsAnAnnotationAStringOrAStream() {
    for (Scaling scaling :
        new Scaling[] {device().bind(Scaling.class), device().bind(Scaling.class, SCALE),
            device().bind(
                Scaling.class, new ByteArrayInputStream(SCALE.getBytes(StandardCharsets.UTF_8)))}) {
      float[] from = {1, 2, 3};
      float[] to = {0, 0, 9};
      scaling.begin()
          .put(from)
          .scale(Range.create(2), from, to, 2)
          .scale(Range.create(3), to, to, -1)
          .get(to)
          .end();
      assertArrayEquals(new float[] {-2, -4, -9}, to, 0);
      assertEquals(3, scaling.getProfileInfo().size());
      scaling.dispose();
      assertThrows(IllegalStateException.class, () -> scaling.scale(Range.create(2), from, to, 2));
    }
  }

  @Test
  public void aBodyGetsItsHeadingFromTheMethod() {
    long[] values = {1, 2, 3, 4, 5, 6, 7, 8};
    device()
        .bind(Reversing.class)
        .reverse(Range.create2D(4, 2, 2, 1), values, new long[2], new byte[] {1, -1}, (short) -10);
    assertArrayEquals(new long[] {-8, -9, -6, -7, -16, -15, -18, -17}, values);
  }

  @Test
  public void mistakesAreNamed() {
    assertContains("nonsense",
        assertThrows(AparapiJNIException.class, () -> device().bind(Scaling.class, "nonsense x;"))
            .getMessage());
    Scaling other = device().bind(Scaling.class, SCALE.replace("scale", "other"));
    assertContains("no kernel scale",
        assertThrows(AparapiJNIException.class,
            () -> other.scale(Range.create(1), new float[1], new float[1], 1))
            .getMessage());
    assertContains("kiln/missing.cl",
        assertThrows(IllegalArgumentException.class, () -> device().bind(Missing.class))
            .getMessage());
  }

  /** PoCL and LLVM set handlers of their own for the signals by which the JVM finds these. */
  @Test
  public void theJvmStillThrowsAfterTheDriverHasCompiled() {
    device().bind(Scaling.class).scale(Range.create(1), new float[1], new float[1], 1);
    int[][] rows = {{0}, null};
    assertThrows(ArithmeticException.class, () -> rows[0][0] = 1 / rows[0][0]);
    assertThrows(NullPointerException.class, () -> ++rows[1][0]);
  }
}
