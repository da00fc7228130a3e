// The numbers that types have in the C API: ArrayFire's, and then those of <kiln/types.h>.
#pragma once

#include "base/dtype.h"
#include "base/error.h"

namespace kiln {

// The gap leaves room for types that ArrayFire may add.
inline constexpr int own_types_gap = 64 - arrayfire_dtype_count;

constexpr bool is_arrayfires(DType type) { return static_cast<int>(type) < arrayfire_dtype_count; }

constexpr int number_of(DType type) {
  return static_cast<int>(type) + (is_arrayfires(type) ? 0 : own_types_gap);
}

inline DType type_numbered(int number) {
  if (number >= 0 && number < arrayfire_dtype_count) return static_cast<DType>(number);
  if (number < own_types_gap + arrayfire_dtype_count || number >= own_types_gap + dtype_count)
    fail(Error::type, "type is {}, which is not an af_dtype", number);
  return static_cast<DType>(number - own_types_gap);
}

}  // namespace kiln
