package com.aparapi.internal.kernel;

import com.aparapi.Config;
import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.device.Device;
import com.aparapi.device.JavaDevice;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.exception.CompileFailedException;
import com.aparapi.exception.QueryFailedException;
import com.aparapi.internal.run.Buffers;
import com.aparapi.internal.run.DeviceRun;
import com.aparapi.internal.run.JavaRun;
import com.aparapi.internal.run.Program;
import com.aparapi.internal.run.Run;
import com.aparapi.internal.run.Unsuitable;
import com.aparapi.internal.translate.Snapshot;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;

/** Takes one kernel through its executions. */
public final class KernelRunner {
  public static final int PASS_ID_PREPARING_EXECUTION = -2;
  public static final int PASS_ID_COMPLETED_EXECUTION = -1;
  public static final int CANCEL_STATUS_FALSE = 0;
  public static final int CANCEL_STATUS_TRUE = 1;

  public final DeviceChoice choice;
  public boolean cleansUp;

  private final Kernel kernel;
  private final Buffers buffers = new Buffers();
  private volatile int pass = PASS_ID_COMPLETED_EXECUTION;
  private volatile boolean isCancelled;

  public KernelRunner(Kernel kernel) {
    this.kernel = kernel;
    choice = new DeviceChoice(kernel);
  }

  public KernelRunner(Kernel copy, KernelRunner original) {
    kernel = copy;
    choice = new DeviceChoice(copy, original.choice);
    cleansUp = original.cleansUp;
    buffers.setExplicit(original.buffers.isExplicit());
  }

  public Buffers buffers() { return buffers; }
  public void cancel() { isCancelled = true; }
  public int cancelState() { return isCancelled ? CANCEL_STATUS_TRUE : CANCEL_STATUS_FALSE; }
  public int currentPass() { return pass; }

  public void execute(String entry, Range range, int passes) {
    Objects.requireNonNull(entry, "entry is null");
    Objects.requireNonNull(range, "range is null");
    if (passes < 0)
      throw new IllegalArgumentException("passes is " + passes + ", but must not be negative");
    long[] ends = new long[ProfilingEvent.values().length];
    // A stage that a device lacks takes no time.
    Consumer<ProfilingEvent> clock =
        stage -> Arrays.fill(ends, stage.ordinal(), ends.length, System.nanoTime());
    clock.accept(ProfilingEvent.START);
    isCancelled = false;
    pass = PASS_ID_PREPARING_EXECUTION;
    Device device;
    try {
      try (Run run =
               choice.open(range.getDevice(), candidate -> open(candidate, entry, range, clock))) {
        device = choice.lastUsed();
        clock.accept(ProfilingEvent.PREPARE_EXECUTE);
        int done = 0;
        for (; done < passes && !isCancelled; ++done) {
          pass = done;
          run.pass(done);
        }
        if (done > 0) run.finish();
      }
      if (cleansUp) buffers.bringHome();
      clock.accept(ProfilingEvent.EXECUTED);
    } finally {
      pass = PASS_ID_COMPLETED_EXECUTION;
    }
    KernelProfile profile = KernelManager.instance().getProfile(kernel.getClass());
    profile.add(device, ends);
    if (Config.dumpProfileOnExecution)
      System.out.println(kernel.getClass().getName() + " on " + profile.getDeviceProfile(device));
    if (Config.enableExecutionModeReporting) System.out.println("execution complete: " + kernel);
  }

  private Run open(Device device, String entry, Range range, Consumer<ProfilingEvent> clock) {
    if (device instanceof OpenCLDevice) {
      clock.accept(ProfilingEvent.CLASS_MODEL_BUILT);
      return new DeviceRun(kernel, entry, range, (OpenCLDevice) device, buffers, clock);
    }
    buffers.bringHome();
    buffers.events.forget();
    if (device == JavaDevice.ALTERNATIVE_ALGORITHM)
      return number -> kernel.executeFallbackAlgorithm(range, number);
    return new JavaRun(kernel, entry, range, device == JavaDevice.SEQUENTIAL);
  }

  public void compile(String entry, Device device) throws CompileFailedException {
    if (!(Objects.requireNonNull(device, "device is null") instanceof OpenCLDevice)) return;
    try {
      DeviceRun.compile(kernel, entry, (OpenCLDevice) device);
    } catch (Unsuitable refusal) {
      throw new CompileFailedException(refusal.getMessage(), refusal);
    }
  }

  /** Null for a Java device. */
  public Program query(Device device) throws QueryFailedException {
    if (!(Objects.requireNonNull(device, "device is null") instanceof OpenCLDevice)) return null;
    try {
      return Program.of(new Snapshot(kernel), "run");
    } catch (Unsuitable refusal) {
      throw new QueryFailedException(refusal.getMessage(), refusal);
    }
  }
}
