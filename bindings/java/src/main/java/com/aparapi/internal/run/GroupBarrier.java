package com.aparapi.internal.run;

import com.aparapi.exception.AparapiBrokenBarrierException;
import com.aparapi.internal.kernel.IKernelBarrier;
import java.util.Objects;
import java.util.concurrent.Phaser;

/** The barrier of one group on the thread pool. */
class GroupBarrier implements IKernelBarrier {
  /** For groups whose items take turns on a thread, and so cannot wait for each other. */
  static final GroupBarrier NONE = new GroupBarrier(0) {
    @Override
    public boolean block() {
      throw new IllegalStateException("the kernel calls a barrier that its class file does not");
    }
  };

  private final Phaser phaser;
  private volatile Throwable failure;

  GroupBarrier(int items) { phaser = new Phaser(items); }

  /** For an item that will wait no more. */
  void leave() { phaser.arriveAndDeregister(); }

  @Override
  public boolean block() {
    if (phaser.arriveAndAwaitAdvance() < 0 && failure != null)
      throw new AparapiBrokenBarrierException("another work item of the group has failed", failure);
    return true;
  }

  @Override
  public boolean isReleasable() {
    return false;
  }

  @Override
  public void cancelBarrier() {
    phaser.forceTermination();
  }

  @Override
  public void breakBarrier(Throwable cause) {
    failure = Objects.requireNonNull(cause, "cause is null");
    phaser.forceTermination();
  }
}
