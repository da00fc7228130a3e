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

// By its sign if the type has one. Truth is -1.
inline int64_t extended(uint64_t bits, DType type) {
  if (type == DType::b8) return bits != 0 ? -1 : 0;
  if (!is_signed_integer(type)) return static_cast<int64_t>(bits);
  const int spare = 64 - 8 * size_of(type);
  return static_cast<int64_t>(bits << spare) >> spare;
}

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

  void write(void* memory) const;
  std::complex<double> value() const;
};

}  // namespace kiln
