#include "base/scalar.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/float8.h"
#include "base/half.h"

namespace kiln {
namespace {

static_assert(std::endian::native == std::endian::little, "scalars keep their low bytes first");

constexpr double infinity = std::numeric_limits<double>::infinity();

uint64_t all_bits(DType type) { return ~uint64_t{0} >> (64 - 8 * size_of(type)); }

// The usual sizes need no call.
void copy_part(void* to, const void* from, int bytes) {
  if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, bytes);
  }
}

uint64_t saturate(double value, DType type) {
  const bool is_signed = is_signed_integer(type);
  const double limit = std::ldexp(1.0, 8 * size_of(type) - (is_signed ? 1 : 0));
  const uint64_t highest = all_bits(type) >> (is_signed ? 1 : 0);
  if (std::isnan(value)) return 0;
  if (value >= limit) return highest;
  if (value >= 0) return static_cast<uint64_t>(value);
  if (!is_signed) return 0;
  return value <= -limit ? highest + 1 : encode_integer(static_cast<int64_t>(value), type);
}

uint64_t encode_float8(float value, Float8 format) {
  const uint64_t sign = std::signbit(value) ? 0x80 : 0;
  if (std::isnan(value)) return sign | format.nan;
  const float size = std::min(std::abs(value), 0x1p20F);
  const int least = 1 - format.bias;
  const int exponent = size == 0 ? least : std::max(std::ilogb(size), least);
  const auto digits = std::lrint(std::ldexp(size, format.fraction_bits - exponent));
  return sign |
         std::min<uint64_t>(((exponent - least) << format.fraction_bits) + digits, format.overflow);
}

double decode_float8(uint64_t bits, Float8 format) {
  const int size = static_cast<int>(bits & 0x7f);
  const int exponent = std::max(size >> format.fraction_bits, 1);
  double value = std::ldexp(size - ((exponent - 1) << format.fraction_bits),
                            exponent - format.bias - format.fraction_bits);
  if ((bits & 0x7f) >= format.overflow)
    value = (bits & ((1U << format.fraction_bits) - 1)) == 0 ? infinity : std::nan("");
  return (bits & 0x80) != 0 ? -value : value;
}

}  // namespace

uint64_t encode(double value, DType type) {
  switch (type) {
    case DType::f16: return double_to_half(value);
    case DType::bf16: return float_to_bfloat(double_to_odd_float(value));
    case DType::f8e4m3:
    case DType::f8e5m2: return encode_float8(double_to_odd_float(value), Float8::of(type));
    case DType::f32: return std::bit_cast<uint32_t>(static_cast<float>(value));
    case DType::f64: return std::bit_cast<uint64_t>(value);
    case DType::b8: return value != 0 ? 1 : 0;
    default: return saturate(value, type);
  }
}

uint64_t encode_integer(int64_t value, DType type) {
  if (!is_integer(type)) return encode(static_cast<double>(value), type);
  return static_cast<uint64_t>(value) & all_bits(type);
}

double decode(uint64_t bits, DType type) {
  switch (type) {
    case DType::f16: return half_to_float(static_cast<uint16_t>(bits));
    case DType::bf16: return bfloat_to_float(static_cast<uint16_t>(bits));
    case DType::f8e4m3:
    case DType::f8e5m2: return decode_float8(bits, Float8::of(type));
    case DType::f32: return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case DType::f64: return std::bit_cast<double>(bits);
    case DType::s8: return static_cast<int8_t>(bits);
    case DType::s16: return static_cast<int16_t>(bits);
    case DType::s32: return static_cast<int32_t>(bits);
    case DType::s64: return static_cast<double>(static_cast<int64_t>(bits));
    default: return static_cast<double>(bits);
  }
}

Scalar Scalar::of(std::complex<double> value, DType type) {
  const DType part = real_type(type);
  return {type, encode(value.real(), part), is_complex(type) ? encode(value.imag(), part) : 0};
}

Scalar Scalar::of_integer(int64_t value, DType type) {
  return {type, encode_integer(value, real_type(type))};
}

Scalar Scalar::read(const void* memory, DType type) {
  Scalar scalar{type};
  const int part = size_of(real_type(type));
  copy_part(&scalar.real, memory, part);
  if (is_complex(type)) copy_part(&scalar.imag, static_cast<const char*>(memory) + part, part);
  return scalar;
}

void Scalar::write(void* memory) const {
  const int part = size_of(real_type(type));
  copy_part(memory, &real, part);
  if (is_complex(type)) copy_part(static_cast<char*>(memory) + part, &imag, part);
}

Scalar Scalar::lowest(DType type) {
  if (type == DType::f8e4m3) return {type, highest(type).real | 0x80};
  return of(type == DType::b8 ? 0 : -infinity, type);
}

Scalar Scalar::highest(DType type) {
  if (type == DType::f8e4m3) return {type, Float8::of(type).overflow - 1};
  return type == DType::b8 ? Scalar{type, UINT8_MAX} : of(infinity, type);
}

std::complex<double> Scalar::value() const {
  return {decode(real, real_type(type)), decode(imag, real_type(type))};
}

}  // namespace kiln
