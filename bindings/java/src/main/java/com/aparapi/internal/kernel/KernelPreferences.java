package com.aparapi.internal.kernel;

import com.aparapi.Kernel;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** The devices to try for one class of kernel, in order, and those that have failed it. */
public final class KernelPreferences {
  private final Supplier<? extends Collection<Device>> defaults;
  private final Set<Device> failed = new LinkedHashSet<>();
  private List<Device> own;

  KernelPreferences(Supplier<? extends Collection<Device>> defaults) { this.defaults = defaults; }

  /** With those that have failed. */
  synchronized List<Device> all() { return new ArrayList<>(own != null ? own : defaults.get()); }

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

  synchronized void setPreferredDevices(Collection<Device> devices) {
    own = new ArrayList<>(devices);
    failed.clear();
  }

  /** False if that was known. */
  synchronized boolean markFailed(Device device) { return failed.add(device); }
}
