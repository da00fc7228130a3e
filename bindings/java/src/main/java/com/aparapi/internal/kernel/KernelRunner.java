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
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/** Takes one kernel through its executions. */
public final class KernelRunner {
  public static final int PASS_ID_PREPARING_EXECUTION = -2;
  public static final int PASS_ID_COMPLETED_EXECUTION = -1;
  public static final int CANCEL_STATUS_FALSE = 0;
  public static final int CANCEL_STATUS_TRUE = 1;

  /** If true, a kernel uses no translation that was made for another of its class. */
  public static boolean BINARY_CACHING_DISABLED;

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
    Stopwatch watch = new Stopwatch();
    isCancelled = false;
    pass = PASS_ID_PREPARING_EXECUTION;
    Device device;
    try {
      try (Run run = choice.open(
               range.getDevice(), candidate -> open(candidate, entry, range, watch::mark))) {
        device = choice.lastUsed();
        watch.mark(ProfilingEvent.PREPARE_EXECUTE);
        int done = 0;
        for (; done < passes && !isCancelled; ++done) {
          pass = done;
          run.pass(done);
        }
        if (done > 0) run.finish();
      }
      if (cleansUp) buffers.bringHome();
      watch.mark(ProfilingEvent.EXECUTED);
    } finally {
      pass = PASS_ID_COMPLETED_EXECUTION;
    }
    KernelDeviceProfile profile = record(device, watch);
    if (Config.dumpProfileOnExecution)
      System.out.println(kernel.getClass().getName() + " on " + profile);
    if (Config.enableExecutionModeReporting) System.out.println("execution complete: " + kernel);
  }

  private KernelDeviceProfile record(Device device, Stopwatch watch) {
    KernelDeviceProfile profile = KernelManager.instance().getProfile(kernel.getClass()).on(device);
    profile.add(watch);
    return profile;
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

  /** With a null device, it is for the first of Kiln's that takes the kernel. */
  public void compile(String entry, Device wanted) throws CompileFailedException {
    Objects.requireNonNull(entry, "entry is null");
    Set<String> reasons = new LinkedHashSet<>();
    for (Device device : wanted != null ? Collections.singleton(wanted) : choice.compilers()) {
      Stopwatch watch = new Stopwatch();
      try {
        if (device instanceof OpenCLDevice) {
          watch.mark(ProfilingEvent.CLASS_MODEL_BUILT);
          DeviceRun.compile(kernel, entry, (OpenCLDevice) device, watch::mark);
        }
      } catch (Unsuitable refusal) {
        reasons.add(refusal.getMessage());
        if (refusal.isGeneral()) break;
        continue;
      }
      record(device, watch);
      return;
    }
    throw new CompileFailedException(
        reasons.isEmpty() ? "Kiln has no device to compile for" : String.join("; ", reasons));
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
