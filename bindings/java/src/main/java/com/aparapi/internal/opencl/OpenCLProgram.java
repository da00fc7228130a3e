package com.aparapi.internal.opencl;

import com.aparapi.ProfileInfo;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.internal.run.Engine;
import com.aparapi.internal.run.Hardware;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** OpenCL C that has been built for a device. */
public final class OpenCLProgram {
  final Hardware hardware;
  List<ProfileInfo> events = new ArrayList<>();
  private long handle;

  public OpenCLProgram(OpenCLDevice device, String source) {
    if (device.getHardware() == null)
      throw new IllegalArgumentException("no device has the id " + device.getDeviceId());
    byte[] text = Objects.requireNonNull(source, "source is null").getBytes(StandardCharsets.UTF_8);
    hardware = device.getHardware().throughOpenCL();
    long pointer = hardware.pointer;
    handle = Engine.onDeepStack(() -> Engine.buildOpenCL(pointer, text));
  }

  /** OpenCLDevice.getArgs gives the arguments. */
  public OpenCLKernel createKernel(String name, List<OpenCLArgDescriptor> arguments) {
    return new OpenCLKernel(this, name, arguments);
  }

  long handle() {
    if (handle == 0) throw new IllegalStateException("this " + this + " has been disposed of");
    return handle;
  }

  public synchronized void dispose() {
    if (handle != 0) Engine.releaseOpenCL(handle);
    handle = 0;
  }

  /** The transfers and the launch of the last call. */
  public synchronized List<ProfileInfo> getProfileInfo() { return events; }

  @Override
  public String toString() {
    return "OpenCL program on " + hardware.name;
  }
}
