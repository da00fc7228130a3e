// After Blue's method, there are three accumulators: plain, for huge numbers, and for tiny ones.
// Here each takes every element, and one of them is chosen at the end.
#include "ops/reduce/squares.h"

#include <cmath>

#include "ops/derivation.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using ir::Value;

struct Limits {
  double least_total;  // From here on, squares that vanished do not matter.
  double growth;       // It lifts the least subnormal's square into the normal range.
  double shrinkage;    // It leaves room for 2^60 squares of the greatest number.
  double offset;       // Negligible in a total that overflows, but its shrunk square is normal.
};

Limits limits_of(Value x) {
  return x.type() == DType::f64 ? Limits{0x1p-900, 0x1p600, 0x1p-600, 0x1p100}
                                : Limits{0x1p-64, 0x1p90, 0x1p-95, 0x1p32};
}

Value as_it_is(Value x) { return x; }
Value in_doubles(Value x) { return cast(x, DType::f64); }
Value grown(Value x) { return x * limits_of(x).growth; }

// Processors are slow to underflow, so ordinary numbers are moved away from 0.
Value shrunk(Value x) {
  const Limits limits = limits_of(x);
  return x * limits.shrinkage + limits.offset * limits.shrinkage;
}

template <Value (*scaled)(Value)>
Array total_of(const Array& x, AxisSet axes) {
  const DType type = scaled == in_doubles ? DType::f64 : real_type(x.type());
  const auto formula = [](Number z) {
    const Value real = scaled(z.real);
    if (!z.is_complex()) return real * real;
    const Value imag = scaled(z.imag);
    return real * real + imag * imag;
  };
  return sum(elementwise("square", type, formula, x), axes);
}

// A NaN is ordinary.
Value by_size(Value total, Value ordinary, Value huge, Value tiny) {
  return select(equal(total, INFINITY), huge,
                select(total < limits_of(total).least_total, tiny, ordinary));
}

Value scale_for(Value total) {
  const Limits limits = limits_of(total);
  return by_size(total, like(total, 1), like(total, limits.shrinkage), like(total, limits.growth));
}

// Doubles hold the square of any single, and cost a CPU less than two more accumulators do.
Squares by_doubles(const Array& x, AxisSet axes) {
  const auto scale = [](Number exact) { return scale_for(cast(exact.real, DType::f32)); };
  const auto total = [](Number exact, Number factor) {
    return exact.real * in_doubles(factor.real) * in_doubles(factor.real);
  };
  const Array exact = total_of<in_doubles>(x, axes);
  const Array factor = elementwise("scale", DType::f32, scale, exact);
  return {elementwise("squares", DType::f32, total, exact, factor), factor};
}

void pull_root(Pullback& back, AxisSet axes) {
  const DType type = back.kept(0).type();
  const Array scaled = back.kept(0) * cast(back.kept(2), type);
  // The total is known, but a second derivative needs to see what it is made of.
  const Array total = is_traced(scaled)
                          ? with_gradient_of(total_of<as_it_is>(scaled, axes), back.kept(1))
                          : back.kept(1);
  const auto formula = [](Number z, Number squares) {
    const Value root = apply(ir::Op::sqrt, squares.real);
    const auto share = [&](Value part) { return select(equal(root, 0), 0, part / root); };
    return Number(share(z.real), z.is_complex() ? share(z.imag) : Value());
  };
  const Array direction = elementwise("direction", type, formula, scaled, total);
  back.add(0, cast(back.cotangent, type) * back.guarded(direction));
}

}  // namespace

Squares sum_of_squares(const Array& x, AxisSet axes) {
  const NoGradScope no_grad;
  const Target& target = x.device().target();
  if (!is_double(x.type()) && target.kind != TargetKind::gpu && target.has_doubles)
    return by_doubles(x, axes);
  const auto total = [](Number plain, Number huge, Number tiny) {
    return by_size(plain.real, plain.real, huge.real, tiny.real);
  };
  const auto scale = [](Number plain) { return scale_for(plain.real); };
  const Array plain = total_of<as_it_is>(x, axes);
  return {elementwise("squares", plain.type(), total, plain, total_of<shrunk>(x, axes),
                      total_of<grown>(x, axes)),
          elementwise("scale", plain.type(), scale, plain)};
}

Array root_of_squares(const Array& x, AxisSet axes) {
  const auto [total, scale] = sum_of_squares(x, axes);
  Array root = apply(ir::Op::sqrt, total) / scale;
  if (!is_traced(x)) return root;
  Derivation step({&x});
  step.keep(x);
  step.keep(total);
  step.keep(scale);
  return step.finish(std::move(root), [axes](Pullback& back) { pull_root(back, axes); });
}

}  // namespace kiln::ops
