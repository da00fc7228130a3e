// Attention with a running softmax, on blocks that stay in the cache. The bits do not depend on the
// number of threads.
#pragma once

#include "runtime/attention.h"

namespace kiln::cpu {

// Forward or backward, for any real floating type of at least 16 bits.
void attend(const Attention& work);

}  // namespace kiln::cpu
