// The Mersenne engine: up to 1024 MT19937 generators side by side, each a work-group.
#pragma once

#include "ops/random/random.h"

namespace kiln::ops {

// `states` holds those of the generators that have drawn so far, and follows the draws from device
// to device. The others start from the seed.
Array draw_twisted(std::optional<Array>& states, uint64_t seed, Device& device,
                   Distribution distribution, DType type, const Shape& shape);

}  // namespace kiln::ops
