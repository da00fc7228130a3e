package kiln;

import static kiln.Support.assertContains;
import static kiln.Support.device;
import static kiln.Support.warningsOf;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.aparapi.Kernel;
import com.aparapi.Kernel.EXECUTION_MODE;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.internal.kernel.KernelManager;
import com.aparapi.internal.kernel.KernelManagers;
import com.aparapi.util.swing.MultiPassKernelSwingWorker;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.After;
import org.junit.Test;

/** Choosing a device, where Kiln's CPU is the only one. */
public class DeviceTest {
  public static class Counter extends Kernel {
    final int[] count = new int[1];

    @Override
    public void run() {
      ++count[0];
    }
  }

  @After
  public void forgetPreferences() {
    KernelManager.setKernelManager(new KernelManager() {});
  }

  private static Device placeOf(Counter kernel) {
    int before = kernel.count[0];
    kernel.execute(1);
    assertEquals(before + 1, kernel.count[0]);
    assertEquals(kernel.isRunningCL(), !kernel.getProfileInfo().isEmpty());
    return kernel.getTargetDevice();
  }

  @Test
  public void theCpuIsAnOpenClDevice() {
    assertEquals(Arrays.asList(Device.best()), OpenCLDevice.listDevices(Device.TYPE.CPU));
    assertEquals(device(), Device.firstCPU());
    assertNull(Device.bestGPU());
    assertEquals("Kiln<CPU>", device().getShortDescription());
    assertTrue(device().getMaxComputeUnits() > 0
        && device().getGlobalMemSize() > device().getLocalMemSize());
    assertEquals(device(), OpenCLDevice.select((left, right) -> left));
    assertNull(OpenCLDevice.select(candidate -> null));
    assertEquals(
        "DeviceTest$Counter, devices={Kiln<CPU>|Java Thread Pool}", new Counter().toString());
  }

  @Test
  public void aConfiguratorSeesEachDevice() {
    OpenCLDevice.setConfigurator(listed -> listed.setName("mine"));
    assertEquals("mine", device().getName());
    OpenCLDevice.setConfigurator(null);
    assertFalse(device().getName().equals("mine"));
  }

  @Test
  public void preferencesBelongToTheClass() {
    Support.prefer(new Counter(), JavaDevice.SEQUENTIAL);
    assertEquals(JavaDevice.SEQUENTIAL, placeOf(new Counter()));
    assertEquals(device(), placeOf(new Counter() {}));
    assertThrows(AssertionError.class, () -> new Counter().execute(device().createRange(1)));
    Support.prefer(new Counter(), JavaDevice.SEQUENTIAL, device());
    assertEquals(device(), new Counter().execute(device().createRange(1)).getTargetDevice());
  }

  @Test
  public void managersAndKernelsMayRuleDevicesOut() {
    assertEquals(JavaDevice.THREAD_POOL, placeOf(new Counter() {
      @Override
      public boolean isAllowDevice(Device device) {
        return device.getType() != Device.TYPE.CPU;
      }
    }));
    KernelManager.setKernelManager(KernelManagers.SEQUENTIAL_ONLY);
    assertEquals(JavaDevice.SEQUENTIAL, placeOf(new Counter()));
    assertSame(KernelManager.sharedKernelInstance(Counter.class),
        KernelManager.sharedKernelInstance(Counter.class));
  }

  @Test
  public void modesFallThroughTheirListAndThenToThePool() {
    Counter kernel = new Counter();
    assertEquals(device(), placeOf(kernel));
    assertEquals(EXECUTION_MODE.AUTO, kernel.getExecutionMode());

    kernel.addExecutionModes(EXECUTION_MODE.ACC, EXECUTION_MODE.CPU, EXECUTION_MODE.JTP);
    assertEquals(1, warningsOf(() -> assertEquals(device(), placeOf(kernel))).size());
    assertEquals(EXECUTION_MODE.CPU, kernel.getExecutionMode());
    assertTrue(kernel.hasNextExecutionMode());

    kernel.setExecutionModeWithoutFallback(EXECUTION_MODE.GPU);
    List<String> warnings = warningsOf(() -> assertEquals(JavaDevice.THREAD_POOL, placeOf(kernel)));
    assertContains("Execution mode GPU failed for DeviceTest$Counter", warnings.get(0));
    assertContains("there is no GPU device", warnings.get(0));
    assertEquals(EXECUTION_MODE.JTP, kernel.getExecutionMode());
  }

  @Test
  public void queriesDescribeTheTranslation() throws Exception {
    Kernel kernel = new Kernel() {
      @Local final double[] shared = new double[10];
      @PrivateMemorySpace(3) final short[] own = new short[3];

      @Override
      public void run() {
        shared[getLocalId()] = own[getGlobalId() % 3];
      }
    };
    assertSame(kernel, kernel.compile(device()));
    assertEquals(80, kernel.getKernelLocalMemSizeInUse(device()));
    assertEquals(6, kernel.getKernelMinimumPrivateMemSizeInUsePerWorkItem(device()));
    assertEquals(0,
        kernel.getKernelMaxWorkGroupSize(device())
            % kernel.getKernelPreferredWorkGroupSizeMultiple(device()));
    assertEquals(0, kernel.getKernelLocalMemSizeInUse(JavaDevice.THREAD_POOL));
  }

  @Test(timeout = 60_000)
  public void anotherThreadWatchesAndCancelsPasses() throws Exception {
    Counter counter = new Counter();
    CompletableFuture<Integer> seen = new CompletableFuture<>();
    MultiPassKernelSwingWorker worker = new MultiPassKernelSwingWorker(counter) {
      @Override
      protected void executeKernel(Kernel kernel) {
        kernel.execute(1, Integer.MAX_VALUE);
      }

      @Override
      protected void updatePassId(int pass) {
        if (pass > 0 && seen.complete(pass)) cancelExecution();
      }
    };
    worker.execute();
    worker.get();
    assertTrue(counter.count[0] >= seen.get() && counter.count[0] < Integer.MAX_VALUE);
    assertEquals(1, counter.getCancelState());
    assertEquals(-1, counter.getCurrentPass());
    assertEquals(device(), placeOf(counter));
  }
}
