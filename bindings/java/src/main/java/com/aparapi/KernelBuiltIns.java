package com.aparapi;

import java.util.concurrent.atomic.AtomicInteger;

/** What a kernel inherits to find its place in the range, and to work with other items. */
abstract class KernelBuiltIns extends KernelMaths {
  Kernel.KernelState state;
  Kernel.Entry activeEntry;

  /** The entry point of every Kernel.Entry. It is here since no method of Kernel is translated. */
  final void runActiveEntry() { activeEntry.run(); }

  protected final int getGlobalId() { return getGlobalId(0); }
  protected final int getLocalId() { return getLocalId(0); }
  protected final int getGroupId() { return getGroupId(0); }
  protected final int getGlobalSize() { return getGlobalSize(0); }
  protected final int getLocalSize() { return getLocalSize(0); }
  protected final int getNumGroups() { return getNumGroups(0); }

  protected final int getGlobalId(int dim) { return state.getGlobalIds()[Range.checked(dim)]; }
  protected final int getLocalId(int dim) { return state.localId(Range.checked(dim)); }
  protected final int getGroupId(int dim) { return state.groupId(Range.checked(dim)); }
  protected final int getGlobalSize(int dim) { return state.getRange().getGlobalSize(dim); }
  protected final int getLocalSize(int dim) { return state.getRange().getLocalSize(dim); }
  protected final int getNumGroups(int dim) { return state.getRange().getNumGroups(dim); }

  protected final int getPassId() { return state.getPassId(); }

  // Each waits for the whole group, and makes all its writes visible to it.
  protected final void localBarrier() { state.awaitOnLocalBarrier(); }
  protected final void globalBarrier() { state.awaitOnLocalBarrier(); }
  protected final void localGlobalBarrier() { state.awaitOnLocalBarrier(); }

  // Those that change a value return the old one.
  protected int atomicAdd(int[] array, int index, int amount) {
    synchronized (array) { return (array[index] += amount) - amount; }
  }

  protected final int atomicGet(AtomicInteger p) { return p.get(); }
  protected final void atomicSet(AtomicInteger p, int value) { p.set(value); }
  protected final int atomicXchg(AtomicInteger p, int value) { return p.getAndSet(value); }
  protected final int atomicAdd(AtomicInteger p, int value) { return p.getAndAdd(value); }
  protected final int atomicSub(AtomicInteger p, int value) { return p.getAndAdd(-value); }
  protected final int atomicInc(AtomicInteger p) { return p.getAndAdd(1); }
  protected final int atomicDec(AtomicInteger p) { return p.getAndAdd(-1); }
  protected final int atomicMin(AtomicInteger p, int value) {
    return p.getAndAccumulate(value, Math::min);
  }
  protected final int atomicMax(AtomicInteger p, int value) {
    return p.getAndAccumulate(value, Math::max);
  }
  protected final int atomicAnd(AtomicInteger p, int value) {
    return p.getAndUpdate(old -> old & value);
  }
  protected final int atomicOr(AtomicInteger p, int value) {
    return p.getAndUpdate(old -> old | value);
  }
  protected final int atomicXor(AtomicInteger p, int value) {
    return p.getAndUpdate(old -> old ^ value);
  }
  protected final int atomicCmpXchg(AtomicInteger p, int expected, int value) {
    return p.getAndUpdate(old -> old == expected ? value : old);
  }
}
