package kiln;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotEquals;
import static org.junit.Assert.assertTrue;

import com.aparapi.Kernel;
import org.junit.Test;

/** Sharing a thread with another library that uses CUDA. */
public class ContextTest {
  /** Makes a new context current. */
  private static native boolean create();
  private static native long current();

  private static void assertKept(long context) {
    DeviceTest.Counter counter = Support.onDevice(new DeviceTest.Counter(), 1);
    assertEquals(context, current());
    counter.setExplicit(true);
    Kernel kernel = counter.put(counter.count).execute(1).get(counter.count);
    assertEquals(context, current());
    kernel.dispose();
    assertEquals(context, current());
  }

  @Test
  @SuppressWarnings("restricted")
  public void callsLeaveTheThreadsContextAsItWas() {
    System.load(System.getenv("KILN_TEST_CONTEXTS"));
    assertKept(0);
    assertTrue(create());
    assertNotEquals(0, current());
    assertKept(current());
  }
}
