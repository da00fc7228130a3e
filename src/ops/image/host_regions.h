// What regions.h does, in the host's own loops. They join whole runs of pixels, which a CPU's
// vectors cannot.
#pragma once

#include "ops/image/regions.h"

namespace kiln::ops {

Array label_on_host(const Array& mask, Neighbours neighbours);
Array connect_on_host(const Array& seeds, const Array& mask, Neighbours neighbours);

}  // namespace kiln::ops
