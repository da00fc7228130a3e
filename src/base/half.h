// Conversions of the 16-bit floats, free of branches so that loops over them vectorise.
// They are `static` because they are also compiled for instruction sets the machine may lack.
#pragma once

#include <bit>
#include <cstdint>

namespace kiln {

static inline float half_to_float(uint16_t half) {
  const uint32_t magnitude = (half & 0x7fffU) << 13;
  // The product corrects the exponent's bias and normalises subnormal values.
  const auto finite = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
  const uint32_t bits = magnitude >= 0x0f800000U ? magnitude | 0x7f800000U : finite;
  return std::bit_cast<float>(bits | (half & 0x8000U) << 16);
}

// Rounds to nearest, ties to even.
static inline uint16_t float_to_half(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fffffffU;
  // Adding a half pushes a tiny value's digits to the bottom of the mantissa, rounded.
  const uint32_t subnormal =
      std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
  const uint32_t normal = (magnitude - 0x38000000U + 0xfffU + (magnitude >> 13 & 1)) >> 13;
  uint32_t half = magnitude < 0x38800000U ? subnormal : normal;
  half = magnitude >= 0x47800000U ? 0x7c00U : half;
  half = magnitude > 0x7f800000U ? 0x7e00U : half;
  return static_cast<uint16_t>(half | (bits >> 16 & 0x8000U));
}

// Rounds to odd, so that going on to a narrow float gives what one rounding would have.
static inline float double_to_odd_float(double value) {
  const auto near = static_cast<float>(value);
  const auto back = static_cast<double>(near);
  auto bits = std::bit_cast<uint32_t>(near);
  bits -= static_cast<uint32_t>(value < 0 ? back < value : back > value);
  bits |= static_cast<uint32_t>(back != value);
  return std::bit_cast<float>(bits);
}

static inline uint16_t double_to_half(double value) {
  return float_to_half(double_to_odd_float(value));
}

static inline float bfloat_to_float(uint16_t bfloat) {
  return std::bit_cast<float>(uint32_t{bfloat} << 16);
}

static inline uint16_t float_to_bfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t rounded = bits + 0x7fffU + (bits >> 16 & 1);
  return static_cast<uint16_t>((value != value ? bits | 0x400000U : rounded) >> 16);
}

}  // namespace kiln
