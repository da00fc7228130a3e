package com.aparapi.device;

import com.aparapi.Range;
import com.aparapi.internal.opencl.Binding;
import com.aparapi.internal.opencl.OpenCLArgDescriptor;
import com.aparapi.internal.opencl.OpenCLKernel;
import com.aparapi.internal.opencl.OpenCLPlatform;
import com.aparapi.internal.opencl.OpenCLProgram;
import com.aparapi.internal.run.Hardware;
import com.aparapi.opencl.OpenCL;
import java.io.InputStream;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** One of Kiln's devices: a CUDA GPU, an OpenCL device, or its own CPU back end. */
public class OpenCLDevice extends Device {
  public interface DeviceSelector {
    /** The device if it will do, or else null. */
    OpenCLDevice select(OpenCLDevice device);
  }

  public interface DeviceComparitor {
    /** The better of the two. */
    OpenCLDevice select(OpenCLDevice left, OpenCLDevice right);
  }

  /** Stands behind a bound interface. */
  public static class OpenCLInvocationHandler<T extends OpenCL<T>> implements InvocationHandler {
    private final OpenCLProgram program;
    private final Map<String, OpenCLKernel> kernels;

    /** A kernel's key is its method's name or, to tell overloads apart, the method's toString. */
    public OpenCLInvocationHandler(OpenCLProgram program, Map<String, OpenCLKernel> kernels) {
      this.program = Objects.requireNonNull(program, "program is null");
      this.kernels = Objects.requireNonNull(kernels, "kernels is null");
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) {
      if (method.getParameterCount() > 0 && method.getParameterTypes()[0] == Range.class) {
        OpenCLKernel kernel =
            kernels.getOrDefault(method.toString(), kernels.get(method.getName()));
        if (kernel == null)
          throw new IllegalArgumentException("kernels has no " + method.getName());
        kernel.invoke(arguments);
        return proxy;
      }
      switch (method.getName()) {
        case "dispose": program.dispose(); return proxy;
        case "getProfileInfo": return program.getProfileInfo();
        case "toString": return program.toString();
        case "hashCode": return System.identityHashCode(proxy);
        case "equals": return proxy == arguments[0];
        default: return proxy;
      }
    }
  }

  private static final ThreadLocal<Boolean> IS_CONFIGURING = ThreadLocal.withInitial(() -> false);
  private static volatile IOpenCLDeviceConfigurator configurator;

  private final OpenCLPlatform platform;
  private final long id;
  private final Hardware hardware;
  private String name;
  private int maxComputeUnits;
  private long localMemSize;
  private long globalMemSize;
  private long maxMemAllocSize;
  private boolean isSharedMemory = true;

  /**
   * With the id of a listed device, it is that one. Any other holds its settings, and runs
   * nothing.
   */
  public OpenCLDevice(OpenCLPlatform platform, long id, TYPE type) {
    this.platform = platform;
    this.id = id;
    this.type = Objects.requireNonNull(type, "type is null");
    hardware = Hardware.all().stream().filter(known -> known.id == id).findFirst().orElse(null);
    if (hardware == null) return;
    name = hardware.name;
    maxComputeUnits = hardware.computeUnits;
    localMemSize = hardware.sharedBytes;
    globalMemSize = hardware.memory;
    maxMemAllocSize = hardware.largestAllocation;
    maxWorkGroupSize = hardware.largestGroup;
    maxWorkItemSize = new int[] {maxWorkGroupSize, maxWorkGroupSize, maxWorkGroupSize};
  }

  /** Those of the type, or all if that is null. The best comes first. */
  public static List<OpenCLDevice> listDevices(TYPE type) {
    return new OpenCLPlatform()
        .getOpenCLPlatforms()
        .stream()
        .flatMap(platform -> platform.getOpenCLDevices().stream())
        .filter(device -> type == null || device.getType() == type)
        .sorted()
        .collect(Collectors.toList());
  }

  // These give null if no device will do.
  public static OpenCLDevice select(DeviceSelector selector) {
    return listDevices(null)
        .stream()
        .map(selector::select)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  public static OpenCLDevice select(DeviceComparitor comparitor) {
    return select(comparitor, null);
  }

  public static OpenCLDevice select(DeviceComparitor comparitor, TYPE type) {
    OpenCLDevice best = null;
    for (OpenCLDevice device : listDevices(type))
      best = best == null ? device : comparitor.select(best, device);
    return best;
  }

  /** It sees each device that is listed from now on. */
  public static void setConfigurator(IOpenCLDeviceConfigurator newConfigurator) {
    configurator = newConfigurator;
    OpenCLPlatform.forget();
  }

  public void configure() {
    IOpenCLDeviceConfigurator current = configurator;
    // A configurator may itself list devices, or call this.
    if (current == null || IS_CONFIGURING.get()) return;
    IS_CONFIGURING.set(true);
    try {
      current.configure(this);
    } finally {
      IS_CONFIGURING.remove();
    }
  }

  /** Builds OpenCL C, and gives an object whose methods run its kernels of the same names. */
  public <T extends OpenCL<T>> T bind(Class<T> kernels, String source) {
    return Binding.bind(this, kernels, source);
  }
  public <T extends OpenCL<T>> T bind(Class<T> kernels, InputStream source) {
    return bind(kernels, Binding.read(source));
  }
  /** The source is in the interface's annotations. */
  public <T extends OpenCL<T>> T bind(Class<T> kernels) { return bind(kernels, (String) null); }

  /** The parameters after the Range, in a method of a bound interface. */
  public List<OpenCLArgDescriptor> getArgs(Method method) { return OpenCLArgDescriptor.of(method); }

  /** Null unless it is a listed device. */
  public Hardware getHardware() { return hardware; }
  public OpenCLPlatform getOpenCLPlatform() { return platform; }
  public String getName() { return name; }
  public void setName(String name) { this.name = name; }
  public int getMaxComputeUnits() { return maxComputeUnits; }
  public void setMaxComputeUnits(int units) { maxComputeUnits = units; }
  public long getLocalMemSize() { return localMemSize; }
  public void setLocalMemSize(long bytes) { localMemSize = bytes; }
  public long getGlobalMemSize() { return globalMemSize; }
  public void setGlobalMemSize(long bytes) { globalMemSize = bytes; }
  public long getMaxMemAllocSize() { return maxMemAllocSize; }
  public void setMaxMemAllocSize(long bytes) { maxMemAllocSize = bytes; }
  /** It changes nothing: arrays are always copied. */
  public boolean isSharedMemory() { return isSharedMemory; }
  public void setSharedMemory(boolean isSharedMemory) { this.isSharedMemory = isSharedMemory; }
  public void setMaxWorkItemSize(int dim, int size) { maxWorkItemSize[dim] = size; }

  @Override
  public long getDeviceId() {
    return id;
  }

  private String platformName() { return platform == null ? "Unknown" : platform.getName(); }

  @Override
  public String getShortDescription() {
    return platformName() + "<" + type + ">";
  }

  @Override
  public String toString() {
    return "Device " + getDeviceId() + ": " + name + "\n  platform = " + platformName()
        + "\n  type = " + type + "\n  maxComputeUnits = " + maxComputeUnits
        + "\n  maxWorkItemSizes = " + Arrays.toString(maxWorkItemSize)
        + "\n  maxWorkGroupSize = " + maxWorkGroupSize + "\n  globalMemSize = " + globalMemSize
        + "\n  localMemSize = " + localMemSize;
  }
}
