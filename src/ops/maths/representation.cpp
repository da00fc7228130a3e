#include "ops/maths/representation.h"

#include <numbers>

#include "exec/evaluate.h"
#include "exec/tracing.h"
#include "ops/derivation.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

// Of f32 or f64.
struct FloatFormat {
  explicit FloatFormat(DType type)
      : word(type == DType::f64 ? DType::s64 : DType::s32),
        fraction_bits(type == DType::f64 ? 52 : 23),
        bias(type == DType::f64 ? 1023 : 127) {}

  DType word;
  int fraction_bits, bias;
};

// It lets NaN through.
Value held_within(Value x, int low, int high) {
  return select(x < low, low, select(x > high, high, x));
}

// The exponent is s32, and that of a normal number.
Value normal_power_of_two(Value exponent, DType type) {
  const FloatFormat format(type);
  return bit_cast(cast(exponent + format.bias, format.word) << format.fraction_bits, type);
}

Value unsigned_size(Value x) {
  const Value wide = cast(x, widened(x.type()));
  return cast(select(wide < 0, -wide, wide), size_of(wide.type()) == 8 ? DType::u64 : DType::u32);
}

}  // namespace

Array times_power_of_two(const Array& x, const Array& exponent) {
  const auto formula = [](Number number, Number power) {
    const DType type = number.real.type();
    const int bias = FloatFormat(type).bias;
    const Value whole = cast(power.real, widened(power.real.type()));
    const int lowest = is_signed_integer(whole.type()) ? -3 * bias : 0;
    const Value all = cast(held_within(whole, lowest, 3 * bias), DType::s32);
    // The longest step is the last, so that only it can round.
    const Value last = held_within(all, 1 - bias, bias);
    const Value second = held_within(all - last, 1 - bias, bias);
    const Value first = held_within(all - last - second, 1 - bias, bias);
    return number.real * normal_power_of_two(first, type) * normal_power_of_two(second, type) *
           normal_power_of_two(last, type);
  };
  return elementwise("ldexp", x.type(), formula, x, exponent);
}

Array binary_exponent(const Array& x) {
  const auto formula = [](Number number) {
    const FloatFormat format(number.real.type());
    const Value size = apply(Op::fabs, number.real);
    // This makes a subnormal number normal.
    const Value is_small = size < 1;
    const Value bits = bit_cast(select(is_small, size * 0x1p64, size), format.word);
    const Value biased = cast(bits >> format.fraction_bits, DType::s32);
    const Value exponent = biased - (format.bias - 1) - cast(is_small, DType::s32) * 64;
    return select(ir::not_equal(size, 0) & ir::equal(size - size, 0), exponent, 0);
  };
  return elementwise("frexp", DType::s32, formula, stop_gradient(x));
}

Array power_of_two(const Array& x) {
  if (is_complex(x.type())) {
    const Array angle = imaginary_part(x);
    const Array turn =
        make_complex(scalar_like(angle, 0), angle * scalar_like(angle, std::numbers::ln2));
    return cast(power_of_two(real_part(x)), x.type()) * apply(Op::exp, turn);
  }
  const auto formula = [](Number number) {
    const DType type = number.real.type();
    const int reach = 2 * (FloatFormat(type).bias - 1);
    const Value power = held_within(number.real, -reach, reach);
    const Value whole = apply(Op::floor, power + 0.5);
    const Value exponent = cast(whole, DType::s32);
    const Value half = exponent >> 1;
    return apply(Op::exp, (power - whole) * std::numbers::ln2) * normal_power_of_two(half, type) *
           normal_power_of_two(exponent - half, type);
  };
  return elementwise("exp2", x.type(), formula, x);
}

Array count_of_ones(const Array& x) {
  const auto formula = [](Number number) {
    Value bits = unsigned_size(number.real);
    // The counts of ever wider fields. The product adds up those of the bytes.
    bits = bits - ((bits >> 1) & 0x5555555555555555);
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
    bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
    return (bits * 0x0101010101010101) >> (8 * size_of(bits.type()) - 8);
  };
  return arithmetic("count_of_ones", DType::u8, formula, x);
}

Array greatest_common_divisor(const Array& a, const Array& b) {
  const auto formula = [](Number x, Number y) {
    ir::Builder& builder = *x.real.builder;
    const ir::Variable dividend = builder.variable(unsigned_size(x.real));
    const ir::Variable divisor = builder.variable(unsigned_size(y.real));
    builder.repeat_while([&] { return ir::not_equal(divisor.get(), 0); },
                         [&] {
                           const Value old = divisor.get();
                           divisor.set(dividend.get() % old);
                           dividend.set(old);
                         });
    return dividend.get();
  };
  return arithmetic("gcd", a.type(), formula, a, b);
}

Array reinterpreted(const Array& x, DType type) {
  if (x.type() == type) return x;
  require_untraced(x, "viewing as another type");
  if (x.type() == DType::b8) return reinterpreted(cast(x, DType::u8), type);
  if (type == DType::b8) return cast(reinterpreted(x, DType::u8), type);
  const int size = size_of(x.type());
  const auto fuses = [&](DType each) {
    return size_of(each) == size && !is_complex(each) && !is_narrow_float(each);
  };
  if (fuses(x.type()) && fuses(type)) {
    static const Formula formula = {"bit_cast",
                                    [](std::span<const Number> operands, DType result) -> Number {
                                      return bit_cast(operands[0].real, result);
                                    }};
    return map(formula, type, {&x});
  }
  Shape shape = x.shape();
  if (shape.size() > 0) shape[0] = shape[0] * size / size_of(type);
  if (x.is_empty()) return allocate(x.device(), type, shape);
  // A copy has memory of its own, which is aligned for any type.
  return array_over(x.device(), type, shape, {layout_of(copy(x)).storage, 0, dense_strides(shape)});
}

}  // namespace kiln::ops
