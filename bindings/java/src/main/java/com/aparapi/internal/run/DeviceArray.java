package com.aparapi.internal.run;

import static com.aparapi.internal.translate.Snapshot.length;

import com.aparapi.exception.AparapiJNIException;
import com.aparapi.internal.translate.DType;
import java.lang.reflect.Array;
import java.util.concurrent.locks.LockSupport;

/** Memory on a device, for Java arrays that lie there end to end. */
final class DeviceArray {
  /** Rows are gathered into pieces of this many elements, since each transfer has a cost. */
  private static final int PIECE = 1 << 20;

  final Hardware hardware;
  final long handle;
  /** Frees the memory of a kernel that was dropped without `dispose`. */
  private final Keeper keeper;

  DeviceArray(Hardware hardware, DType type, long count) {
    this.hardware = hardware;
    handle = allocate(hardware, type, count);
    keeper = Keeper.watch(this, handle, Engine::release);
  }

  private static long allocate(Hardware hardware, DType type, long count) {
    Keeper.releaseDropped();
    try {
      return Engine.allocate(hardware.pointer, type.code, count);
    } catch (AparapiJNIException full) {
      // The collector does not know that dropped kernels hold a device's memory.
      System.gc();
      LockSupport.parkNanos(20_000_000);
      Keeper.releaseDropped();
      return Engine.allocate(hardware.pointer, type.code, count);
    }
  }

  void release() { keeper.release(); }

  static long count(Object[] rows) {
    long count = 0;
    for (Object row : rows) count += length(row);
    return count;
  }

  /** Moves rows, some of which may be null, that start at that element. */
  void transfer(boolean isUpload, Object[] rows, long first) {
    for (int start = 0, end; start < rows.length; start = end) {
      end = start + 1;
      if (rows[start] == null) continue;
      long length = length(rows[start]);
      while (end < rows.length && length + length(rows[end]) <= PIECE)
        length += length(rows[end++]);
      Object piece = end == start + 1
          ? rows[start]
          : Array.newInstance(rows[start].getClass().getComponentType(), (int) length);
      if (!isUpload) Engine.download(handle, first, piece);
      for (int row = start, offset = 0; piece != rows[start] && row < end;
           offset += length(rows[row++])) {
        if (rows[row] == null) continue;
        if (isUpload) {
          System.arraycopy(rows[row], 0, piece, offset, length(rows[row]));
        } else {
          System.arraycopy(piece, offset, rows[row], 0, length(rows[row]));
        }
      }
      if (isUpload) Engine.upload(handle, first, piece);
      first += length;
    }
  }
}
