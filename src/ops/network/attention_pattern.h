// Recognises attention in plain code, from the lazy nodes under a product's factor:
//
//   softmax(q @ k.T * scale + mask) @ v
#pragma once

#include "ops/linear/matmul.h"

namespace kiln::ops {

// Whether this product should wait until it is needed, in case it never is.
bool may_be_scores(const Factor& lhs, const Factor& rhs);

// Their product, with four axes, if one is a softmax of such scores along the depth.
std::optional<Array> as_attention(const Factor& lhs, const Factor& rhs, DType type);

}  // namespace kiln::ops
