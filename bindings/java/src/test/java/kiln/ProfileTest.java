package kiln;

import static kiln.Support.assertContains;
import static kiln.Support.device;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertTrue;

import com.aparapi.Kernel;
import com.aparapi.ProfileReport;
import com.aparapi.device.JavaDevice;
import com.aparapi.internal.kernel.KernelManager;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.Test;

public class ProfileTest {
  @Test
  public void reportsAddUpForEachThread() throws Exception {
    Kernel kernel = new DeviceTest.Counter() {};
    assertTrue(Double.isNaN(kernel.getAccumulatedExecutionTimeAllThreads(device())));
    assertNull(kernel.getProfileReportLastThread(device()));
    double first = kernel.execute(1).getExecutionTime();
    double second = kernel.execute(1).getExecutionTime();
    Thread other = new Thread(() -> kernel.execute(1));
    other.start();
    other.join();

    ProfileReport report = kernel.getProfileReportCurrentThread(device()).get().clone();
    assertEquals(2, report.getReportId());
    assertEquals("EXECUTED", report.getStageName(report.getNumberOfStages() - 1));
    assertEquals(second,
        IntStream.range(0, report.getNumberOfStages()).mapToDouble(report::getElapsedTime).sum(),
        1e-9);
    assertTrue(report.getConversionTime() > 0 && report.getConversionTime() < second);
    assertTrue(
        report.getThreadId() != kernel.getProfileReportLastThread(device()).get().getThreadId());
    assertEquals(first + second, kernel.getAccumulatedExecutionTimeCurrentThread(device()), 1e-9);
    assertEquals(
        first + second + kernel.getExecutionTime(), kernel.getAccumulatedExecutionTime(), 1e-9);
    assertTrue(
        Double.isNaN(kernel.getAccumulatedExecutionTimeCurrentThread(JavaDevice.THREAD_POOL)));

    StringBuilder usage = new StringBuilder();
    KernelManager.instance().reportDeviceUsage(usage, true);
    assertContains(kernel.getClass().getName() + ":\n  using Kiln<CPU>: 3 runs", usage.toString());
  }

  @Test
  public void anObserverGetsEveryReport() {
    Kernel kernel = new DeviceTest.Counter() {};
    List<String> seen = new ArrayList<>();
    kernel.registerProfileReportObserver(
        (type, device, report) -> seen.add(device.getType() + " " + report.get().getReportId()));
    kernel.execute(1).execute(1).setFallbackExecutionMode();
    kernel.execute(1);
    assertEquals("[CPU 1, CPU 2, JTP 1]", seen.toString());
    assertNull(kernel.getProfileReportCurrentThread(device()));
  }
}
