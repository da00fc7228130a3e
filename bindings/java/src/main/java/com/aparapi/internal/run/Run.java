package com.aparapi.internal.run;

import com.aparapi.Range;
import com.aparapi.exception.AparapiKernelFailedException;
import java.util.Arrays;

/** One execution, on a device that has accepted it. */
public interface Run extends AutoCloseable {
  /** The items along three dims, and then the group's or zeros. */
  static int[] sizesOf(Range range, boolean withGroup) {
    int[] sizes = new int[6];
    for (int dim = 0; dim < 3; ++dim) {
      sizes[dim] = range.getGlobalSize(dim);
      sizes[3 + dim] = withGroup ? range.getLocalSize(dim) : 0;
    }
    return sizes;
  }

  static AparapiKernelFailedException failure(Range range, int pass, int[] ids, Throwable cause) {
    int[] global = Arrays.copyOf(ids, range.getDims());
    int[] group = new int[global.length];
    int[] local = new int[global.length];
    Arrays.setAll(group, dim -> ids[dim] / range.getLocalSize(dim));
    Arrays.setAll(local, dim -> ids[dim] % range.getLocalSize(dim));
    return new AparapiKernelFailedException("Kernel failed in pass " + pass + ", group "
            + Arrays.toString(group) + ", global id " + Arrays.toString(global) + ", local id "
            + Arrays.toString(local) + ": " + cause,
        cause);
  }

  void pass(int pass);

  /** After the last pass, unless one has thrown. */
  default void finish() {}

  @Override
  default void close() {}
}
