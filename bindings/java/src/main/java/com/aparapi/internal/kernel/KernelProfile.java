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
public class KernelProfile {
  /** Nanoseconds in a millisecond. */
  public static final double MILLION = 1e6;

  private final Class<? extends Kernel> kernelClass;
  private final Map<Device, KernelDeviceProfile> devices = new LinkedHashMap<>();
  private volatile IProfileReportObserver observer;
  private ProfileReport last;
  private KernelDeviceProfile lastProfile;

  public KernelProfile(Class<? extends Kernel> kernelClass) { this.kernelClass = kernelClass; }

  synchronized KernelDeviceProfile on(Device device) {
    return devices.computeIfAbsent(device, key -> new KernelDeviceProfile(this, kernelClass, key));
  }

  void receive(KernelDeviceProfile from, ProfileReport report) {
    synchronized (this) {
      devices.putIfAbsent(from.getDevice(), from);
      lastProfile = from;
      last = report;
    }
    IProfileReportObserver current = observer;
    if (current != null)
      current.receiveReport(kernelClass, from.getDevice(), new WeakReference<>(report));
  }

  public void setReportObserver(IProfileReportObserver observer) { this.observer = observer; }
  public IProfileReportObserver getReportObserver() { return observer; }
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
        .filter(time -> !Double.isNaN(time))
        .sum();
  }

  /** Null before the first execution. */
  public synchronized KernelDeviceProfile getLastDeviceProfile() { return lastProfile; }

  /** Null if the device has not run it. */
  public synchronized KernelDeviceProfile getDeviceProfile(Device device) {
    return devices.get(device);
  }
  public synchronized Collection<Device> getDevices() { return new ArrayList<>(devices.keySet()); }
  public synchronized Collection<KernelDeviceProfile> getDeviceProfiles() {
    return new ArrayList<>(devices.values());
  }
}
