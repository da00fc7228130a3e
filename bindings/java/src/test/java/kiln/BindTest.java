package kiln;

import static kiln.Support.assertContains;
import static kiln.Support.device;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;

import com.aparapi.Range;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.exception.AparapiJNIException;
import com.aparapi.internal.opencl.OpenCLArgDescriptor;
import com.aparapi.internal.opencl.OpenCLKernel;
import com.aparapi.internal.opencl.OpenCLProgram;
import com.aparapi.opencl.OpenCL;
import com.aparapi.opencl.OpenCLAdapter;
import java.io.ByteArrayInputStream;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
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
  public void aProgramMayPutTheHandlerTogetherItself() throws Exception {
    List<OpenCLArgDescriptor> arguments = device().getArgs(
        Scaling.class.getMethod("scale", Range.class, float[].class, float[].class, float.class));
    assertEquals("[__global float* from, __global float* to, float by]", arguments.toString());
    OpenCLProgram program = new OpenCLProgram(device(), SCALE);
    OpenCLKernel kernel = program.createKernel("scale", arguments);
    Scaling scaling = (Scaling) Proxy.newProxyInstance(getClass().getClassLoader(),
        new Class<?>[] {Scaling.class},
        new OpenCLDevice.OpenCLInvocationHandler<Scaling>(program, Map.of("scale", kernel)));
    float[] values = {1, 2};
    scaling.scale(Range.create(2), values, values, 3);
    kernel.invoke(new Object[] {Range.create(1), values, values, 5f});
    assertArrayEquals(new float[] {15, 6}, values, 0);
    assertContains("from is a byte[], but must be float[]",
        assertThrows(IllegalArgumentException.class,
            () -> kernel.invoke(new Object[] {Range.create(1), new byte[1], values, 1f}))
            .getMessage());
    assertThrows(IllegalArgumentException.class,
        () -> kernel.invoke(new Object[] {Range.create(1), values, values, 1}));
    assertSame(scaling, scaling.dispose());
  }

  interface Marking extends OpenCL<Marking> {
    @Kernel("kept[0] = fetched[0] += 1;")
    Marking mark(Range range, @Put @GlobalReadOnly("kept") int[] kept,
        @Put @Get @GlobalReadOnly("fetched") int[] fetched);
  }

  @Test
  public void getBringsAnArrayBack() {
    int[] kept = {1};
    int[] fetched = {1};
    device().bind(Marking.class).mark(Range.create(1), kept, fetched);
    assertEquals(List.of(1, 2), List.of(kept[0], fetched[0]));
  }

  @Test
  public void anAdapterStandsInForTheDevice() {
    class InJava extends OpenCLAdapter<Scaling> implements Scaling {
      @Override
      public Scaling scale(Range range, float[] from, float[] to, float by) {
        for (int i = 0; i < range.getGlobalSize(0); ++i) to[i] = by * from[i];
        return this;
      }
    }
    for (Scaling scaling : List.of(new InJava(), device().bind(Scaling.class))) {
      float[] values = {1, 2};
      assertSame(scaling,
          scaling.begin()
              .put(values)
              .put(new long[1])
              .scale(Range.create(2), values, values, 2)
              .get(values)
              .end()
              .dispose());
      assertArrayEquals(new float[] {2, 4}, values, 0);
    }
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
