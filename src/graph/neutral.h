// The value that a reduction or scan starts from, because combining with it changes nothing.
#pragma once

#include "base/scalar.h"
#include "graph/operation.h"

namespace kiln {

inline Scalar neutral_of(Combine combine, DType type) {
  if (combine == Combine::min || combine == Combine::last_min_label) return Scalar::highest(type);
  if (combine == Combine::max || combine == Combine::first_max_label) return Scalar::lowest(type);
  return Scalar::of(combine == Combine::product ? 1 : 0, type);
}

}  // namespace kiln
