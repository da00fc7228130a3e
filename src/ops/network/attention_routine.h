// Attention by a device's own routine. The operands are as in attention_blocks.h.
#pragma once

#include "ops/network/attention_blocks.h"

namespace kiln::ops {

// The axes from the fastest on, as they lie in the memory from which `x` comes or will come. Axis 0
// is always first.
Indices row_order_of(const Array& x);
// The array that `permute(x, order)` was made from.
Array unpermuted(const Array& x, const Indices& order);

// These give nothing if the device declines. Results are dense, and permuted by their orders.
std::optional<Attended> attend_by_routine(const Array& query, const Array& key, const Array& value,
                                          const Scoring& scoring, const Indices& order);
// The gradients of the key and the value have every batch.
std::optional<std::vector<Array>> attention_gradients_by_routine(
    const Array& query, const Array& key, const Array& value, const Scoring& scoring,
    const Attended& forward, const Array& out_gradient, const std::array<Indices, 3>& orders);

Shape permuted_shape(const Shape& shape, const Indices& order);

}  // namespace kiln::ops
