package com.aparapi.internal.kernel;

import com.aparapi.Kernel;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** The devices to try for one class of kernel, in order, and those that have failed it. */
public class KernelPreferences {
  private final KernelManager manager;
  private final Class<? extends Kernel> kernelClass;
  private final Set<Device> failed = new LinkedHashSet<>();
  private List<Device> own;

  /** A class starts with the manager's default preferences. Those have a null class. */
  public KernelPreferences(KernelManager manager, Class<? extends Kernel> kernelClass) {
    this.manager = Objects.requireNonNull(manager, "manager is null");
    this.kernelClass = kernelClass;
  }

  public Class<? extends Kernel> getKernelClass() { return kernelClass; }

  /** With those that have failed. */
  private synchronized List<Device> all() {
    if (own != null) return new ArrayList<>(own);
    KernelPreferences defaults = kernelClass == null ? this : manager.getDefaultPreferences();
    return defaults == this ? new ArrayList<>(manager.initialDevices()) : defaults.all();
  }

  /** Those that have not failed, and that the kernel, unless it is null, can use. */
  public List<Device> getPreferredDevices(Kernel kernel) {
    List<Device> devices = all();
    devices.removeAll(getFailedDevices());
    if (kernel != null) {
      devices.removeIf(device
          -> !kernel.isAllowDevice(device)
              || (device == JavaDevice.ALTERNATIVE_ALGORITHM && !kernel.hasFallbackAlgorithm()));
    }
    return devices;
  }

  /** Null if there is none. */
  public Device getPreferredDevice(Kernel kernel) {
    // With no kernel to ask, an alternative algorithm is no place to run.
    return getPreferredDevices(kernel)
        .stream()
        .filter(device -> kernel != null || device != JavaDevice.ALTERNATIVE_ALGORITHM)
        .findFirst()
        .orElse(null);
  }

  public boolean isDeviceAmongPreferredDevices(Device device) { return all().contains(device); }

  public synchronized List<Device> getFailedDevices() { return new ArrayList<>(failed); }

  public synchronized void setPreferredDevices(LinkedHashSet<Device> devices) {
    own = new ArrayList<>(devices);
    failed.clear();
  }

  /** False if that was known. */
  synchronized boolean markFailed(Device device) { return failed.add(device); }
}
