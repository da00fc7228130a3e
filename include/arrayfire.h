/* The ArrayFire interface of Kiln, for C and for C++11 or later. */
#pragma once

#include <af/algorithm.h>
#include <af/arith.h>
#include <af/array.h>
#include <af/backend.h>
#include <af/blas.h>
#include <af/complex.h>
#include <af/constants.h>
#include <af/data.h>
#include <af/defines.h>
#include <af/device.h>
#include <af/exception.h>
#include <af/gfor.h>
#include <af/half.h>
#include <af/image.h>
#include <af/index.h>
#include <af/random.h>
#include <af/seq.h>
#include <af/signal.h>
#include <af/statistics.h>
#include <af/timing.h>
#include <af/util.h>
#include <af/version.h>
#include <af/dim4.hpp>
#include <af/traits.hpp>
