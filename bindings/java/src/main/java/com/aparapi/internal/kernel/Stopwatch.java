package com.aparapi.internal.kernel;

import java.util.Arrays;

/** When each stage of one execution ended. It starts as it is made. */
final class Stopwatch {
  final long[] ends = new long[ProfilingEvent.values().length];

  Stopwatch() { mark(ProfilingEvent.START); }

  /** A stage that is never marked takes no time. */
  void mark(ProfilingEvent stage) {
    Arrays.fill(ends, stage.ordinal(), ends.length, System.nanoTime());
  }
}
