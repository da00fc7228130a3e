// Scaled dot-product attention, as a device may do it in one routine.
#pragma once

#include "runtime/library_call.h"

namespace kiln {

// Query i sees key j only if `lowest <= j - i <= highest`. A causal mask has 0 as its highest.
struct Band {
  static constexpr Index open = Index{1} << 30;
  Index lowest = -open, highest = open;

  bool operator==(const Band&) const = default;
};

// For each head of each batch, out = softmax(scores) * value, where a score is `scale` times the
// product of a query and a key, as the mask changes it. Outside the band it is -∞.
struct Attention {
  // The mask is summed up in squares of this side.
  static constexpr int tile = 64;
  enum TileState : uint8_t {
    hidden,   // None of its keys has any weight.
    clear,    // The mask changes none of its scores.
    partial,  // The mask must be read.
  };
  // Rows that each lie along memory. The distances count elements, and may be 0.
  struct Part {
    Address address{};
    Index row = 0, head = 0, batch = 0;

    bool exists() const { return address.memory != nullptr; }
  };

  DType type;
  Index queries, keys, width, value_width;
  Index heads, key_heads, batches;  // Each run of `heads / key_heads` shares its keys and values.
  double scale;
  Band band;
  Part query, key, value;
  Part out;  // Which is read for a gradient, as `log_sums` are.
  // Of the widened type, and dense: two for each query, its greatest score and the logarithm of
  // its sum of exp(score - greatest). They stay apart since a mask may make the first huge.
  Address log_sums{};

  // A row for each query. If it is b8, a false one's score becomes `fill`. Floats are added.
  Part mask;
  DType mask_type = DType::b8;
  double fill = 0;
  Part tiles;  // With a mask: a row of TileState for each tile of queries.

  // For a gradient. The other three are all written, and `room` has a widened number for each
  // query.
  Part out_gradient, query_gradient, key_gradient, value_gradient;
  Address room{};

  bool is_backward() const { return out_gradient.exists(); }
};

}  // namespace kiln
