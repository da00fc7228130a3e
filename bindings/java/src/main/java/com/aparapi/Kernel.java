package com.aparapi;

import com.aparapi.device.Device;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.exception.AparapiBrokenBarrierException;
import com.aparapi.exception.CompileFailedException;
import com.aparapi.exception.QueryFailedException;
import com.aparapi.internal.kernel.IKernelBarrier;
import com.aparapi.internal.kernel.KernelDeviceProfile;
import com.aparapi.internal.kernel.KernelManager;
import com.aparapi.internal.kernel.KernelProfile;
import com.aparapi.internal.kernel.KernelRunner;
import com.aparapi.internal.run.Program;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Work that runs once for each item of a {@link Range}, on the best device. A subclass overrides
 * {@link #run}, and the fields that it uses there are the arguments.
 */
public abstract class Kernel extends KernelBuiltIns implements Cloneable {
  /** Endings of a field's name that mean the same as the annotations. */
  public static final String LOCAL_SUFFIX = "_$local$";
  public static final String CONSTANT_SUFFIX = "_$constant$";
  public static final String PRIVATE_SUFFIX = "_$private$";

  /** Each group has its own array of this one's length. It starts as zeros. */
  @Retention(RetentionPolicy.RUNTIME)
  public @interface Local {}

  /** The kernel only reads this array. */
  @Retention(RetentionPolicy.RUNTIME)
  public @interface Constant {}

  /** Each work item has its own array, of at most this length. It starts as zeros. */
  @Retention(RetentionPolicy.RUNTIME)
  public @interface PrivateMemorySpace {
    int value();
  }

  /** A field that no device sees, or a void method whose calls a device leaves out. */
  @Retention(RetentionPolicy.RUNTIME)
  public @interface NoCL {}

  /** On a device, the method is the OpenCL maths function of that name. */
  @Retention(RetentionPolicy.RUNTIME)
  protected @interface OpenCLMapping {
    String mapTo() default "";
    boolean atomic32() default false;
    boolean atomic64() default false;
  }

  /** The same, for the function of the method's own name. */
  @Retention(RetentionPolicy.RUNTIME)
  public @interface OpenCLDelegate {}

  /** The older way to choose a device. AUTO follows the {@link KernelManager}. */
  public enum EXECUTION_MODE {
    AUTO,
    NONE,
    GPU,
    CPU,
    JTP,
    SEQ,
    ACC;

    public boolean isOpenCL() { return this == GPU || this == CPU || this == ACC; }
  }

  /** Another body for this kernel, which may use its fields and built-ins. */
  public abstract class Entry implements Cloneable {
    public Entry() {}

    /** One work item. */
    public abstract void run();

    public Kernel execute(Range range) {
      synchronized (Kernel.this) {
        activeEntry = this;
        try {
          return Kernel.this.execute("runActiveEntry", range);
        } finally {
          activeEntry = null;
        }
      }
    }

    /** A shallow copy, whose fields refer to that copy of the kernel in place of the original. */
    private Entry copyFor(Kernel kernel) {
      try {
        Entry copy = (Entry) super.clone();
        for (Class<?> type = getClass(); type != Entry.class; type = type.getSuperclass()) {
          for (Field field : type.getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers())) continue;
            field.setAccessible(true);
            if (field.get(this) == Kernel.this) field.set(copy, kernel);
          }
        }
        return copy;
      } catch (CloneNotSupportedException | IllegalAccessException failure) {
        throw new IllegalStateException(failure);
      }
    }
  }

  /** The work item that this copy of the kernel is running on the JVM. */
  public final class KernelState {
    private final int[] globalIds = new int[3];
    // Until they are set, these are null and follow from the global ids.
    private int[] localIds;
    private int[] groupIds;
    private Range range;
    private int passId;
    private IKernelBarrier barrier;

    protected KernelState() {}

    protected KernelState(KernelState original) {
      setGlobalIds(original.globalIds);
      if (original.localIds != null) setLocalIds(original.localIds);
      if (original.groupIds != null) setGroupIds(original.groupIds);
      range = original.range;
      passId = original.passId;
      barrier = original.barrier;
    }

    int localId(int dim) {
      return localIds != null ? localIds[dim] : globalIds[dim] % localSize(dim);
    }
    int groupId(int dim) {
      return groupIds != null ? groupIds[dim] : globalIds[dim] / localSize(dim);
    }
    private int localSize(int dim) { return range == null ? 1 : range.getLocalSize(dim); }

    private int[] padded(int[] ids) {
      if (Objects.requireNonNull(ids, "ids is null").length > 3)
        throw new IllegalArgumentException(
            "ids is " + Arrays.toString(ids) + ", but may have at most 3");
      return Arrays.copyOf(ids, 3);
    }

    public int[] getGlobalIds() { return globalIds; }
    public int[] getLocalIds() { return new int[] {localId(0), localId(1), localId(2)}; }
    public int[] getGroupIds() { return new int[] {groupId(0), groupId(1), groupId(2)}; }
    public void setGlobalIds(int[] ids) { System.arraycopy(padded(ids), 0, globalIds, 0, 3); }
    public void setLocalIds(int[] ids) { localIds = padded(ids); }
    public void setGroupIds(int[] ids) { groupIds = padded(ids); }
    public void setGlobalId(int dim, int id) { globalIds[Range.checked(dim)] = id; }
    public void setLocalId(int dim, int id) { localIds = with(getLocalIds(), dim, id); }
    public void setGroupId(int dim, int id) { groupIds = with(getGroupIds(), dim, id); }

    private int[] with(int[] ids, int dim, int id) {
      ids[Range.checked(dim)] = id;
      return ids;
    }

    public Range getRange() { return range; }
    public void setRange(Range range) { this.range = range; }
    public int getPassId() { return passId; }
    public void setPassId(int passId) { this.passId = passId; }

    /** Null if this item waits for no other. */
    public IKernelBarrier getLocalBarrier() { return barrier; }
    public void setLocalBarrier(IKernelBarrier barrier) { this.barrier = barrier; }
    public void disableLocalBarrier() { barrier = null; }

    /** Makes this copy answer for the original, as to its passes, its mode and its entry. */
    public void standFor(Kernel original) {
      runner = original.runner;
      if (original.activeEntry != null) activeEntry = original.activeEntry.copyFor(Kernel.this);
    }

    public void awaitOnLocalBarrier() {
      try {
        boolean isOver = barrier == null;
        while (!isOver) isOver = barrier.isReleasable() || barrier.block();
      } catch (InterruptedException interrupt) {
        Thread.currentThread().interrupt();
        throw new AparapiBrokenBarrierException("the wait at a barrier was interrupted", interrupt);
      }
    }

    public String describe() {
      return "pass " + passId + ", group " + Arrays.toString(getGroupIds()) + ", global id "
          + Arrays.toString(globalIds) + ", local id " + Arrays.toString(getLocalIds());
    }
  }

  private KernelRunner runner = new KernelRunner(this);

  public Kernel() { state = new KernelState(); }

  /** One work item. */
  public abstract void run();

  // Each returns when all the passes are over.
  public Kernel execute(int items) { return execute(items, 1); }
  public Kernel execute(int items, int passes) { return execute(createRange(items), passes); }
  public Kernel execute(Range range) { return execute(range, 1); }
  public Kernel execute(Range range, int passes) { return execute("run", range, passes); }
  public Kernel execute(String entry, Range range) { return execute(entry, range, 1); }

  public synchronized Kernel execute(String entry, Range range, int passes) {
    runner.execute(entry, range, passes);
    return this;
  }

  protected Range createRange(int items) { return Range.create(items); }

  /** Translates and compiles without running, and records a profile. The device may be null. */
  public Kernel compile(Device device) throws CompileFailedException {
    return compile("run", device);
  }

  public synchronized Kernel compile(String entry, Device device) throws CompileFailedException {
    runner.compile(entry, device);
    return this;
  }

  /** Frees the kernel's arrays on the device. It can still run again. */
  public synchronized void dispose() { runner.buffers().release(); }

  /** The same, but first brings back what only the device has. */
  public synchronized void cleanUpArrays() { runner.buffers().bringHome(); }
  public boolean isAutoCleanUpArrays() { return runner.cleansUp; }
  public void setAutoCleanUpArrays(boolean cleansUp) { runner.cleansUp = cleansUp; }

  /** Forgets every translation. */
  public static void invalidateCaches() { Program.forgetAll(); }

  /** A shallow copy, which shares no memory on a device. */
  @Override
  public Kernel clone() {
    try {
      Kernel copy = (Kernel) super.clone();
      copy.state = copy.new KernelState();
      copy.activeEntry = null;
      copy.runner = new KernelRunner(copy, runner);
      return copy;
    } catch (CloneNotSupportedException impossible) {
      throw new AssertionError(impossible);
    }
  }

  public KernelState getKernelState() { return state; }

  /**
   * The device that ran it last or, if it has not run since its preferences changed, the first of
   * them.
   */
  public final Device getTargetDevice() { return runner.choice.target(); }
  public boolean isRunningCL() { return getTargetDevice() instanceof OpenCLDevice; }
  public boolean isAllowDevice(Device device) { return true; }

  /** If true, {@link #executeFallbackAlgorithm} runs in place of the thread pool. */
  public boolean hasFallbackAlgorithm() { return false; }
  public void executeFallbackAlgorithm(Range range, int pass) {}

  // For other threads, during an execution.
  public void cancelMultiPass() { runner.cancel(); }
  public int getCancelState() { return runner.cancelState(); }
  public int getCurrentPass() { return runner.currentPass(); }
  public boolean isExecuting() {
    return getCurrentPass() != KernelRunner.PASS_ID_COMPLETED_EXECUTION;
  }

  public EXECUTION_MODE getExecutionMode() { return runner.choice.mode(); }
  public void setExecutionMode(EXECUTION_MODE mode) { runner.choice.setMode(mode); }
  public void setExecutionModeWithoutFallback(EXECUTION_MODE mode) {
    runner.choice.setOnlyMode(mode);
  }
  public void setFallbackExecutionMode() { setExecutionMode(EXECUTION_MODE.JTP); }
  public void addExecutionModes(EXECUTION_MODE... modes) {
    runner.choice.addModes(Arrays.asList(modes));
  }
  public boolean hasNextExecutionMode() { return runner.choice.hasNextMode(); }
  public void tryNextExecutionMode() { runner.choice.tryNextMode(); }

  public int getKernelMaxWorkGroupSize(Device device) throws QueryFailedException {
    runner.query(device);
    return device.getMaxWorkGroupSize();
  }

  public int getKernelPreferredWorkGroupSizeMultiple(Device device) throws QueryFailedException {
    if (runner.query(device) == null) return 1;
    return Math.min(device.getType() == Device.TYPE.CPU ? 16 : 32, device.getMaxWorkGroupSize());
  }

  /** Zeros, since no kernel demands one size. */
  public int[] getKernelCompileWorkGroupSize(Device device) throws QueryFailedException {
    runner.query(device);
    return new int[3];
  }

  public long getKernelLocalMemSizeInUse(Device device) throws QueryFailedException {
    Program program = runner.query(device);
    return program == null ? 0 : program.translation.sharedBytes;
  }

  public long getKernelMinimumPrivateMemSizeInUsePerWorkItem(Device device)
      throws QueryFailedException {
    Program program = runner.query(device);
    return program == null ? 0 : program.translation.privateBytes;
  }

  // Times are in milliseconds, and cover all kernels of this class.
  public double getExecutionTime() { return profile().getLastExecutionTime(); }
  public double getConversionTime() { return profile().getLastConversionTime(); }
  public double getAccumulatedExecutionTime() { return profile().getAccumulatedTotalTime(); }

  public double getAccumulatedExecutionTimeCurrentThread(Device device) {
    KernelDeviceProfile profile = profile().getDeviceProfile(device);
    return profile == null ? Double.NaN : profile.getCumulativeElapsedTimeAllCurrentThread();
  }

  public double getAccumulatedExecutionTimeAllThreads(Device device) {
    KernelDeviceProfile profile = profile().getDeviceProfile(device);
    return profile == null ? Double.NaN : profile.getCumulativeElapsedTimeAllGlobal();
  }

  /** Null if the device has not run this class, or an observer gets the reports. */
  public WeakReference<ProfileReport> getProfileReportCurrentThread(Device device) {
    KernelDeviceProfile profile = profile().getDeviceProfile(device);
    return profile == null || profile().isObserved() ? null : profile.getReportCurrentThread();
  }

  public WeakReference<ProfileReport> getProfileReportLastThread(Device device) {
    KernelDeviceProfile profile = profile().getDeviceProfile(device);
    return profile == null || profile().isObserved() ? null : profile.getReportLastThread();
  }

  public void registerProfileReportObserver(IProfileReportObserver observer) {
    profile().setReportObserver(observer);
  }

  /** The transfers and launches of the last execution, if that was on a device. */
  public List<ProfileInfo> getProfileInfo() { return runner.buffers().events.toList(); }

  private KernelProfile profile() { return KernelManager.instance().getProfile(getClass()); }

  @Override
  public String toString() {
    return runner.choice.toString();
  }

  /** If true, arrays stay on the device between executions, and move only by put and get. */
  public synchronized void setExplicit(boolean isExplicit) {
    runner.buffers().setExplicit(isExplicit);
  }
  public boolean isExplicit() { return runner.buffers().isExplicit(); }

  private synchronized Kernel send(Object array) {
    runner.buffers().put(array);
    return this;
  }

  private synchronized Kernel fetch(Object array) {
    runner.buffers().get(array);
    return this;
  }

  // The array goes to the device at the next execution.
  public Kernel put(boolean[] array) { return send(array); }
  public Kernel put(boolean[][] array) { return send(array); }
  public Kernel put(boolean[][][] array) { return send(array); }
  public Kernel put(byte[] array) { return send(array); }
  public Kernel put(byte[][] array) { return send(array); }
  public Kernel put(byte[][][] array) { return send(array); }
  public Kernel put(char[] array) { return send(array); }
  public Kernel put(char[][] array) { return send(array); }
  public Kernel put(char[][][] array) { return send(array); }
  public Kernel put(short[] array) { return send(array); }
  public Kernel put(short[][] array) { return send(array); }
  public Kernel put(short[][][] array) { return send(array); }
  public Kernel put(int[] array) { return send(array); }
  public Kernel put(int[][] array) { return send(array); }
  public Kernel put(int[][][] array) { return send(array); }
  public Kernel put(long[] array) { return send(array); }
  public Kernel put(long[][] array) { return send(array); }
  public Kernel put(long[][][] array) { return send(array); }
  public Kernel put(float[] array) { return send(array); }
  public Kernel put(float[][] array) { return send(array); }
  public Kernel put(float[][][] array) { return send(array); }
  public Kernel put(double[] array) { return send(array); }
  public Kernel put(double[][] array) { return send(array); }
  public Kernel put(double[][][] array) { return send(array); }

  // The array comes back from the device now.
  public Kernel get(boolean[] array) { return fetch(array); }
  public Kernel get(boolean[][] array) { return fetch(array); }
  public Kernel get(boolean[][][] array) { return fetch(array); }
  public Kernel get(byte[] array) { return fetch(array); }
  public Kernel get(byte[][] array) { return fetch(array); }
  public Kernel get(byte[][][] array) { return fetch(array); }
  public Kernel get(char[] array) { return fetch(array); }
  public Kernel get(char[][] array) { return fetch(array); }
  public Kernel get(char[][][] array) { return fetch(array); }
  public Kernel get(short[] array) { return fetch(array); }
  public Kernel get(short[][] array) { return fetch(array); }
  public Kernel get(short[][][] array) { return fetch(array); }
  public Kernel get(int[] array) { return fetch(array); }
  public Kernel get(int[][] array) { return fetch(array); }
  public Kernel get(int[][][] array) { return fetch(array); }
  public Kernel get(long[] array) { return fetch(array); }
  public Kernel get(long[][] array) { return fetch(array); }
  public Kernel get(long[][][] array) { return fetch(array); }
  public Kernel get(float[] array) { return fetch(array); }
  public Kernel get(float[][] array) { return fetch(array); }
  public Kernel get(float[][][] array) { return fetch(array); }
  public Kernel get(double[] array) { return fetch(array); }
  public Kernel get(double[][] array) { return fetch(array); }
  public Kernel get(double[][][] array) { return fetch(array); }
}
