package com.aparapi.internal.run;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;

/** The native library. Its failures are AparapiJNIExceptions. */
public final class Engine {
  private static final String PROBLEM = NativeLibrary.load();
  private static final long DEEP_STACK = 64 << 20;

  private Engine() {}

  static boolean isLoaded() { return PROBLEM == null; }

  /** Why it is not. */
  static String problem() { return PROBLEM; }

  /** Drivers and their compilers expect more than the megabyte that a Java thread has. */
  public static <T> T onDeepStack(Supplier<T> work) {
    try {
      return CompletableFuture
          .supplyAsync(work, task -> new Thread(null, task, "Kiln compiler", DEEP_STACK).start())
          .join();
    } catch (CompletionException failure) {
      if (failure.getCause() instanceof Error) throw(Error) failure.getCause();
      throw(RuntimeException) failure.getCause();
    }
  }

  /** The default device first, and then the others, or those of KILN_BACKEND. */
  static native Hardware[] devices();

  /** Those of the OpenCL back end, whatever KILN_BACKEND says. */
  static native Hardware[] openCLDevices();

  /** An af_array, whose elements are not set. */
  public static native long allocate(long device, int type, long count);
  public static native void release(long array);

  // These move all of a Java array of primitives, from that element of the device's on.
  public static native void upload(long array, long first, Object from);
  public static native void download(long array, long first, Object to);

  static native long createKernel(byte[] name, long[] instructions);
  static native void releaseKernel(long kernel);

  // For each argument, an af_array or 0, and a number's bits.
  static native void compile(long device, long kernel, int[] sizes, long[] arguments);
  /** Null, or else a fault: its instruction, its value, and the three ids of its work item. */
  static native long[] run(long device, long kernel, int[] sizes, long[] arguments);

  public static native long buildOpenCL(long device, byte[] source);
  public static native void releaseOpenCL(long program);
  public static native int largestOpenCLGroup(long program, byte[] kernel);

  /**
   * For each argument: an af_array or 0, a number's size or minus that of local memory, and bits.
   */
  public static native void runOpenCL(
      long program, byte[] kernel, int dims, int[] sizes, long[] arguments);
}
