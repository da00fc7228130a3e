// What libaf exports for libafcpu, libafcuda and libafopencl alone.
#pragma once

#include <af/defines.h>

// Says which of them the thread is calling through, or AF_BACKEND_DEFAULT for none. It gives the
// one before, which a call puts back as it ends, since it may have come from a callback of another.
extern "C" AFAPI af_backend kilnCallingThrough(af_backend flavour);
