package com.aparapi.internal.run;

import com.aparapi.device.Device;
import com.aparapi.exception.AparapiJNIException;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** A device of the engine. The native library makes these. */
public final class Hardware {
  private static List<Hardware> all;

  public final long pointer;
  /** From 1 on, in the order of preference. */
  public final long id;
  public final Device.TYPE type;
  public final String name;
  public final String platform;
  public final String vendor;
  public final String version;
  public final long memory;
  public final long largestAllocation;
  public final long sharedBytes;
  public final int computeUnits;
  public final int largestGroup;
  final boolean hasDoubles;
  private final boolean isOpenCL;

  /** devices.cpp has the same order. */
  Hardware(String[] words, long[] numbers) {
    type = Device.TYPE.valueOf(words[0]);
    name = words[1];
    platform = words[2];
    vendor = words[3];
    version = words[4];
    pointer = numbers[0];
    id = numbers[1];
    memory = numbers[2];
    largestAllocation = numbers[3];
    sharedBytes = numbers[4];
    computeUnits = (int) numbers[5];
    largestGroup = (int) numbers[6];
    hasDoubles = numbers[7] != 0;
    isOpenCL = numbers[8] != 0;
  }

  /** None if the engine does not start, and a warning says why. */
  public static synchronized List<Hardware> all() {
    if (all != null) return all;
    String problem = "Kiln's native library does not load: " + Engine.problem();
    try {
      if (Engine.isLoaded()) return all = Arrays.asList(Engine.onDeepStack(Engine::devices));
    } catch (AparapiJNIException failure) {
      problem = "Kiln has no device: " + failure.getMessage();
    }
    if (Log.IS_STRICT) throw new IllegalStateException(problem);
    Log.warnOnce("Check your environment. " + problem + ". Kernels run on the Java thread pool.");
    return all = Collections.emptyList();
  }

  /** The OpenCL device that is this one, or else is most like it. */
  public Hardware throughOpenCL() {
    if (isOpenCL) return this;
    try {
      Comparator<Hardware> unlike = Comparator.comparing(other -> !other.name.equals(name));
      return Collections.min(Arrays.asList(Engine.onDeepStack(Engine::openCLDevices)),
          unlike.thenComparing(other -> other.type != type));
    } catch (AparapiJNIException failure) {
      throw new AparapiJNIException(
          "bind needs an OpenCL driver, but " + failure.getMessage(), failure);
    }
  }
}
