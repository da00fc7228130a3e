package com.aparapi.internal.run;

import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;

/** Releases a handle of the engine's once, at the latest after its owner has been collected. */
final class Keeper extends PhantomReference<Object> {
  private static final ReferenceQueue<Object> DROPPED = new ReferenceQueue<>();
  private static final Set<Keeper> ALL = ConcurrentHashMap.newKeySet();

  private final long handle;
  private final LongConsumer releaser;

  private Keeper(Object owner, long handle, LongConsumer releaser) {
    super(owner, DROPPED);
    this.handle = handle;
    this.releaser = releaser;
  }

  static Keeper watch(Object owner, long handle, LongConsumer releaser) {
    Keeper keeper = new Keeper(owner, handle, releaser);
    ALL.add(keeper);
    return keeper;
  }

  void release() {
    if (ALL.remove(this)) releaser.accept(handle);
  }

  static void releaseDropped() {
    for (Reference<?> keeper; (keeper = DROPPED.poll()) != null;) ((Keeper) keeper).release();
  }
}
