// Blocks of 128 random bits, each of which gives as many values as fit in it.
#pragma once

#include "ir/builder.h"
#include "ops/random/random.h"

namespace kiln::ops {

using Block = std::array<ir::Value, 4>;

// Philox4x32-10 and Threefry2x32-16, as Salmon, Moraes, Dror and Shaw define them.
// The stream itself is attempt 0.
Block philox(ir::Value counter, ir::Value seed, ir::Value attempt = {});
std::pair<ir::Value, ir::Value> threefry(ir::Value counter, ir::Value seed);

// Piece `number` of the block, in an unsigned integer of 32 or 64 bits.
ir::Value piece(const Block& block, int number, int bytes);

// Halves have too few bits to make normals from.
inline DType drawn_type(Distribution distribution, DType type) {
  return distribution == Distribution::normal ? widened(type) : type;
}

// `choose(count, option)` gives option(n), where n of `count` is the number of the value wanted.
using Choose = std::function<ir::Value(int, const std::function<ir::Value(int)>&)>;
ir::Value value_from(const Block& block, Distribution distribution, DType type,
                     const Choose& choose);

}  // namespace kiln::ops
