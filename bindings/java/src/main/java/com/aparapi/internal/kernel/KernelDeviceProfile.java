package com.aparapi.internal.kernel;

import com.aparapi.Kernel;
import com.aparapi.ProfileReport;
import com.aparapi.device.Device;
import java.lang.ref.WeakReference;
import java.util.Locale;
import java.util.Map;
import java.util.WeakHashMap;

/** The milliseconds that one class of kernel has spent on one device. */
public final class KernelDeviceProfile {
  private static final class Total {
    final double[] stages = new double[ProfilingEvent.values().length];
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
  }

  private final Class<? extends Kernel> kernelClass;
  private final Device device;
  private final Total total = new Total();
  private final Map<Thread, Total> threads = new WeakHashMap<>();

  KernelDeviceProfile(Class<? extends Kernel> kernelClass, Device device) {
    this.kernelClass = kernelClass;
    this.device = device;
  }

  synchronized ProfileReport add(long[] ends) {
    Total own = threads.computeIfAbsent(Thread.currentThread(), thread -> new Total());
    ProfileReport report = new ProfileReport(kernelClass, device, own.count + 1, ends);
    own.add(report);
    total.add(report);
    return report;
  }

  public Device getDevice() { return device; }
  public synchronized double getCumulativeElapsedTimeAllGlobal() { return total.all; }
  public synchronized WeakReference<ProfileReport> getReportLastThread() {
    return new WeakReference<>(total.last);
  }

  /** NaN if this thread has not run it. */
  public synchronized double getCumulativeElapsedTimeAllCurrentThread() {
    Total own = threads.get(Thread.currentThread());
    return own == null ? Double.NaN : own.all;
  }

  /** Null if this thread has not run it. */
  public synchronized WeakReference<ProfileReport> getReportCurrentThread() {
    Total own = threads.get(Thread.currentThread());
    return own == null ? null : new WeakReference<>(own.last);
  }

  /** The count of executions, and the mean time of each stage. */
  @Override
  public synchronized String toString() {
    StringBuilder text =
        new StringBuilder(device.getShortDescription() + ": " + total.count + " runs, mean ms");
    for (int stage = 1; stage < total.stages.length; ++stage) {
      text.append(String.format(Locale.ROOT, " %s=%.3f", ProfilingEvent.values()[stage],
          total.stages[stage] / total.count));
    }
    return text.toString();
  }
}
