package com.aparapi.internal.kernel;

import com.aparapi.Kernel;
import com.aparapi.ProfileReport;
import com.aparapi.device.Device;
import java.lang.ref.WeakReference;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The milliseconds that one class of kernel has spent on one device. Before there is a report, of
 * this thread or of any, its times are NaN and its reports are null.
 */
public class KernelDeviceProfile {
  private static final String[] STAGES = ProfilingEvent.getStagesNames();

  private static final class Total {
    final double[] stages = new double[STAGES.length];
    double all;
    long count;
    ProfileReport last;

    void add(ProfileReport report) {
      for (int stage = 0; stage < stages.length; ++stage)
        stages[stage] += report.getElapsedTime(stage);
      all += report.getExecutionTime();
      last = report;
      ++count;
    }

    double sum() { return last == null ? Double.NaN : all; }
    double sum(int stage) { return last == null ? Double.NaN : stages[stage]; }
    double latest(int stage) { return last == null ? Double.NaN : last.getElapsedTime(stage); }
    double latest(int from, int to) {
      return last == null ? Double.NaN : last.getElapsedTime(from, to);
    }
    WeakReference<ProfileReport> report() {
      return last == null ? null : new WeakReference<>(last);
    }
  }

  private final KernelProfile parent;
  private final Class<? extends Kernel> kernelClass;
  private final Device device;
  private final Total total = new Total();
  private final Map<Thread, Total> threads = new WeakHashMap<>();
  private final ThreadLocal<Stopwatch> watches = ThreadLocal.withInitial(Stopwatch::new);

  /** The parent and its observer get each report. */
  public KernelDeviceProfile(
      KernelProfile parent, Class<? extends Kernel> kernelClass, Device device) {
    this.parent = Objects.requireNonNull(parent, "parent is null");
    this.kernelClass = kernelClass;
    this.device = device;
  }

  /** Ends a stage on this thread. START begins a report, and EXECUTED completes it. */
  public void onEvent(ProfilingEvent stage) {
    Stopwatch watch = watches.get();
    watch.mark(stage);
    if (stage != ProfilingEvent.EXECUTED) return;
    watches.remove();
    add(watch);
  }

  @SuppressWarnings("deprecation") // Java 8 has no Thread.threadId.
  void add(Stopwatch watch) {
    ProfileReport report = new ProfileReport(Thread.currentThread().getId(), kernelClass, device);
    synchronized (this) {
      Total own = own();
      report.setProfileReport(own.count + 1, watch.ends);
      own.add(report);
      total.add(report);
    }
    parent.receive(this, report);
  }

  private Total own() {
    return threads.computeIfAbsent(Thread.currentThread(), thread -> new Total());
  }

  public Device getDevice() { return device; }

  public synchronized WeakReference<ProfileReport> getReportCurrentThread() {
    return own().report();
  }
  public synchronized double getElapsedTimeCurrentThread(int stage) { return own().latest(stage); }
  public synchronized double getElapsedTimeCurrentThread(int from, int to) {
    return own().latest(from, to);
  }
  public synchronized double getCumulativeElapsedTimeAllCurrentThread() { return own().sum(); }
  /** Aparapi spells it so. */
  public synchronized double getCumulativeElapsedTimeCurrrentThread(ProfilingEvent stage) {
    return own().sum(stage.ordinal());
  }

  public synchronized WeakReference<ProfileReport> getReportLastThread() { return total.report(); }
  public synchronized double getElapsedTimeLastThread(int stage) { return total.latest(stage); }
  public synchronized double getElapsedTimeLastThread(int from, int to) {
    return total.latest(from, to);
  }
  public synchronized double getCumulativeElapsedTimeAllGlobal() { return total.sum(); }
  public synchronized double getCumulativeElapsedTimeGlobal(ProfilingEvent stage) {
    return total.sum(stage.ordinal());
  }

  // A row has the device, the count of reports that it covers, each stage after START, and their
  // sum.
  public static synchronized String getTableHeader() {
    return row("Device", "Count", stage -> STAGES[stage], "Total");
  }
  public synchronized String getLastAsTableRow() {
    return row(Math.min(total.count, 1), total::latest);
  }
  public synchronized String getCumulativeAsTableRow() { return row(total.count, total::sum); }
  public synchronized String getAverageAsTableRow() { return row(total.count, this::mean); }

  private double mean(int stage) { return total.sum(stage) / total.count; }

  private String row(long count, IntToDoubleFunction time) {
    return row(device.getShortDescription(), Long.toString(count),
        stage
        -> text(time.applyAsDouble(stage)),
        text(IntStream.range(1, STAGES.length).mapToDouble(time).sum()));
  }

  private static String row(String name, String count, IntFunction<String> cell, String sum) {
    return IntStream.rangeClosed(1, STAGES.length)
        .mapToObj(stage -> String.format(" %17s", stage < STAGES.length ? cell.apply(stage) : sum))
        .collect(Collectors.joining("", String.format("%-32s %8s", name, count), ""));
  }

  private static String text(double time) { return String.format(Locale.ROOT, "%.3f", time); }

  /** The count of executions, and the mean time of each stage. */
  @Override
  public synchronized String toString() {
    return IntStream.range(1, STAGES.length)
        .mapToObj(stage -> " " + STAGES[stage] + "=" + text(mean(stage)))
        .collect(Collectors.joining(
            "", device.getShortDescription() + ": " + total.count + " runs, mean ms", ""));
  }
}
