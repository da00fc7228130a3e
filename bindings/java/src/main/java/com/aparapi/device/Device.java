package com.aparapi.device;

import com.aparapi.Range;
import com.aparapi.internal.kernel.KernelManager;

/** Somewhere that kernels can run. */
public abstract class Device implements Comparable<Device> {
  public enum TYPE {
    UNKNOWN(Integer.MAX_VALUE),
    GPU(2),
    CPU(3),
    JTP(5),
    SEQ(6),
    ACC(1),
    ALT(4);

    /** Lower is faster, as a rule. */
    public final int rank;

    TYPE(int rank) { this.rank = rank; }
  }

  protected TYPE type = TYPE.UNKNOWN;
  protected int maxWorkGroupSize;
  protected int maxWorkItemDimensions = 3;
  protected int[] maxWorkItemSize = {0, 0, 0};

  public static Device best() { return KernelManager.instance().bestDevice(); }
  // These give null if there is no such device.
  public static Device bestGPU() { return firstGPU(); }
  public static Device bestACC() { return KernelManager.DeprecatedMethods.bestACC(); }
  public static Device firstGPU() { return first(TYPE.GPU); }
  public static Device firstCPU() { return first(TYPE.CPU); }
  public static Device first(TYPE type) {
    return KernelManager.DeprecatedMethods.firstDevice(type);
  }

  public abstract long getDeviceId();
  public abstract String getShortDescription();

  public TYPE getType() { return type; }
  public void setType(TYPE type) { this.type = type; }
  public int getMaxWorkGroupSize() { return maxWorkGroupSize; }
  public void setMaxWorkGroupSize(int size) { maxWorkGroupSize = size; }
  public int getMaxWorkItemDimensions() { return maxWorkItemDimensions; }
  public void setMaxWorkItemDimensions(int dims) { maxWorkItemDimensions = dims; }
  public int[] getMaxWorkItemSize() { return maxWorkItemSize; }
  public void setMaxWorkItemSize(int[] sizes) { maxWorkItemSize = sizes; }

  public Range createRange(int width) { return Range.create(this, width); }
  public Range createRange(int width, int localWidth) {
    return Range.create(this, width, localWidth);
  }
  public Range createRange2D(int width, int height) { return Range.create2D(this, width, height); }
  public Range createRange2D(int width, int height, int localWidth, int localHeight) {
    return Range.create2D(this, width, height, localWidth, localHeight);
  }
  public Range createRange3D(int width, int height, int depth) {
    return Range.create3D(this, width, height, depth);
  }
  public Range createRange3D(
      int width, int height, int depth, int localWidth, int localHeight, int localDepth) {
    return Range.create3D(this, width, height, depth, localWidth, localHeight, localDepth);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Device && ((Device) other).getDeviceId() == getDeviceId();
  }

  @Override
  public int hashCode() {
    return Long.hashCode(getDeviceId());
  }

  /** The better comes first. */
  @Override
  public int compareTo(Device other) {
    int byType = Integer.compare(type.rank, other.type.rank);
    return byType != 0 ? byType : Long.compare(getDeviceId(), other.getDeviceId());
  }
}
