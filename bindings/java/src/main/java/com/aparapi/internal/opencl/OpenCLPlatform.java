package com.aparapi.internal.opencl;

import com.aparapi.device.OpenCLDevice;
import com.aparapi.internal.run.Hardware;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The devices of one OpenCL driver, of CUDA, or of Kiln's CPU back end. */
public class OpenCLPlatform {
  private static volatile List<OpenCLPlatform> cached;

  private final String version;
  private final String vendor;
  private final String name;
  private final List<OpenCLDevice> devices = new ArrayList<>();

  /** One on which to call {@link #getOpenCLPlatforms}. */
  public OpenCLPlatform() { this(0, "", "", ""); }

  /** One with no devices yet. Kiln has no use for the id. */
  public OpenCLPlatform(long id, String version, String vendor, String name) {
    this.version = version;
    this.vendor = vendor;
    this.name = name;
  }

  public List<OpenCLPlatform> getOpenCLPlatforms() {
    List<OpenCLPlatform> platforms = cached;
    if (platforms == null) cached = platforms = getUncachedOpenCLPlatforms();
    return new ArrayList<>(platforms);
  }

  /** New objects for the same devices, without the changes made to earlier ones. */
  public static List<OpenCLPlatform> getUncachedOpenCLPlatforms() {
    Map<String, OpenCLPlatform> platforms = new LinkedHashMap<>();
    for (Hardware hardware : Hardware.all()) {
      OpenCLPlatform platform = platforms.computeIfAbsent(hardware.platform,
          name -> new OpenCLPlatform(0, hardware.version, hardware.vendor, name));
      OpenCLDevice device = new OpenCLDevice(platform, hardware.id, hardware.type);
      platform.addOpenCLDevice(device);
      device.configure();
    }
    return new ArrayList<>(platforms.values());
  }

  public static void forget() { cached = null; }

  public void addOpenCLDevice(OpenCLDevice device) {
    devices.add(Objects.requireNonNull(device, "device is null"));
  }

  public List<OpenCLDevice> getOpenCLDevices() { return new ArrayList<>(devices); }
  public String getName() { return name; }
  public String getVendor() { return vendor; }
  public String getVersion() { return version; }

  @Override
  public String toString() {
    return name + " (" + vendor + ", " + version + ")";
  }
}
