package com.aparapi;

import com.aparapi.device.Device;
import com.aparapi.internal.kernel.ProfilingEvent;
import java.util.Arrays;

/**
 * The milliseconds that the stages of one execution took. Stages are numbered as ProfilingEvent.
 */
public final class ProfileReport implements Cloneable {
  private final Class<? extends Kernel> kernelClass;
  private final Device device;
  private final long reportId;
  private final long threadId;
  private final long[] ends;

  /** For an execution on this thread, whose stages ended at these values of System.nanoTime. */
  @SuppressWarnings("deprecation") // Java 8 has no Thread.threadId.
  public ProfileReport(
      Class<? extends Kernel> kernelClass, Device device, long reportId, long[] ends) {
    this.kernelClass = kernelClass;
    this.device = device;
    this.reportId = reportId;
    this.threadId = Thread.currentThread().getId();
    this.ends = ends.clone();
  }

  public long getReportId() { return reportId; }
  public long getThreadId() { return threadId; }
  public Class<? extends Kernel> getKernelClass() { return kernelClass; }
  public Device getDevice() { return device; }
  public int getNumberOfStages() { return ends.length; }
  public String getStageName(int stage) { return getStageNames()[stage]; }

  public String[] getStageNames() {
    return Arrays.stream(ProfilingEvent.values()).map(Enum::name).toArray(String[] ::new);
  }

  public double getElapsedTime(int stage) {
    return stage == 0 ? 0 : getElapsedTime(stage - 1, stage);
  }
  public double getElapsedTime(int from, int to) { return (ends[to] - ends[from]) / 1e6; }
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
