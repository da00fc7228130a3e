/* Measuring time, in seconds. */
#pragma once

#include <af/defines.h>

#ifdef __cplusplus
#ifndef _WIN32
#include <sys/time.h>
#endif

namespace af {

// A moment on a clock that never goes back. It does not wait for the device, so call sync first.
struct timer {
#ifdef _WIN32
  long long val;
#else
  struct timeval val;
#endif

  // The present moment.
  AFAPI static timer start();
  // The time since this thread's last start, or since the given one.
  AFAPI static double stop();
  AFAPI static double stop(timer start);
};

// The median time of a call, with the wait for the device.
AFAPI double timeit(void (*fn)());

}  // namespace af
#endif
