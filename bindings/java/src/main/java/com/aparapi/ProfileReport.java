package com.aparapi;

import com.aparapi.device.Device;
import com.aparapi.internal.kernel.KernelProfile;
import com.aparapi.internal.kernel.ProfilingEvent;

/**
 * The milliseconds that the stages of one execution took. Stages are numbered as ProfilingEvent.
 */
public final class ProfileReport implements Cloneable {
  private final Class<? extends Kernel> kernelClass;
  private final Device device;
  private final long threadId;
  private long reportId;
  /** Never changed in place, since clones share it. */
  private long[] ends = new long[ProfilingEvent.values().length];

  public ProfileReport(long threadId, Class<? extends Kernel> kernelClass, Device device) {
    this.threadId = threadId;
    this.kernelClass = kernelClass;
    this.device = device;
  }

  /** Takes the value of System.nanoTime at the end of each stage. */
  public void setProfileReport(long reportId, long[] ends) {
    if (ends.length != this.ends.length) {
      throw new IllegalArgumentException(
          "ends has " + ends.length + " times, but there are " + this.ends.length + " stages");
    }
    this.reportId = reportId;
    this.ends = ends.clone();
  }

  public long getReportId() { return reportId; }
  public long getThreadId() { return threadId; }
  public Class<? extends Kernel> getKernelClass() { return kernelClass; }
  public Device getDevice() { return device; }
  public int getNumberOfStages() { return ends.length; }
  public String getStageName(int stage) { return getStageNames()[stage]; }
  public String[] getStageNames() { return ProfilingEvent.getStagesNames(); }

  public double getElapsedTime(int stage) {
    return stage == 0 ? 0 : getElapsedTime(stage - 1, stage);
  }
  public double getElapsedTime(int from, int to) {
    return (ends[to] - ends[from]) / KernelProfile.MILLION;
  }
  public double getExecutionTime() { return getElapsedTime(0, ProfilingEvent.EXECUTED.ordinal()); }
  /** Translating and compiling. */
  public double getConversionTime() {
    return getElapsedTime(0, ProfilingEvent.OPENCL_COMPILED.ordinal());
  }

  @Override
  public ProfileReport clone() {
    try {
      return (ProfileReport) super.clone();
    } catch (CloneNotSupportedException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
