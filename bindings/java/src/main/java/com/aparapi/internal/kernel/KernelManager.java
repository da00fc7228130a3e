package com.aparapi.internal.kernel;

import com.aparapi.Config;
import com.aparapi.Kernel;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import com.aparapi.device.OpenCLDevice;
import java.lang.reflect.Constructor;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Keeps the preferred devices and the profile of each class of kernel. */
public class KernelManager {
  public static final class DeprecatedMethods {
    private DeprecatedMethods() {}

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
  private final KernelPreferences defaults = new KernelPreferences(this::initialDevices);
  private volatile LinkedHashSet<Device> initialDevices;

  protected KernelManager() { this(false); }

  /** The first manager is lazy, so that a program which asks for the JVM opens no driver. */
  @SuppressWarnings("this-escape")
  private KernelManager(boolean isLazy) {
    if (!isLazy) setup();
  }

  protected void setup() { initialDevices(); }

  private LinkedHashSet<Device> initialDevices() {
    if (initialDevices == null) initialDevices = createDefaultPreferredDevices();
    return initialDevices;
  }

  protected List<Device.TYPE> getPreferredDeviceTypes() {
    return Arrays.asList(
        Device.TYPE.ACC, Device.TYPE.GPU, Device.TYPE.CPU, Device.TYPE.ALT, Device.TYPE.JTP);
  }

  protected LinkedHashSet<Device> createDefaultPreferredDevices() {
    LinkedHashSet<Device> devices = new LinkedHashSet<>();
    for (Device.TYPE type : getPreferredDeviceTypes()) devices.addAll(devicesOf(type));
    return devices;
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
        kernel.getClass(), key -> new KernelPreferences(() -> getDefaultPreferences().all()));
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
