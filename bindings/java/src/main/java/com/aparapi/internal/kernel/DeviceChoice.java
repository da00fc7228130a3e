package com.aparapi.internal.kernel;

import com.aparapi.Config;
import com.aparapi.Kernel;
import com.aparapi.Kernel.EXECUTION_MODE;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.internal.run.Hardware;
import com.aparapi.internal.run.Log;
import com.aparapi.internal.run.Run;
import com.aparapi.internal.run.Unsuitable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Where one kernel runs: by its execution mode or its class's preferences, until a device works.
 */
public final class DeviceChoice {
  private final Kernel kernel;
  private final Set<EXECUTION_MODE> modes = new LinkedHashSet<>();
  /** Those after the one that was last taken from that list. */
  private final List<EXECUTION_MODE> nextModes = new ArrayList<>();
  private EXECUTION_MODE mode = EXECUTION_MODE.AUTO;
  /** The first choice when it last ran, and where it did run. */
  private volatile Device[] last = {null, null};

  DeviceChoice(Kernel kernel) {
    this.kernel = kernel;
    if (Config.executionMode != null) {
      addModes(Arrays.stream(Config.executionMode.split(","))
                   .map(DeviceChoice::parse)
                   .collect(Collectors.toList()));
    }
  }

  DeviceChoice(Kernel kernel, DeviceChoice original) {
    this.kernel = kernel;
    modes.addAll(original.modes);
    nextModes.addAll(original.nextModes);
    mode = original.mode;
  }

  private static EXECUTION_MODE parse(String name) {
    try {
      return EXECUTION_MODE.valueOf(name.trim().toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException unknown) {
      Log.warnOnce("com.aparapi.executionMode has \"" + name + "\", which is none of "
          + Arrays.toString(EXECUTION_MODE.values()) + ". Using AUTO.");
      return EXECUTION_MODE.AUTO;
    }
  }

  public EXECUTION_MODE mode() { return mode; }
  public void setMode(EXECUTION_MODE newMode) {
    mode = Objects.requireNonNull(newMode, "mode is null");
  }

  public void setOnlyMode(EXECUTION_MODE newMode) {
    modes.clear();
    addModes(Collections.singleton(newMode));
  }

  public void addModes(Collection<EXECUTION_MODE> more) {
    modes.addAll(more);
    nextModes.clear();
    nextModes.addAll(modes);
    tryNextMode();
  }

  public boolean hasNextMode() { return !nextModes.isEmpty(); }

  public void tryNextMode() {
    if (hasNextMode()) setMode(nextModes.remove(0));
  }

  private boolean isAutomatic() {
    return mode == EXECUTION_MODE.AUTO || mode == EXECUTION_MODE.NONE;
  }

  private KernelPreferences preferences() {
    return KernelManager.instance().getPreferences(kernel);
  }

  /** In the order to try them. In a mode that no device has, there are none. */
  private List<Device> candidates() {
    if (!isAutomatic()) {
      List<Device> devices =
          new ArrayList<>(KernelManager.devicesOf(Device.TYPE.valueOf(mode.name())));
      if (mode.isOpenCL()) devices.removeIf(device -> !kernel.isAllowDevice(device));
      return devices;
    }
    List<Device> devices = preferences().getPreferredDevices(kernel);
    if (devices.stream().noneMatch(JavaDevice.class ::isInstance))
      devices.add(JavaDevice.THREAD_POOL);
    return devices;
  }

  private Device first() {
    return candidates().stream().findFirst().orElse(JavaDevice.THREAD_POOL);
  }

  public Device target() {
    Device first = first();
    Device[] known = last;
    return first.equals(known[0]) ? known[1] : first;
  }

  private List<Device> candidates(Device pinned) {
    List<Device> devices = candidates();
    if (pinned == null || !(isAutomatic() || mode.isOpenCL())) return devices;
    if (isAutomatic() && !preferences().isDeviceAmongPreferredDevices(pinned)) {
      throw new AssertionError("the range is for " + pinned.getShortDescription()
          + ", which is not among the preferred devices of " + this);
    }
    if (devices.remove(pinned) || !isAutomatic()) devices.add(0, pinned);
    return devices;
  }

  /** The candidates that compile kernels or, if there are none, every device that does. */
  List<? extends Device> compilers() {
    List<Device> devices = candidates();
    devices.removeIf(device -> !(device instanceof OpenCLDevice));
    return devices.isEmpty() ? OpenCLDevice.listDevices(null) : devices;
  }

  Device lastUsed() { return last[1]; }

  /** Offers an execution to each device in turn, and gives one warning for all that refuse it. */
  Run open(Device pinned, Function<Device, Run> offer) {
    Refusals refusals = new Refusals();
    EXECUTION_MODE wanted = mode;
    while (true) {
      List<Device> devices = candidates(pinned);
      for (Device device : devices) {
        Run run = refusals.offer(device, offer);
        if (run == null) continue;
        refusals.report(device);
        if (!refusals.isLasting) mode = wanted;
        last = new Device[] {first(), device};
        return run;
      }
      // Having no device at all has had its own warning.
      if (devices.isEmpty() && !Hardware.all().isEmpty())
        refusals.add("there is no " + mode + " device");
      refusals.isLasting |= devices.isEmpty();
      nextModes.remove(mode);
      mode = hasNextMode() ? nextModes.remove(0) : EXECUTION_MODE.JTP;
    }
  }

  private final class Refusals {
    final Set<String> reasons = new LinkedHashSet<>();
    String heading;
    /** One that every other OpenCLDevice would repeat. */
    Unsuitable general;
    /** Whether another execution would meet any of them. */
    boolean isLasting;
    boolean isNews;

    /** Null if the device refuses. */
    Run offer(Device device, Function<Device, Run> offer) {
      Unsuitable refusal = general;
      try {
        if (general == null || device instanceof JavaDevice) return offer.apply(device);
      } catch (Unsuitable own) {
        refusal = own;
      }
      add((refusal.isGeneral() ? "" : device.getShortDescription() + ": ") + refusal.getMessage());
      if (refusal.isGeneral()) general = refusal;
      if (refusal.isLasting() && isAutomatic()) isNews |= preferences().markFailed(device);
      isLasting |= refusal.isLasting();
      return null;
    }

    void add(String reason) {
      if (heading == null) {
        heading = (isAutomatic() ? "Device" : "Execution mode " + mode) + " failed for "
            + DeviceChoice.this + ": ";
      }
      if (Log.IS_STRICT) throw new IllegalStateException(heading + reason);
      reasons.add(reason);
    }

    void report(Device next) {
      if (reasons.isEmpty()) return;
      String cause = String.join("; ", reasons);
      if (Log.isFirst(kernel.getClass(), cause) || isNews) {
        Log.warn(heading + cause + ". Trying next device: " + next.getShortDescription());
      }
    }
  }

  @Override
  public String toString() {
    String name = kernel.getClass().getName().replaceFirst(".*\\.", "");
    if (!isAutomatic()) return name + ", modes=" + modes + ", current = " + mode;
    return candidates()
        .stream()
        .map(Device::getShortDescription)
        .collect(Collectors.joining("|", name + ", devices={", "}"));
  }
}
