// Portable attention: ordinary operations on a block of queries at a time, with the keys that those
// may see. The operands are as in attention.h, with four axes, and the query has every batch.
#pragma once

#include "ops/network/attention.h"

namespace kiln::ops {

struct Attended {
  Array out;
  Array log_sums;  // (2, queries, heads, batches), as `Attention` has them.
};

Attended attend_by_blocks(const Array& query, const Array& key, const Array& value,
                          const Scoring& scoring);

// Those of the query, the key, the value and, if it is wanted, the mask. The arrays may be traced.
std::vector<Array> attention_gradients_by_blocks(const Array& query, const Array& key,
                                                 const Array& value, const Scoring& scoring,
                                                 const Array& out_gradient, bool wants_mask);

}  // namespace kiln::ops
