/* Only for programs that include it: Kiln reaches Intel's GPUs through OpenCL. */
#pragma once

#include <af/array.h>
#include <af/defines.h>
#include <stdio.h>

/* The makers of drivers. */
typedef AF_ENUM{AF_ONEAPI_PLATFORM_AMD = 0,     AF_ONEAPI_PLATFORM_APPLE = 1,
                AF_ONEAPI_PLATFORM_INTEL = 2,   AF_ONEAPI_PLATFORM_NVIDIA = 3,
                AF_ONEAPI_PLATFORM_BEIGNET = 4, AF_ONEAPI_PLATFORM_POCL = 5,
                AF_ONEAPI_PLATFORM_UNKNOWN = -1} af_oneapi_platform;
