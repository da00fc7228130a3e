// What libaf exports for libafcpu, libafcuda and libafopencl alone.
#pragma once

#include <af/defines.h>

// Brackets each of their calls. AF_BACKEND_DEFAULT ends one.
extern "C" AFAPI void kilnCallingThrough(af_backend flavour);
