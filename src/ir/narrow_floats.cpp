#include "ir/narrow_floats.h"

#include <cmath>

#include "base/float8.h"

namespace kiln::ir {

Value widen_to_f32(Value narrow) {
  const DType type = narrow.type();
  const Value bits = cast(bit_cast(narrow, is_float8(type) ? DType::u8 : DType::u16), DType::u32);
  if (type == DType::bf16) return bit_cast(bits << 16, DType::f32);
  const auto as_half = [](Value half) {
    return cast(bit_cast(cast(half, DType::u16), DType::f16), DType::f32);
  };
  if (type == DType::f8e5m2) return as_half(bits << 8);
  // Only NaN's bits carry into the top of the exponent, which makes them f16's NaN too.
  const Value size = (bits & 0x7f) << 7;
  return as_half((bits & 0x80) << 8 | size | ((size + 0x80) & 0x4000)) * 256.0;
}

Value round_to_odd_f32(Value wide) {
  const Value nearest = cast(wide, DType::f32);
  const Value back = cast(nearest, wide.type());
  const Value is_past = select(wide < 0, back < wide, wide < back);
  const Value bits = bit_cast(nearest, DType::u32) - cast(is_past, DType::u32);
  return bit_cast(bits | cast(not_equal(back, wide), DType::u32), DType::f32);
}

Value round_to_float8(Value f32, DType type) {
  const Float8 format = Float8::of(type);
  const int dropped = 23 - format.fraction_bits;
  const Value bits = bit_cast(f32, DType::u32);
  const Value size = bits & 0x7fffffff;
  // Adding this pushes a tiny value's digits to the bottom of the fraction, rounded.
  const Value lever = like(f32, std::ldexp(1.0, dropped + 1 - format.bias));
  const Value subnormal =
      bit_cast(bit_cast(size, DType::f32) + lever, DType::u32) - bit_cast(lever, DType::u32);
  const Value rebased = size - ((127 - format.bias) << 23);
  const Value normal = (rebased + ((1 << (dropped - 1)) - 1) + (size >> dropped & 1)) >> dropped;
  const Value number =
      select(size < (128 - format.bias) << 23, subnormal, min(normal, format.overflow));
  const Value result = select(size > 0x7f800000, format.nan, number) | (bits >> 24 & 0x80);
  return bit_cast(cast(result, DType::u8), type);
}

}  // namespace kiln::ir
