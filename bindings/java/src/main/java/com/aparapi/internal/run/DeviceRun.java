package com.aparapi.internal.run;

import com.aparapi.Kernel;
import com.aparapi.ProfileInfo;
import com.aparapi.Range;
import com.aparapi.device.OpenCLDevice;
import com.aparapi.exception.AparapiJNIException;
import com.aparapi.internal.kernel.ProfilingEvent;
import com.aparapi.internal.run.Unsuitable.Extent;
import com.aparapi.internal.translate.Slot;
import com.aparapi.internal.translate.Snapshot;
import com.aparapi.internal.translate.Translation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** An execution on one of Kiln's devices. */
public final class DeviceRun implements Run {
  /** Memory that lasts for this execution alone. The engine keeps it for the next. */
  private final class Visitor {
    final Slot slot;
    final Object[] rows;
    final DeviceArray memory;
    boolean isWritten;
    boolean isNeeded;

    Visitor(Slot slot, Object[] rows) {
      this.slot = slot;
      this.rows = rows;
      memory = new DeviceArray(hardware, slot.type, DeviceArray.count(rows));
      visitors.add(this);
    }
  }

  private final Snapshot snapshot;
  private final Program program;
  private final List<Slot> slots;
  private final Hardware hardware;
  private final Buffers buffers;
  private final Range range;
  private final int[] sizes;
  private final long[] arguments;
  private final List<Visitor> visitors = new ArrayList<>();
  private final boolean isEmpty;

  public DeviceRun(Kernel kernel, String entry, Range given, OpenCLDevice device, Buffers buffers,
      Consumer<ProfilingEvent> clock) {
    this.buffers = buffers;
    hardware = device.getHardware();
    if (hardware == null)
      throw new Unsuitable(Extent.RUN_ON_DEVICE, "no device has the id " + device.getDeviceId());
    snapshot = new Snapshot(kernel);
    program = Program.of(snapshot, entry);
    slots = program.translation.slots;
    range = given.limitedTo(Math.min(device.getMaxWorkGroupSize(), hardware.largestGroup));
    sizes = Run.sizesOf(range, program.translation.needsGroups);
    isEmpty = sizes[0] == 0 || sizes[1] == 0 || sizes[2] == 0;
    arguments = new long[2 * slots.size()];
    clock.accept(ProfilingEvent.OPENCL_GENERATED);
    checkLimits();
    buffers.aliasing.check(program, snapshot);
    buffers.events.forget();
    boolean isReady = false;
    try {
      if (!isEmpty) prepare(clock);
      isReady = true;
    } catch (AparapiJNIException failure) {
      throw new Unsuitable(Extent.RUN_ON_DEVICE, failure.getMessage());
    } finally {
      if (!isReady) close();
    }
  }

  /** A kernel that uses groups is compiled again for each other size of them. */
  public static void compile(
      Kernel kernel, String entry, OpenCLDevice device, Consumer<ProfilingEvent> clock) {
    Range range = Range.create(Range.MAX_OPENCL_GROUP_SIZE);
    new DeviceRun(kernel, entry, range, device, new Buffers(), clock).close();
  }

  private void checkLimits() {
    Translation translation = program.translation;
    if (translation.needsDoubles && !hardware.hasDoubles) {
      throw new Unsuitable(Extent.CLASS_ON_DEVICE, "FP64 required but not supported");
    }
    if (!translation.needsGroups) return;
    for (int dim = 0; dim < 3; ++dim) {
      if (sizes[dim] % sizes[3 + dim] != 0) {
        throw new Unsuitable(
            Extent.RUN, "the kernel uses groups, and they do not divide the range " + range);
      }
    }
  }

  private void prepare(Consumer<ProfilingEvent> clock) {
    Map<Object, Visitor> byArray = new IdentityHashMap<>();
    for (int position = 0; position < slots.size(); ++position) {
      Slot slot = slots.get(position);
      if (slot.isArray) {
        arguments[2 * position] = place(slot, byArray).handle;
      } else {
        arguments[2 * position + 1] = slot.bits(snapshot);
      }
    }
    List<Object> variant = Arrays.asList(hardware, sizes[3], sizes[4], sizes[5]);
    if (!program.compiled.contains(variant)) {
      try {
        Engine.onDeepStack(() -> {
          Engine.compile(hardware.pointer, program.handle, sizes, arguments);
          return program.compiled.add(variant);
        });
      } catch (AparapiJNIException failure) {
        throw new Unsuitable(
            program.translation.needsGroups ? Extent.RUN_ON_DEVICE : Extent.CLASS_ON_DEVICE,
            "compile failed: " + failure.getMessage());
      }
    }
    clock.accept(ProfilingEvent.OPENCL_COMPILED);
    for (Visitor visitor : visitors) {
      if (visitor.isNeeded)
        buffers.transfer(true, visitor.memory, visitor.rows, 0, visitor.slot.name);
    }
  }

  private DeviceArray place(Slot slot, Map<Object, Visitor> byArray) {
    Object[] rows =
        slot.isElements() ? slot.members(snapshot) : new Object[] {slot.gather(snapshot)};
    long count = DeviceArray.count(rows);
    if (count > Integer.MAX_VALUE) {
      throw new Unsuitable(Extent.RUN,
          slot.name + " has " + count + " elements in all, but may have at most "
              + Integer.MAX_VALUE);
    }
    if (buffers.isExplicit() && slot.isElements()) {
      Object whole = slot.wholeArray(snapshot);
      if (whole != null) return buffers.resident(hardware, slot, whole, rows);
      buffers.settle(rows, slot.isWritten());
    }
    Visitor visitor = slot.isPlain()
        ? byArray.computeIfAbsent(rows[0], array -> new Visitor(slot, rows))
        : new Visitor(slot, rows);
    visitor.isWritten |= slot.isWritten();
    visitor.isNeeded |= !slot.isReplaced(sizes[0], (int) count);
    return visitor.memory;
  }

  @Override
  public void pass(int pass) {
    if (isEmpty) return;
    for (int position = 0; position < slots.size(); ++position) {
      if (slots.get(position).isPass()) arguments[2 * position + 1] = pass;
    }
    long start = System.nanoTime();
    long[] fault = Engine.run(hardware.pointer, program.handle, sizes, arguments);
    buffers.events.add(program.entry, ProfileInfo.TYPE.X, start);
    if (fault == null) return;
    int[] ids = {(int) fault[2], (int) fault[3], (int) fault[4]};
    throw Run.failure(
        range, pass, ids, program.translation.exception((int) fault[0], fault[1], snapshot));
  }

  @Override
  public void finish() {
    for (Visitor visitor : visitors) {
      if (!visitor.isWritten) continue;
      buffers.transfer(false, visitor.memory, visitor.rows, 0, visitor.slot.name);
      if (!visitor.slot.isElements()) visitor.slot.scatter(snapshot, visitor.rows[0]);
    }
  }

  @Override
  public void close() {
    for (Visitor visitor : visitors) visitor.memory.release();
  }
}
