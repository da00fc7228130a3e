#include "api/cpp/calls.h"

namespace af {
namespace {

using namespace calls;

// A number beside an array takes its type, or that of its parts.
array like(const array& model, double value) {
  const dtype type = model.type();
  return constant(value, 1, type == c32 ? f32 : type == c64 ? f64 : type);
}

}  // namespace

array min(const array& lhs, const array& rhs) { return make(af_minof, lhs, rhs, true); }
array min(const array& lhs, double rhs) { return min(lhs, like(lhs, rhs)); }
array min(double lhs, const array& rhs) { return min(like(rhs, lhs), rhs); }

array max(const array& lhs, const array& rhs) { return make(af_maxof, lhs, rhs, true); }
array max(const array& lhs, double rhs) { return max(lhs, like(lhs, rhs)); }
array max(double lhs, const array& rhs) { return max(like(rhs, lhs), rhs); }

array rem(const array& lhs, const array& rhs) { return make(af_rem, lhs, rhs, true); }
array rem(const array& lhs, double rhs) { return rem(lhs, like(lhs, rhs)); }
array rem(double lhs, const array& rhs) { return rem(like(rhs, lhs), rhs); }

array mod(const array& lhs, const array& rhs) { return make(af_mod, lhs, rhs, true); }
array mod(const array& lhs, double rhs) { return mod(lhs, like(lhs, rhs)); }
array mod(double lhs, const array& rhs) { return mod(like(rhs, lhs), rhs); }

array hypot(const array& lhs, const array& rhs) { return make(af_hypot, lhs, rhs, true); }
array hypot(const array& lhs, double rhs) { return hypot(lhs, like(lhs, rhs)); }
array hypot(double lhs, const array& rhs) { return hypot(like(rhs, lhs), rhs); }

array atan2(const array& lhs, const array& rhs) { return make(af_atan2, lhs, rhs, true); }
array atan2(const array& lhs, double rhs) { return atan2(lhs, like(lhs, rhs)); }
array atan2(double lhs, const array& rhs) { return atan2(like(rhs, lhs), rhs); }

array complex(const array& real_, const array& imag_) { return make(af_cplx2, real_, imag_, true); }
array complex(const array& real_, double imag_) { return complex(real_, like(real_, imag_)); }
array complex(double real_, const array& imag_) { return complex(like(imag_, real_), imag_); }

array root(const array& nth_root, const array& value) {
  return make(af_root, nth_root, value, true);
}
array root(const array& nth_root, double value) { return root(nth_root, like(nth_root, value)); }
array root(double nth_root, const array& value) { return root(like(value, nth_root), value); }

array pow(const array& base, const array& exponent) { return make(af_pow, base, exponent, true); }
array pow(const array& base, double exponent) { return pow(base, like(base, exponent)); }
array pow(double base, const array& exponent) { return pow(like(exponent, base), exponent); }

array clamp(const array& in, const array& lo, const array& hi) {
  return make(af_clamp, in, lo, hi, true);
}
array clamp(const array& in, const array& lo, double hi) {
  return clamp(in, lo, constant_like(lo, hi));
}
array clamp(const array& in, double lo, const array& hi) {
  return clamp(in, constant_like(hi, lo), hi);
}
array clamp(const array& in, double lo, double hi) { return clamp(in, like(in, lo), like(in, hi)); }

array iszero(const array& in) { return make(af_iszero, in); }
array isInf(const array& in) { return make(af_isinf, in); }
array isNaN(const array& in) { return make(af_isnan, in); }
array pow2(const array& in) { return make(af_pow2, in); }
array complex(const array& in) { return make(af_cplx, in); }
array real(const array& in) { return make(af_real, in); }
array imag(const array& in) { return make(af_imag, in); }
array conjg(const array& in) { return make(af_conjg, in); }
array arg(const array& in) { return make(af_arg, in); }
array abs(const array& in) { return make(af_abs, in); }
array sqrt(const array& in) { return make(af_sqrt, in); }
array exp(const array& in) { return make(af_exp, in); }
array log(const array& in) { return make(af_log, in); }
array sin(const array& in) { return make(af_sin, in); }
array cos(const array& in) { return make(af_cos, in); }
array tan(const array& in) { return make(af_tan, in); }
array asin(const array& in) { return make(af_asin, in); }
array acos(const array& in) { return make(af_acos, in); }
array atan(const array& in) { return make(af_atan, in); }
array sinh(const array& in) { return make(af_sinh, in); }
array cosh(const array& in) { return make(af_cosh, in); }
array tanh(const array& in) { return make(af_tanh, in); }
array asinh(const array& in) { return make(af_asinh, in); }
array acosh(const array& in) { return make(af_acosh, in); }
array atanh(const array& in) { return make(af_atanh, in); }
array round(const array& in) { return make(af_round, in); }
array trunc(const array& in) { return make(af_trunc, in); }
array floor(const array& in) { return make(af_floor, in); }
array ceil(const array& in) { return make(af_ceil, in); }
array rsqrt(const array& in) { return make(af_rsqrt, in); }
array cbrt(const array& in) { return make(af_cbrt, in); }
array expm1(const array& in) { return make(af_expm1, in); }
array log1p(const array& in) { return make(af_log1p, in); }
array log10(const array& in) { return make(af_log10, in); }
array log2(const array& in) { return make(af_log2, in); }
array sigmoid(const array& in) { return make(af_sigmoid, in); }
array erf(const array& in) { return make(af_erf, in); }
array erfc(const array& in) { return make(af_erfc, in); }
array factorial(const array& in) { return make(af_factorial, in); }
array tgamma(const array& in) { return make(af_tgamma, in); }
array lgamma(const array& in) { return make(af_lgamma, in); }
array sign(const array& in) { return make(af_sign, in); }

}  // namespace af
