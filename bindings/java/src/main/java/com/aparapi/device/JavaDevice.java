package com.aparapi.device;

import com.aparapi.Range;

/** The ways to run a kernel on the JVM itself. */
public final class JavaDevice extends Device {
  public static final JavaDevice THREAD_POOL = new JavaDevice(TYPE.JTP, "Java Thread Pool", -3);
  public static final JavaDevice ALTERNATIVE_ALGORITHM =
      new JavaDevice(TYPE.ALT, "Java Alternative Algorithm", -2);
  public static final JavaDevice SEQUENTIAL = new JavaDevice(TYPE.SEQ, "Java Sequential", -1);

  private final String name;
  private final long id;

  private JavaDevice(TYPE type, String name, long id) {
    this.type = type;
    this.name = name;
    this.id = id;
    maxWorkGroupSize = type == TYPE.SEQ ? 1 : Range.MAX_GROUP_SIZE;
    maxWorkItemSize = new int[] {maxWorkGroupSize, maxWorkGroupSize, maxWorkGroupSize};
  }

  @Override
  public long getDeviceId() {
    return id;
  }

  @Override
  public String getShortDescription() {
    return name;
  }

  @Override
  public String toString() {
    return name;
  }
}
