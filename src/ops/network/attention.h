// Scaled dot-product attention, in memory that is linear in the lengths.
#pragma once

#include <cmath>

#include "exec/primitives.h"
#include "runtime/attention.h"

namespace kiln::ops {

// What becomes of the product of a query and a key before the softmax.
struct Scoring {
  double scale = 1;
  Band band;
  // It stretches to (keys, queries, heads, batches). If it is b8, a false one's score becomes
  // `fill`. Floats are added.
  std::optional<Array> mask;
  double fill = -INFINITY;
};

// The last query stands at the last key, as a cache of keys needs. If `is_causal`, none sees a
// later key. Unless `window` is 0, none sees a key that far away or further.
Band band_of(Index queries, Index keys, bool is_causal, Index window);

// `query` is (width, queries, heads, batches), `key` is (width, keys, key_heads, batches) and
// `value` is (value_width, keys, key_heads, batches), all of one real floating type. Each run of
// heads / key_heads shares its keys and values. The result is (value_width, queries, heads,
// batches). An operand with one batch stretches.
//
// A query that sees no key gets NaN, and has no part in any gradient.
Array attention(const Array& query, const Array& key, const Array& value, const Scoring& scoring);

}  // namespace kiln::ops
