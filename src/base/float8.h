// The 8-bit floats of the Open Compute Project's specification.
#pragma once

#include "base/dtype.h"

namespace kiln {

struct Float8 {
  int fraction_bits;
  int bias;
  uint32_t overflow;  // The bits after the largest number's: an infinity or, if it has none, NaN.
  uint32_t nan;

  static constexpr Float8 of(DType type) {
    return type == DType::f8e4m3 ? Float8{3, 7, 0x7f, 0x7f} : Float8{2, 15, 0x7c, 0x7e};
  }
};

constexpr bool is_float8(DType type) { return is_real_floating(type) && size_of(type) == 1; }

}  // namespace kiln
