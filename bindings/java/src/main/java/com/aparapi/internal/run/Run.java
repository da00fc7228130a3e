package com.aparapi.internal.run;

import com.aparapi.Range;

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

  void pass(int pass);

  /** After the last pass, unless one has thrown. */
  default void finish() {}

  @Override
  default void close() {}
}
