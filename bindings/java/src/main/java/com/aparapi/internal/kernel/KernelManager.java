package com.aparapi.internal.kernel;

import com.aparapi.Config;
import com.aparapi.Kernel;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.internal.opencl.OpenCLPlatform;
import java.lang.reflect.Constructor;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Keeps the preferred devices and the profile of each class of kernel. */
public class KernelManager {
  public static class DeprecatedMethods {
    public DeprecatedMethods() {}

    /** Null if there is none. */
    public static Device firstDevice(Device.TYPE type) {
      return devicesOf(type).stream().findFirst().orElse(null);
    }
    public static Device bestGPU() { return firstDevice(Device.TYPE.GPU); }
    public static Device bestACC() { return firstDevice(Device.TYPE.ACC); }
  }

  private static volatile KernelManager instance = new KernelManager(true);

  static {
    if (Config.dumpProfilesOnExit) {
      Runtime.getRuntime().addShutdownHook(new Thread(() -> {
        StringBuilder summary = new StringBuilder();
        instance.reportProfilingSummary(summary);
        System.out.print(summary);
      }));
    }
  }

  private final Map<Class<?>, KernelPreferences> preferences = new LinkedHashMap<>();
  private final Map<Class<?>, KernelProfile> profiles = new LinkedHashMap<>();
  private final Map<Class<?>, Kernel> sharedKernels = new HashMap<>();
  private volatile KernelPreferences defaults;
  private volatile LinkedHashSet<Device> initialDevices;

  protected KernelManager() { this(false); }

  /** The first manager is lazy, so that a program which asks for the JVM opens no driver. */
  @SuppressWarnings("this-escape")
  private KernelManager(boolean isLazy) {
    defaults = new KernelPreferences(this, null);
    if (!isLazy) setup();
  }

  protected void setup() {
    initialDevices = createDefaultPreferredDevices();
    defaults = createDefaultPreferences();
  }

  protected KernelPreferences createDefaultPreferences() {
    return new KernelPreferences(this, null);
  }

  LinkedHashSet<Device> initialDevices() {
    if (initialDevices == null) initialDevices = createDefaultPreferredDevices();
    return initialDevices;
  }

  protected List<Device.TYPE> getPreferredDeviceTypes() {
    return Arrays.asList(
        Device.TYPE.ACC, Device.TYPE.GPU, Device.TYPE.CPU, Device.TYPE.ALT, Device.TYPE.JTP);
  }

  protected LinkedHashSet<Device> createDefaultPreferredDevices() {
    LinkedHashSet<Device> devices = new LinkedHashSet<>();
    for (Device.TYPE type : getPreferredDeviceTypes()) {
      if (type == Device.TYPE.GPU || type == Device.TYPE.ACC) {
        OpenCLDevice.listDevices(type)
            .stream()
            .sorted(type == Device.TYPE.GPU ? getDefaultGPUComparator()
                                            : getDefaultAcceleratorComparator())
            .forEachOrdered(devices::add);
      } else {
        devices.addAll(devicesOf(type));
      }
    }
    return devices;
  }

  // The better comes first. By default that is Kiln's own order.
  protected Comparator<OpenCLDevice> getDefaultGPUComparator() { return Device::compareTo; }
  protected Comparator<OpenCLDevice> getDefaultAcceleratorComparator() { return Device::compareTo; }

  /** Whether the left looks faster: by compute units, unless either is NVIDIA's. */
  protected static boolean selectLhs(OpenCLDevice left, OpenCLDevice right) {
    if (isNvidias(left) || isNvidias(right)) return selectLhsIfCUDA(left, right);
    return left.getMaxComputeUnits() > right.getMaxComputeUnits();
  }

  /** By the largest group and then by memory, since NVIDIA's units are larger than others'. */
  protected static boolean selectLhsIfCUDA(OpenCLDevice left, OpenCLDevice right) {
    return Comparator.comparingInt(OpenCLDevice::getMaxWorkGroupSize)
               .thenComparingLong(OpenCLDevice::getGlobalMemSize)
               .compare(left, right)
        > 0;
  }

  private static boolean isNvidias(OpenCLDevice device) {
    OpenCLPlatform platform = device.getOpenCLPlatform();
    return platform != null && String.valueOf(platform.getVendor()).contains("NVIDIA");
  }

  static List<? extends Device> devicesOf(Device.TYPE type) {
    switch (type) {
      case JTP: return Collections.singletonList(JavaDevice.THREAD_POOL);
      case SEQ: return Collections.singletonList(JavaDevice.SEQUENTIAL);
      case ALT: return Collections.singletonList(JavaDevice.ALTERNATIVE_ALGORITHM);
      default: return OpenCLDevice.listDevices(type);
    }
  }

  public static KernelManager instance() { return instance; }

  public static void setKernelManager(KernelManager manager) {
    instance = Objects.requireNonNull(manager, "manager is null");
  }

  /** One kernel of the class, made by its constructor without parameters. */
  public static <T extends Kernel> T sharedKernelInstance(Class<T> kernelClass) {
    Map<Class<?>, Kernel> kernels = instance.sharedKernels;
    synchronized (kernels) {
      try {
        if (!kernels.containsKey(kernelClass)) {
          Constructor<T> constructor = kernelClass.getDeclaredConstructor();
          constructor.setAccessible(true);
          kernels.put(kernelClass, constructor.newInstance());
        }
        return kernelClass.cast(kernels.get(kernelClass));
      } catch (ReflectiveOperationException failure) {
        throw new IllegalArgumentException(
            kernelClass.getName() + " cannot be made without arguments", failure);
      }
    }
  }

  public Device bestDevice() { return getDefaultPreferences().getPreferredDevice(null); }

  public KernelPreferences getDefaultPreferences() { return defaults; }

  public synchronized KernelPreferences getPreferences(Kernel kernel) {
    return preferences.computeIfAbsent(
        kernel.getClass(), key -> new KernelPreferences(this, kernel.getClass()));
  }

  /** For all kernels of its class. */
  public void setPreferredDevices(Kernel kernel, LinkedHashSet<Device> devices) {
    getPreferences(kernel).setPreferredDevices(devices);
  }

  public void setDefaultPreferredDevices(LinkedHashSet<Device> devices) {
    getDefaultPreferences().setPreferredDevices(devices);
  }

  public synchronized KernelProfile getProfile(Class<? extends Kernel> kernelClass) {
    return profiles.computeIfAbsent(kernelClass, key -> new KernelProfile(kernelClass));
  }

  public synchronized void reportDeviceUsage(StringBuilder out, boolean withProfiles) {
    out.append("Device Usage by Kernel Subclass\n");
    profiles.forEach((kernelClass, profile) -> {
      out.append(kernelClass.getName()).append(":\n");
      for (KernelDeviceProfile used : profile.getDeviceProfiles()) {
        out.append("  using ")
            .append(withProfiles ? used : used.getDevice().getShortDescription())
            .append('\n');
      }
      if (!preferences.containsKey(kernelClass)) return;
      for (Device device : preferences.get(kernelClass).getFailedDevices()) {
        out.append("  failed on ").append(device.getShortDescription()).append('\n');
      }
    });
  }

  public synchronized void reportProfilingSummary(StringBuilder out) {
    out.append("Profiles by Kernel Subclass\n");
    profiles.forEach((kernelClass, profile) -> {
      out.append(kernelClass.getName()).append(":\n");
      profile.getDeviceProfiles().forEach(used -> out.append("  ").append(used).append('\n'));
    });
  }
}
