package com.aparapi.internal.kernel;

import java.util.concurrent.ForkJoinPool;

/** Where the work items of a group wait for each other on the JVM. Each calls `block`. */
public interface IKernelBarrier extends ForkJoinPool.ManagedBlocker {
  /** Every wait, now or later, returns at once. */
  void cancelBarrier();

  /** Every wait, now or later, throws an AparapiBrokenBarrierException with that cause. */
  void breakBarrier(Throwable cause);
}
