package kiln;

import static kiln.Support.assertContains;
import static kiln.Support.device;
import static org.junit.Assert.assertArrayEquals;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNull;
import static org.junit.Assert.assertSame;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import com.aparapi.Config;
import com.aparapi.IProfileReportObserver;
import com.aparapi.Kernel;
import com.aparapi.ProfileInfo;
import com.aparapi.ProfileReport;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import com.aparapi.exception.CompileFailedException;
import com.aparapi.internal.kernel.KernelDeviceProfile;
import com.aparapi.internal.kernel.KernelManager;
import com.aparapi.internal.kernel.KernelProfile;
import com.aparapi.internal.kernel.KernelRunner;
import com.aparapi.internal.kernel.ProfilingEvent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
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

  @Test
  public void compilingRecordsAProfileAndRunsNothing() throws Exception {
    DeviceTest.Counter kernel = new DeviceTest.Counter() {};
    long reports = 0;
    for (Device device : new Device[] {null, device()}) {
      ProfileReport report = kernel.compile(device).getProfileReportCurrentThread(device()).get();
      assertEquals(++reports, report.getReportId());
      assertTrue(report.getElapsedTime(ProfilingEvent.OPENCL_COMPILED.ordinal()) > 0);
      assertEquals(kernel.getConversionTime(), report.getExecutionTime(), 0);
    }
    assertEquals(0, kernel.count[0]);
    assertEquals(0, kernel.compile(JavaDevice.THREAD_POOL).getConversionTime(), 0);
  }

  @Test
  public void compilingForAnyDeviceThrowsEvenAfterAFallback() {
    Kernel kernel = new DeviceTest.Counter() {
      @Override
      public void run() {
        count[0] = new Object().hashCode();
      }
    };
    assertContains("cannot translate",
        assertThrows(CompileFailedException.class, () -> kernel.compile(null)).getMessage());
    assertTrue(Double.isNaN(kernel.getConversionTime()));
    Support.warningsOf(() -> kernel.execute(1));
    assertThrows(CompileFailedException.class, () -> kernel.compile("run", null));
  }

  @Test
  public void withoutCachingEachKernelIsTranslatedOnce() {
    Supplier<Kernel> maker = () -> new DeviceTest.Counter() {};
    IntSupplier translationsForTwo = ()
        -> Support
               .warningsOf(() -> {
                 maker.get().execute(1).execute(1);
                 maker.get().execute(1).execute(1);
               })
               .size();
    Logger logger = Logger.getLogger(Config.getLoggerName());
    logger.setLevel(Level.FINE);
    try {
      assertEquals(1, translationsForTwo.getAsInt());
      KernelRunner.BINARY_CACHING_DISABLED = true;
      assertEquals(2, translationsForTwo.getAsInt());
    } finally {
      KernelRunner.BINARY_CACHING_DISABLED = false;
      logger.setLevel(Level.WARNING);
    }
  }

  @Test
  public void aReportHoldsTheTimesThatItIsGiven() {
    ProfileReport report = new ProfileReport(7, Kernel.class, JavaDevice.SEQUENTIAL);
    long[] ends = LongStream.range(0, 7).map(stage -> stage * stage * 1_000_000).toArray();
    report.setProfileReport(3, ends);
    ProfileReport copy = report.clone();
    Arrays.fill(ends, 0);
    report.setProfileReport(4, ends);
    assertEquals(List.of(7L, 3L, 5.0, 16.0, 36.0, 0.0),
        List.of(copy.getThreadId(), copy.getReportId(), copy.getElapsedTime(3),
            copy.getConversionTime(), copy.getExecutionTime(), report.getExecutionTime()));
    assertArrayEquals(ProfilingEvent.getStagesNames(), copy.getStageNames());
    assertThrows(IllegalArgumentException.class, () -> report.setProfileReport(5, new long[2]));

    ProfileInfo info = new ProfileInfo("a", 2, 30, 40, 20, 10);
    assertEquals(List.of(ProfileInfo.TYPE.W, 10L, 20L, 30L, 40L),
        List.of(
            info.getType(), info.getQueued(), info.getSubmit(), info.getStart(), info.getEnd()));
    assertThrows(IllegalArgumentException.class, () -> new ProfileInfo("a", 3, 0, 0, 0, 0));
  }

  private static List<String> cellsOf(String row) {
    return List.of(row.split(" {2,}| (?=[A-Z_]{17})"));
  }

  @Test
  public void eventsMakeReportsForEachThread() throws Exception {
    KernelProfile parent = new KernelProfile(Kernel.class);
    List<ProfileReport> reports = new ArrayList<>();
    IProfileReportObserver observer = (type, device, report) -> reports.add(report.get());
    parent.setReportObserver(observer);
    assertSame(observer, parent.getReportObserver());
    KernelDeviceProfile profile =
        new KernelDeviceProfile(parent, Kernel.class, JavaDevice.SEQUENTIAL);
    assertNull(parent.getLastDeviceProfile());
    assertTrue(Double.isNaN(profile.getElapsedTimeLastThread(1)));

    Runnable whole = () -> Arrays.stream(ProfilingEvent.values()).forEach(profile::onEvent);
    whole.run();
    profile.onEvent(ProfilingEvent.START);
    Thread other = new Thread(whole);
    other.start();
    other.join();
    assertEquals(reports.get(1).getElapsedTime(2), profile.getElapsedTimeLastThread(2), 0);
    assertEquals(reports.get(1).getElapsedTime(1, 4), profile.getElapsedTimeLastThread(1, 4), 0);
    assertEquals(reports.get(0).getElapsedTime(2), profile.getElapsedTimeCurrentThread(2), 0);
    profile.onEvent(ProfilingEvent.EXECUTED);

    assertArrayEquals(
        new long[] {1, 1, 2}, reports.stream().mapToLong(ProfileReport::getReportId).toArray());
    assertSame(profile, parent.getLastDeviceProfile());
    assertEquals(0, profile.getElapsedTimeCurrentThread(0, 5), 0);
    double[] last = reports.stream().mapToDouble(report -> report.getElapsedTime(6)).toArray();
    assertTrue(last[2] > reports.get(1).getExecutionTime());
    assertEquals(last[0] + last[2],
        profile.getCumulativeElapsedTimeCurrrentThread(ProfilingEvent.EXECUTED), 1e-9);
    double sum = last[0] + last[1] + last[2];
    assertEquals(sum, profile.getCumulativeElapsedTimeGlobal(ProfilingEvent.EXECUTED), 1e-9);

    List<String> header = cellsOf(KernelDeviceProfile.getTableHeader());
    Map.of(profile.getLastAsTableRow(), last[2], profile.getCumulativeAsTableRow(), sum,
           profile.getAverageAsTableRow(), sum / 3)
        .forEach((row, time) -> {
          assertEquals(KernelDeviceProfile.getTableHeader().length(), row.length());
          assertEquals(
              time, Double.parseDouble(cellsOf(row).get(header.indexOf("EXECUTED"))), 1e-3);
        });
    List<String> all = cellsOf(profile.getCumulativeAsTableRow());
    assertEquals(List.of("Java Sequential", "3"), all.subList(0, 2));
    assertEquals(parent.getAccumulatedTotalTime(),
        Double.parseDouble(all.get(header.indexOf("Total"))), 1e-3);
  }
}
