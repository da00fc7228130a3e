#include "ops/maths/derivatives.h"

#include <numbers>

#include "base/error.h"
#include "ops/maths/maths.h"

namespace kiln::ops::traced {
namespace {

using ir::Op;

// The derivative of a function that takes `z` to `w`. In terms of `w`, it is on the same branch.
Array slope_of(Op function, const Array& z, const Array& w) {
  const Array one = scalar_like(z, 1);
  const Array minus_one = scalar_like(z, -1);
  switch (function) {
    case Op::sqrt: return one / (w + w);
    case Op::exp: return w;
    case Op::expm1: return ops::apply(Op::exp, z);
    case Op::log: return one / z;
    case Op::log1p: return one / (one + z);
    case Op::log2: return scalar_like(z, std::numbers::log2e) / z;
    case Op::log10: return scalar_like(z, std::numbers::log10e) / z;
    case Op::sin: return ops::apply(Op::cos, z);
    case Op::cos: return minus_one * ops::apply(Op::sin, z);
    case Op::tan: return one + w * w;
    case Op::asin: return one / ops::apply(Op::cos, w);
    case Op::acos: return minus_one / ops::apply(Op::sin, w);
    case Op::atan: return one / (one + z * z);
    case Op::sinh: return ops::apply(Op::cosh, z);
    case Op::cosh: return ops::apply(Op::sinh, z);
    case Op::tanh: return one - w * w;
    case Op::asinh: return one / ops::apply(Op::cosh, w);
    case Op::acosh: return one / ops::apply(Op::sinh, w);
    case Op::atanh: return one / (one - z * z);
    default: bug("{} has no complex form", function);
  }
}

}  // namespace

// Its formula's own derivative divides one overflow by another, far to the left.
Array sigmoid(const Array& x) {
  Derivation step({&x});
  step.keep(x);
  step.keep_result();
  return step.finish(ops::sigmoid(x), [](Pullback& back) {
    const Array rest = ops::sigmoid(scalar_like(back.kept(0), 0) - back.kept(0));
    back.add(0, back.cotangent * back.guarded(back.result() * rest));
  });
}

Array apply(Op function, const Array& z) {
  Derivation step({&z});
  step.keep(z);
  step.keep_result();
  return step.finish(ops::apply(function, z), [function](Pullback& back) {
    const Array slope = slope_of(function, back.kept(0), back.result());
    back.add(0, back.cotangent * back.guarded(conjugate(slope)));
  });
}

Array divide(const Array& a, const Array& b) {
  Derivation step({&a, &b});
  step.keep(b);
  step.keep_result();
  return step.finish(a / b, [](Pullback& back) {
    const Array share = back.guarded(back.cotangent / conjugate(back.kept(0)));
    if (back.wants(0)) back.add(0, share);
    if (back.wants(1))
      back.add(1, scalar_like(share, 0) - share * back.guarded(conjugate(back.result())));
  });
}

Array pow(const Array& base, const Array& exponent) {
  Derivation step({&base, &exponent});
  step.keep(base);
  step.keep(exponent);
  step.keep_result();
  return step.finish(ops::pow(base, exponent), [](Pullback& back) {
    const Array& z = back.kept(0);
    const Array& power = back.kept(1);
    const Array one = scalar_like(z, 1);
    if (back.wants(0)) {
      const Array lower = select(logical_or(z, power), power - one, power);
      back.add(0, back.cotangent * back.guarded(conjugate(power * ops::pow(z, lower))));
    }
    if (back.wants(1)) {
      const Array logarithm = ops::apply(Op::log, select(is_zero(z), one, z));
      back.add(1, back.cotangent * back.guarded(conjugate(back.result() * logarithm)));
    }
  });
}

}  // namespace kiln::ops::traced
