package kiln;

import static kiln.Support.device;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;

import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import com.aparapi.exception.AparapiKernelFailedException;
import java.util.stream.IntStream;
import org.junit.Test;

/** Kernels with several bodies, on a device and on the thread pool. */
public class EntryTest {
  static class Steps extends Kernel {
    final int[] values = new int[64];
    @Local final int[] tile = new int[4];

    final Entry reverse = new Entry() {
      @Override
      public void run() {
        tile[getLocalId()] = values[getGlobalId()];
        localBarrier();
        values[getGlobalId()] = tile[3 - getLocalId()];
      }
    };

    Entry adding(int amount) {
      return new Entry() {
        @Override
        public void run() {
          values[getGlobalId()] += amount * getGlobalId();
        }
      };
    }

    @Override
    public void run() {
      ++values[getGlobalId()];
    }
  }

  @Test
  public void eachEntryRunsItsOwnBody() {
    for (Device device : new Device[] {device(), JavaDevice.THREAD_POOL}) {
      Steps kernel = new Steps();
      Support.prefer(kernel, device);
      Range range = Range.create(64, 4);
      assertSame(kernel, kernel.adding(3).execute(range));
      kernel.reverse.execute(range);
      kernel.adding(-1).execute(range).execute(range);
      assertEquals(device, kernel.getTargetDevice());
      assertArrayEquals(
          IntStream.range(0, 64).map(i -> 3 * (i ^ 3) - i + 1).toArray(), kernel.values);
      assertEquals(ArrayIndexOutOfBoundsException.class,
          assertThrows(AparapiKernelFailedException.class,
              () -> kernel.adding(1).execute(Range.create(68, 4)))
              .getCause()
              .getClass());
    }
  }
}
