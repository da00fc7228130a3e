package kiln;

import static kiln.Support.assertContains;
import static kiln.Support.device;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import com.aparapi.Kernel;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.internal.kernel.KernelManager;
import com.aparapi.internal.kernel.KernelPreferences;
import com.aparapi.internal.opencl.OpenCLPlatform;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import org.junit.After;
import org.junit.Test;

/** Programs' own managers, platforms and devices, where Kiln's CPU is the only real device. */
public class ManagerTest {
  @After
  public void restore() {
    OpenCLDevice.setConfigurator(null);
    KernelManager.setKernelManager(new KernelManager() {});
  }

  private static OpenCLDevice made(String vendor, long id, Device.TYPE type, int units, int group) {
    OpenCLPlatform platform = new OpenCLPlatform(1, "OpenCL 1.2", vendor, "Mine");
    OpenCLDevice device = new OpenCLDevice(platform, id, type);
    device.setMaxComputeUnits(units);
    device.setMaxWorkGroupSize(group);
    platform.addOpenCLDevice(device);
    return device;
  }

  @Test
  public void aManagerMayMakeItsOwnDefaults() {
    KernelManager manager = new KernelManager() {
      @Override
      protected KernelPreferences createDefaultPreferences() {
        KernelPreferences defaults = new KernelPreferences(this, null);
        defaults.setPreferredDevices(new LinkedHashSet<>(List.of(JavaDevice.SEQUENTIAL)));
        return defaults;
      }
    };
    KernelManager.setKernelManager(manager);
    Kernel kernel = new DeviceTest.Counter().execute(1);
    assertEquals(JavaDevice.SEQUENTIAL, kernel.getTargetDevice());
    assertEquals(kernel.getClass(), manager.getPreferences(kernel).getKernelClass());
    assertNull(manager.getDefaultPreferences().getKernelClass());
    assertEquals(List.of(JavaDevice.SEQUENTIAL),
        new KernelPreferences(manager, kernel.getClass()).getPreferredDevices(kernel));
  }

  @Test
  public void comparatorsOrderGpusAndAccelerators() {
    OpenCLPlatform listed = device().getOpenCLPlatform();
    for (int units = 1; units <= 4; ++units) {
      listed.addOpenCLDevice(
          made("AMD", 100 + units, units <= 2 ? Device.TYPE.ACC : Device.TYPE.GPU, units, 256));
    }
    assertEquals("[101, 102, 103, 104, 1, -2, -3]", idsOf(new KernelManager() {}));
    class Widest extends KernelManager {
      @Override
      protected Comparator<OpenCLDevice> getDefaultGPUComparator() {
        return (left, right) -> selectLhs(left, right) ? -1 : selectLhs(right, left) ? 1 : 0;
      }
    }
    assertEquals("[101, 102, 104, 103, 1, -2, -3]", idsOf(new Widest()));
    assertEquals("[102, 101, 104, 103, 1, -2, -3]", idsOf(new Widest() {
      @Override
      protected Comparator<OpenCLDevice> getDefaultAcceleratorComparator() {
        return super.getDefaultAcceleratorComparator().reversed();
      }
    }));
  }

  private static String idsOf(KernelManager manager) {
    List<Long> ids = new ArrayList<>();
    manager.getDefaultPreferences().getPreferredDevices(null).forEach(
        device -> ids.add(device.getDeviceId()));
    return ids.toString();
  }

  @Test
  public void nvidiasUnitsAreNotCompared() {
    OpenCLDevice nvidia = made("NVIDIA Corporation", 101, Device.TYPE.GPU, 8, 1024);
    OpenCLDevice other = made("Intel", 102, Device.TYPE.GPU, 96, 256);
    new KernelManager() {
      {
        assertTrue(selectLhs(nvidia, other) && !selectLhs(other, nvidia));
        other.setMaxWorkGroupSize(1024);
        assertFalse(selectLhsIfCUDA(other, nvidia));
        other.setGlobalMemSize(1);
        assertTrue(selectLhsIfCUDA(other, nvidia));
      }
    };
  }

  @Test
  public void aDeviceRunsKernelsOnlyIfItsIdIsReal() {
    OpenCLDevice real = new OpenCLDevice(null, device().getDeviceId(), Device.TYPE.CPU);
    assertEquals(device().getName(), real.getName());
    OpenCLDevice unreal = made("Me", 101, Device.TYPE.GPU, 1, 1);
    assertEquals("Mine (Me, OpenCL 1.2)", unreal.getOpenCLPlatform().toString());
    assertEquals(List.of(unreal), unreal.getOpenCLPlatform().getOpenCLDevices());
    DeviceTest.Counter kernel = new DeviceTest.Counter() {};
    Support.prefer(kernel, unreal, real);
    assertContains("Mine<GPU>: no device has the id 101. Trying next device: Unknown<CPU>",
        Support.warningsOf(() -> kernel.execute(1)).get(0));
    assertEquals(1, kernel.count[0]);
  }

  @Test
  public void aConfiguratorIsNotCalledFromItself() {
    List<Long> seen = new ArrayList<>();
    OpenCLDevice.setConfigurator(device -> {
      seen.add(device.getDeviceId());
      device.configure();
      OpenCLPlatform.getUncachedOpenCLPlatforms();
    });
    OpenCLDevice device = new OpenCLDevice(null, 101, Device.TYPE.CPU);
    device.configure();
    device.configure();
    assertEquals(List.of(101L, 101L), seen);
  }
}
