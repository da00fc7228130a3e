package com.aparapi;

import com.aparapi.device.Device;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.exception.AparapiBrokenBarrierException;
import com.aparapi.exception.CompileFailedException;
import com.aparapi.exception.QueryFailedException;
import com.aparapi.internal.kernel.KernelDeviceProfile;
import com.aparapi.internal.kernel.KernelManager;
import com.aparapi.internal.kernel.KernelProfile;
import com.aparapi.internal.kernel.KernelRunner;
import com.aparapi.internal.run.Program;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Phaser;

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

  /** The work item that this copy of the kernel is running on the JVM. */
  public final class KernelState {
    private final int[] globalIds = new int[3];
    private Range range;
    private int passId;
    private Phaser barrier;

    private KernelState() {}

    public int[] getGlobalIds() { return globalIds; }
    public int[] getLocalIds() { return new int[] {getLocalId(0), getLocalId(1), getLocalId(2)}; }
    public int[] getGroupIds() { return new int[] {getGroupId(0), getGroupId(1), getGroupId(2)}; }
    public void setGlobalId(int dim, int id) { globalIds[Range.checked(dim)] = id; }
    public Range getRange() { return range; }
    public void setRange(Range range) { this.range = range; }
    public int getPassId() { return passId; }
    public void setPassId(int passId) { this.passId = passId; }
    public void setLocalBarrier(Phaser barrier) { this.barrier = barrier; }

    /** Makes this copy answer for the original, as to its passes and its mode. */
    public void standFor(Kernel original) { runner = original.runner; }

    public void awaitOnLocalBarrier() {
      if (barrier != null && barrier.arriveAndAwaitAdvance() < 0) {
        throw new AparapiBrokenBarrierException("another work item of the group has failed");
      }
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
