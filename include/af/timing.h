/* Measuring time, in seconds. */
#pragma once

#include <af/defines.h>

#ifdef __cplusplus
#include <sys/time.h>

namespace af {

struct timer {
  struct timeval val;

  AFAPI static timer start();
  // Since this thread's last start.
  AFAPI static double stop();
  AFAPI static double stop(timer start);
};

// The median time of a call, with the wait for the device.
AFAPI double timeit(void (*fn)());

}  // namespace af
#endif
