package kiln;

import static kiln.Support.assertContains;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.aparapi.Range;
import com.aparapi.device.JavaDevice;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.internal.opencl.OpenCLPlatform;
import org.junit.Test;

public class RangeTest {
  @Test
  public void aDerivedGroupIsTheLargestAndThenTheRoundest() {
    OpenCLDevice device =
        OpenCLPlatform.getUncachedOpenCLPlatforms().get(0).getOpenCLDevices().get(0);
    device.setMaxWorkGroupSize(256);
    device.setMaxWorkItemSize(new int[] {256, 256, 2});
    assertEquals("global:100 local:(derived)100", device.createRange(100).toString());
    assertEquals(250, device.createRange(1000).getLocalSize(0));
    assertEquals(1, device.createRange(1009).getLocalSize(0));
    assertEquals(
        "2D(global:512x512 local:(derived)16x16)", device.createRange2D(512, 512).toString());
    assertEquals(
        "3D(global:8x64x64 local:(derived)8x16x2)", device.createRange3D(8, 64, 64).toString());
    assertEquals(device, device.createRange(1).getDevice());
  }

  @Test
  public void aGivenGroupIsKept() {
    Range range = Range.create2D(8, 8, 4, 2);
    assertEquals("2D(global:8x8 local:4x2)", range.toString());
    assertEquals(8, range.getWorkGroupSize());
    assertEquals(4, range.getNumGroups(1));
    assertEquals(1, range.getGlobalSize(2));
    assertTrue(range.isValid());
    assertFalse(Range.create(10, 4).isValid());
    assertNull(JavaDevice.THREAD_POOL.createRange(4).getDevice());
  }

  @Test
  public void badSizesAreNamed() {
    assertContains(
        "is -1", assertThrows(IllegalArgumentException.class, () -> Range.create(-1)).getMessage());
    assertContains("dim 1 is 0",
        assertThrows(IllegalArgumentException.class, () -> Range.create2D(4, 4, 2, 0))
            .getMessage());
    assertContains("dim is 3",
        assertThrows(IllegalArgumentException.class, () -> Range.create(1).getLocalSize(3))
            .getMessage());
  }
}
