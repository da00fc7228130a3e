/* Element-wise maths. Operands of two types are converted to the higher one. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* Dims of 1 stretch to fit the other operand. */
AFAPI af_err af_add(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_sub(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_mul(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_div(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_minof(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_maxof(af_array* out, af_array lhs, af_array rhs, bool batch);

/* Here they stretch only if `batch` is true. */
AFAPI af_err af_lt(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_gt(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_le(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_ge(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_eq(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_neq(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_and(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_or(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_bitand(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_bitor(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_bitxor(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_bitshiftl(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_bitshiftr(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_pow(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_atan2(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_hypot(af_array* out, af_array lhs, af_array rhs, bool batch);

/* The result of af_mod has the sign of lhs; that of af_rem is the one nearest to zero. */
AFAPI af_err af_mod(af_array* out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_rem(af_array* out, af_array lhs, af_array rhs, bool batch);

/* Root number lhs of rhs. */
AFAPI af_err af_root(af_array* out, af_array lhs, af_array rhs, bool batch);

AFAPI af_err af_clamp(af_array* out, af_array in, af_array lo, af_array hi, bool batch);
AFAPI af_err af_cast(af_array* out, af_array in, af_dtype type);
AFAPI af_err af_not(af_array* out, af_array in);
AFAPI af_err af_bitnot(af_array* out, af_array in);
AFAPI af_err af_iszero(af_array* out, af_array in);
AFAPI af_err af_isinf(af_array* out, af_array in);
AFAPI af_err af_isnan(af_array* out, af_array in);
AFAPI af_err af_pow2(af_array* out, af_array in);

AFAPI af_err af_cplx(af_array* out, af_array in);
AFAPI af_err af_cplx2(af_array* out, af_array real, af_array imag, bool batch);
AFAPI af_err af_real(af_array* out, af_array in);
AFAPI af_err af_imag(af_array* out, af_array in);
AFAPI af_err af_conjg(af_array* out, af_array in);
AFAPI af_err af_arg(af_array* out, af_array in);

/* From here on, integers give f32. These also take complex numbers. */
AFAPI af_err af_abs(af_array* out, af_array in);
AFAPI af_err af_sqrt(af_array* out, af_array in);
AFAPI af_err af_exp(af_array* out, af_array in);
AFAPI af_err af_log(af_array* out, af_array in);
AFAPI af_err af_sin(af_array* out, af_array in);
AFAPI af_err af_cos(af_array* out, af_array in);
AFAPI af_err af_tan(af_array* out, af_array in);
AFAPI af_err af_asin(af_array* out, af_array in);
AFAPI af_err af_acos(af_array* out, af_array in);
AFAPI af_err af_atan(af_array* out, af_array in);
AFAPI af_err af_sinh(af_array* out, af_array in);
AFAPI af_err af_cosh(af_array* out, af_array in);
AFAPI af_err af_tanh(af_array* out, af_array in);
AFAPI af_err af_asinh(af_array* out, af_array in);
AFAPI af_err af_acosh(af_array* out, af_array in);
AFAPI af_err af_atanh(af_array* out, af_array in);

/* These do not. */
AFAPI af_err af_round(af_array* out, af_array in);
AFAPI af_err af_trunc(af_array* out, af_array in);
AFAPI af_err af_floor(af_array* out, af_array in);
AFAPI af_err af_ceil(af_array* out, af_array in);
AFAPI af_err af_rsqrt(af_array* out, af_array in);
AFAPI af_err af_cbrt(af_array* out, af_array in);
AFAPI af_err af_expm1(af_array* out, af_array in);
AFAPI af_err af_log1p(af_array* out, af_array in);
AFAPI af_err af_log10(af_array* out, af_array in);
AFAPI af_err af_log2(af_array* out, af_array in);
AFAPI af_err af_sigmoid(af_array* out, af_array in);
AFAPI af_err af_erf(af_array* out, af_array in);
AFAPI af_err af_erfc(af_array* out, af_array in);
AFAPI af_err af_factorial(af_array* out, af_array in);
AFAPI af_err af_tgamma(af_array* out, af_array in);
AFAPI af_err af_lgamma(af_array* out, af_array in);

/* 1 where the sign bit is set, and 0 elsewhere. */
AFAPI af_err af_sign(af_array* out, af_array in);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI array min(const array& lhs, const array& rhs);
AFAPI array min(const array& lhs, double rhs);
AFAPI array min(double lhs, const array& rhs);
AFAPI array max(const array& lhs, const array& rhs);
AFAPI array max(const array& lhs, double rhs);
AFAPI array max(double lhs, const array& rhs);

AFAPI array pow(const array& base, const array& exponent);
AFAPI array pow(const array& base, double exponent);
AFAPI array pow(double base, const array& exponent);
AFAPI array atan2(const array& lhs, const array& rhs);
AFAPI array atan2(const array& lhs, double rhs);
AFAPI array atan2(double lhs, const array& rhs);
AFAPI array hypot(const array& lhs, const array& rhs);
AFAPI array hypot(const array& lhs, double rhs);
AFAPI array hypot(double lhs, const array& rhs);

AFAPI array mod(const array& lhs, const array& rhs);
AFAPI array mod(const array& lhs, double rhs);
AFAPI array mod(double lhs, const array& rhs);
AFAPI array rem(const array& lhs, const array& rhs);
AFAPI array rem(const array& lhs, double rhs);
AFAPI array rem(double lhs, const array& rhs);

AFAPI array root(const array& nth_root, const array& value);
AFAPI array root(const array& nth_root, double value);
AFAPI array root(double nth_root, const array& value);

AFAPI array clamp(const array& in, const array& lo, const array& hi);
AFAPI array clamp(const array& in, const array& lo, double hi);
AFAPI array clamp(const array& in, double lo, const array& hi);
AFAPI array clamp(const array& in, double lo, double hi);
AFAPI array iszero(const array& in);
AFAPI array isInf(const array& in);
AFAPI array isNaN(const array& in);
AFAPI array pow2(const array& in);

AFAPI array complex(const array& in);
AFAPI array complex(const array& real_, const array& imag_);
AFAPI array complex(const array& real_, double imag_);
AFAPI array complex(double real_, const array& imag_);
AFAPI array real(const array& in);
AFAPI array imag(const array& in);
AFAPI array conjg(const array& in);
AFAPI array arg(const array& in);

AFAPI array abs(const array& in);
AFAPI array sqrt(const array& in);
AFAPI array exp(const array& in);
AFAPI array log(const array& in);
AFAPI array sin(const array& in);
AFAPI array cos(const array& in);
AFAPI array tan(const array& in);
AFAPI array asin(const array& in);
AFAPI array acos(const array& in);
AFAPI array atan(const array& in);
AFAPI array sinh(const array& in);
AFAPI array cosh(const array& in);
AFAPI array tanh(const array& in);
AFAPI array asinh(const array& in);
AFAPI array acosh(const array& in);
AFAPI array atanh(const array& in);

AFAPI array round(const array& in);
AFAPI array trunc(const array& in);
AFAPI array floor(const array& in);
AFAPI array ceil(const array& in);
AFAPI array rsqrt(const array& in);
AFAPI array cbrt(const array& in);
AFAPI array expm1(const array& in);
AFAPI array log1p(const array& in);
AFAPI array log10(const array& in);
AFAPI array log2(const array& in);
AFAPI array sigmoid(const array& in);
AFAPI array erf(const array& in);
AFAPI array erfc(const array& in);
AFAPI array factorial(const array& in);
AFAPI array tgamma(const array& in);
AFAPI array lgamma(const array& in);

AFAPI array sign(const array& in);

}  // namespace af
#endif
