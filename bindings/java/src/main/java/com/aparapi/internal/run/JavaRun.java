package com.aparapi.internal.run;

import com.aparapi.Kernel;
import com.aparapi.Range;
import com.aparapi.exception.AparapiKernelFailedException;
import com.aparapi.internal.translate.ClassFile;
import com.aparapi.internal.translate.Members;
import com.aparapi.internal.translate.Space;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;

/**
 * An execution on the JVM. Work items that share nothing are dealt out to a thread for each core.
 * Otherwise each item of a group has a thread, and the groups take turns.
 */
public final class JavaRun implements Run {
  private static final int CHUNKS_FOR_A_THREAD = 32;
  private static final int MOST_THREADS = 4096;

  private static final Executor THREADS = Executors.newCachedThreadPool(task -> {
    Thread thread = new Thread(task, "Kiln pool");
    thread.setDaemon(true);
    return thread;
  });

  private static final ClassValue<Boolean> USES_BARRIERS = new ClassValue<Boolean>() {
    @Override
    protected Boolean computeValue(Class<?> kernelClass) {
      return ClassFile.mayUseBarriers(kernelClass);
    }
  };

  private final Range range;
  private final int[] sizes;
  private final long items;
  private final Map<Field, Object> locals;
  private final boolean hasTeams;
  private final List<Worker> workers = new ArrayList<>();
  private final AtomicReference<AparapiKernelFailedException> failure = new AtomicReference<>();

  public JavaRun(Kernel kernel, String entry, Range given, boolean isSequential) {
    range = given.limitedTo(isSequential ? 1 : Range.MAX_GROUP_SIZE);
    if (isSequential && range.getWorkGroupSize() > 1) {
      throw new IllegalStateException(
          "Java Sequential runs groups of one item, but the range is " + range);
    }
    Method method = entry.equals("run") ? null : Members.entry(kernel.getClass(), entry);
    if (method != null) method.setAccessible(true);
    sizes = Run.sizesOf(range, true);
    items = Math.multiplyExact((long) sizes[0] * sizes[1], sizes[2]);
    locals = Worker.arrays(kernel, Space.LOCAL);
    hasTeams =
        !locals.isEmpty() || (range.getWorkGroupSize() > 1 && USES_BARRIERS.get(kernel.getClass()));
    long count = hasTeams
        ? Math.min(sizes[0], sizes[3]) * (long) Math.min(sizes[1], sizes[4])
            * Math.min(sizes[2], sizes[5])
        : Math.min(items, isSequential ? 1 : Runtime.getRuntime().availableProcessors());
    if (count > MOST_THREADS) {
      throw new IllegalArgumentException("the range is " + range
          + ", but a group that shares memory or barriers may have at most " + MOST_THREADS
          + " items");
    }
    while (workers.size() < count) workers.add(new Worker(kernel, method, range, locals));
  }

  @Override
  public void pass(int pass) {
    if (items == 0) return;
    for (Worker worker : workers) worker.state.setPassId(pass);
    if (hasTeams) {
      runTeams();
    } else {
      runChunks();
    }
    AparapiKernelFailedException first = failure.get();
    if (first != null) throw(AparapiKernelFailedException) first.fillInStackTrace();
  }

  /** False if it throws. */
  private boolean runItem(Worker worker) {
    try {
      worker.run();
      return true;
    } catch (Throwable thrown) {
      failure.compareAndSet(
          null, Run.failure(range, worker.state.getPassId(), worker.state.getGlobalIds(), thrown));
      return false;
    }
  }

  /** Calls the task with the number of each worker, the first on this thread, and waits for all. */
  private void onEachWorker(IntConsumer task, Runnable abandon) {
    Semaphore finished = new Semaphore(0);
    int started = 0;
    try {
      for (; started + 1 < workers.size(); ++started) {
        int number = started + 1;
        THREADS.execute(() -> {
          try {
            task.accept(number);
          } finally {
            finished.release();
          }
        });
      }
      task.accept(0);
    } catch (OutOfMemoryError noThread) {
      abandon.run();
      throw noThread;
    } finally {
      finished.acquireUninterruptibly(started);
    }
  }

  /** Sets the coordinates of a flat position, in a box of those sizes. */
  private static void unflatten(long position, int[] box, int[] coordinates) {
    for (int dim = 0; dim < 3; ++dim) {
      coordinates[dim] = (int) (position % box[dim]);
      position /= box[dim];
    }
  }

  private void runChunks() {
    long chunk = Math.max(1, items / workers.size() / CHUNKS_FOR_A_THREAD);
    AtomicLong next = new AtomicLong();
    onEachWorker(number -> {
      Worker worker = workers.get(number);
      if (range.getWorkGroupSize() > 1) worker.state.setLocalBarrier(GroupBarrier.NONE);
      int[] ids = worker.state.getGlobalIds();
      for (long first; failure.get() == null && (first = next.getAndAdd(chunk)) < items;) {
        unflatten(first, sizes, ids);
        for (long left = Math.min(chunk, items - first); left > 0 && runItem(worker); --left) {
          for (int dim = 0; dim < 3 && ++ids[dim] == sizes[dim]; ++dim) ids[dim] = 0;
        }
      }
    }, () -> next.set(items));
  }

  private void runTeams() {
    int[] groups = new int[3];
    int[] team = new int[3];
    Arrays.setAll(groups, range::getNumGroups);
    Arrays.setAll(team, dim -> Math.min(sizes[dim], sizes[3 + dim]));
    AtomicReference<GroupBarrier> barrier = new AtomicReference<>();
    // Its phase ends when every thread is ready for the next group.
    Phaser turns = new Phaser(workers.size()) {
      @Override
      protected boolean onAdvance(int phase, int parties) {
        locals.values().forEach(Worker::clear);
        barrier.set(new GroupBarrier(parties));
        return failure.get() != null;
      }
    };
    onEachWorker(number -> {
      Worker worker = workers.get(number);
      int[] ids = worker.state.getGlobalIds();
      int[] local = new int[3];
      unflatten(number, team, local);
      long count = (long) groups[0] * groups[1] * groups[2];
      for (long group = 0;
           group < count && turns.arriveAndAwaitAdvance() >= 0 && !turns.isTerminated(); ++group) {
        unflatten(group, groups, ids);
        boolean isInside = true;
        for (int dim = 0; dim < 3; ++dim) {
          long id = (long) ids[dim] * sizes[3 + dim] + local[dim];
          isInside &= id < sizes[dim];
          ids[dim] = (int) id;
        }
        worker.state.setLocalBarrier(barrier.get());
        if (isInside && !runItem(worker)) barrier.get().breakBarrier(failure.get().getCause());
        // An item that is done, or is past the range's end, holds up no barrier.
        barrier.get().leave();
      }
    }, turns::forceTermination);
  }
}
