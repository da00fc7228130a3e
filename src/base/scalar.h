// One value of any element type, held as the bits it has in memory.
#pragma once

#include <complex>
#include <cstdint>

#include "base/dtype.h"

namespace kiln {

// Conversions follow the kernels' casts: floats saturate into integers and NaN becomes 0.
uint64_t encode(double value, DType type);
uint64_t encode_integer(int64_t value, DType type);
double decode(uint64_t bits, DType type);

struct Scalar {
  DType type;
  uint64_t real = 0;
  uint64_t imag = 0;

  // A real type keeps only the real part.
  static Scalar of(std::complex<double> value, DType type);
  static Scalar of_integer(int64_t value, DType type);
  static Scalar read(const void* memory, DType type);
  // The ends of a real type's range; infinite for floats.
  static Scalar lowest(DType type);
  static Scalar highest(DType type);

  std::complex<double> value() const;
};

}  // namespace kiln
