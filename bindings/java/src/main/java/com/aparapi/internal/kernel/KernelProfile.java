package com.aparapi.internal.kernel;

import com.aparapi.IProfileReportObserver;
import com.aparapi.Kernel;
import com.aparapi.ProfileReport;
import com.aparapi.device.Device;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** The milliseconds that one class of kernel has spent on each device. */
public final class KernelProfile {
  private final Class<? extends Kernel> kernelClass;
  private final Map<Device, KernelDeviceProfile> devices = new LinkedHashMap<>();
  private volatile IProfileReportObserver observer;
  private ProfileReport last;

  KernelProfile(Class<? extends Kernel> kernelClass) { this.kernelClass = kernelClass; }

  void add(Device device, long[] ends) {
    ProfileReport report;
    synchronized (this) {
      report = devices.computeIfAbsent(device, key -> new KernelDeviceProfile(kernelClass, key))
                   .add(ends);
      last = report;
    }
    IProfileReportObserver current = observer;
    if (current != null) current.receiveReport(kernelClass, device, new WeakReference<>(report));
  }

  public void setReportObserver(IProfileReportObserver observer) { this.observer = observer; }
  public boolean isObserved() { return observer != null; }

  // These two are NaN before the first execution.
  public synchronized double getLastExecutionTime() {
    return last == null ? Double.NaN : last.getExecutionTime();
  }
  public synchronized double getLastConversionTime() {
    return last == null ? Double.NaN : last.getConversionTime();
  }

  public synchronized double getAccumulatedTotalTime() {
    return devices.values()
        .stream()
        .mapToDouble(KernelDeviceProfile::getCumulativeElapsedTimeAllGlobal)
        .sum();
  }

  /** Null if the device has not run it. */
  public synchronized KernelDeviceProfile getDeviceProfile(Device device) {
    return devices.get(device);
  }
  public synchronized Collection<Device> getDevices() { return new ArrayList<>(devices.keySet()); }
  public synchronized Collection<KernelDeviceProfile> getDeviceProfiles() {
    return new ArrayList<>(devices.values());
  }
}
