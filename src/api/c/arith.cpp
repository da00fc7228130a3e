#include "af/arith.h"

#include "api/c/entry.h"
#include "api/c/sparse_arithmetic.h"
#include "api/c/sparse_handles.h"
#include "api/c/uncounted.h"
#include "ops/maths/maths.h"
#include "ops/maths/number.h"

namespace kiln::api {
namespace {

using ir::Op;
using ops::operator+;
using ops::operator/;
using Binary = Array (*)(const Array&, const Array&);
using Unary = Array (*)(const Array&);

// The types that a function takes.
enum class Takes { any, real, floats, integers };

void check_dims(const Array& lhs, const char* lhs_name, const Array& rhs, const char* rhs_name,
                bool may_stretch) {
  if (lhs.shape() == rhs.shape() || (may_stretch && broadcast_shape(lhs.shape(), rhs.shape())))
    return;
  fail(Error::size, "{} {} and {} {} must have the same dims{}", lhs_name, lhs, rhs_name, rhs,
       may_stretch ? ", or 1 where they differ" : " unless batch is true");
}

void check_types(const Array& lhs, const Array& rhs, DType type, Takes takes) {
  if (takes == Takes::real && is_complex(type))
    fail(Error::type, "lhs {} and rhs {} must be real", lhs, rhs);
  if (takes == Takes::integers && is_floating(type)) {
    fail(Error::type, "lhs {} and rhs {} must be integers or b8", lhs, rhs);
  }
  if (takes == Takes::floats && !is_real_floating(type)) {
    fail(Error::not_supported, "lhs {} and rhs {} must be real, and one of them floating", lhs,
         rhs);
  }
}

template <class Work>
af_array each_element(af_array in, const Work& work) {
  const auto of_first = [&](const Array& x, const Array& /*same*/) { return work(x); };
  af_array result = uncounted_of(in) ? map_uncounted(in, in, of_first) : nullptr;
  return result != nullptr ? result : wrap(work(unwrap(in)));
}

af_err binary(af_array* out, af_array lhs, af_array rhs, bool may_stretch, Binary operation,
              Takes takes = Takes::any, const char* function = __builtin_FUNCTION()) {
  const auto work = [&](const Array& a, const Array& b) {
    const DType type = promoted(a.type(), b.type());
    if (a.is_empty() || b.is_empty()) {
      const Array nothing = ops::cast(a.is_empty() ? a : b, type);
      return operation(nothing, nothing);
    }
    check_types(a, b, type, takes);
    check_dims(a, "lhs", b, "rhs", may_stretch);
    return a.type() == b.type() ? operation(a, b)
                                : operation(ops::cast(a, type), ops::cast(b, type));
  };
  const auto compute = [&] {
    if (uncounted_of(lhs) || uncounted_of(rhs)) {
      if (af_array result = map_uncounted(lhs, rhs, work)) return result;
    }
    const Array a = unwrap(lhs, "lhs");
    return wrap(work(a, unwrap(rhs, "rhs")));
  };
  return entry(out, compute, function);
}

af_err arithmetic(af_array* out, af_array lhs, af_array rhs, Arithmetic which, Binary operation,
                  const char* function = __builtin_FUNCTION()) {
  if (find_sparse(lhs) == nullptr && find_sparse(rhs) == nullptr)
    return binary(out, lhs, rhs, true, operation, Takes::any, function);
  return entry(
      out, [&] { return sparse_arithmetic(which, lhs, rhs); }, function);
}

af_err unary(af_array* out, af_array in, Unary operation,
             const char* function = __builtin_FUNCTION()) {
  return entry(
      out, [&] { return each_element(in, operation); }, function);
}

Array real_floats(const Array& x) {
  if (is_complex(x.type()) && !x.is_empty()) fail(Error::argument, "in is {}, but must be real", x);
  return ops::cast(x, floating(x.type()));
}

af_err maths(af_array* out, af_array in, Op op, const char* function = __builtin_FUNCTION()) {
  const auto work = [&](const Array& x) {
    return ops::apply(op, is_complex(x.type()) && ops::has_complex_form(op) ? x : real_floats(x));
  };
  return entry(
      out, [&] { return each_element(in, work); }, function);
}

// A function of several steps, which rounds to a narrow float only at the end.
af_err compound(af_array* out, af_array in, Unary steps,
                const char* function = __builtin_FUNCTION()) {
  const auto work = [&](const Array& given) {
    const Array x = real_floats(given);
    return ops::cast(steps(ops::cast(x, widened(x.type()))), x.type());
  };
  return entry(
      out, [&] { return each_element(in, work); }, function);
}

Array greater(const Array& a, const Array& b) { return ops::less(b, a); }
Array greater_equal(const Array& a, const Array& b) { return ops::less_equal(b, a); }

Array root(const Array& degree, const Array& x) {
  const DType precise = x.device().target().has_doubles ? DType::f64 : DType::f32;
  const DType type = is_floating(x.type()) ? widened(x.type()) : precise;
  const Array wide = ops::cast(x, type);
  const Array result = ops::pow(wide, ops::scalar_like(wide, 1) / ops::cast(degree, type));
  // The cube root of 64 must not fall just short of 4 and be cut to 3.
  return ops::narrowed(
      is_floating(x.type())
          ? result
          : ops::operator*(result, ops::scalar_like(wide, 1 + (type == DType::f64 ? 1e-15 : 5e-7))),
      x.type());
}

Array argument_of(const Array& z) {
  return is_complex(z.type()) ? ops::atan2(ops::imaginary_part(z), ops::real_part(z))
                              : ops::imaginary_part(z);
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

// These six stretch dims of 1 whether or not `batch` asks for it.
af_err af_add(af_array* out, af_array lhs, af_array rhs, bool /*batch*/) {
  return arithmetic(out, lhs, rhs, Arithmetic::add, ops::operator+);
}
af_err af_sub(af_array* out, af_array lhs, af_array rhs, bool /*batch*/) {
  return arithmetic(out, lhs, rhs, Arithmetic::subtract, ops::operator-);
}
af_err af_mul(af_array* out, af_array lhs, af_array rhs, bool /*batch*/) {
  return arithmetic(out, lhs, rhs, Arithmetic::multiply, ops::operator*);
}
af_err af_div(af_array* out, af_array lhs, af_array rhs, bool /*batch*/) {
  return arithmetic(out, lhs, rhs, Arithmetic::divide, ops::operator/);
}
af_err af_minof(af_array* out, af_array lhs, af_array rhs, bool /*batch*/) {
  return binary(out, lhs, rhs, true, ops::minimum);
}
af_err af_maxof(af_array* out, af_array lhs, af_array rhs, bool /*batch*/) {
  return binary(out, lhs, rhs, true, ops::maximum);
}

af_err af_lt(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::less);
}
af_err af_gt(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, greater);
}
af_err af_le(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::less_equal);
}
af_err af_ge(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, greater_equal);
}
af_err af_eq(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::equal);
}
af_err af_neq(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::not_equal);
}
af_err af_pow(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::pow);
}
af_err af_root(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, root);
}
af_err af_and(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::logical_and);
}
af_err af_or(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::logical_or);
}
af_err af_bitand(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::bit_and, Takes::integers);
}
af_err af_bitor(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::bit_or, Takes::integers);
}
af_err af_bitxor(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::bit_xor, Takes::integers);
}
af_err af_bitshiftl(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::shift_left, Takes::integers);
}
af_err af_bitshiftr(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::shift_right, Takes::integers);
}
af_err af_rem(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::nearest_remainder, Takes::real);
}
af_err af_mod(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::truncated_remainder, Takes::real);
}
af_err af_atan2(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::atan2, Takes::floats);
}
af_err af_hypot(af_array* out, af_array lhs, af_array rhs, bool batch) {
  return binary(out, lhs, rhs, batch, ops::hypot, Takes::floats);
}

af_err af_round(af_array* out, af_array in) { return maths(out, in, Op::round); }
af_err af_trunc(af_array* out, af_array in) { return maths(out, in, Op::trunc); }
af_err af_floor(af_array* out, af_array in) { return maths(out, in, Op::floor); }
af_err af_ceil(af_array* out, af_array in) { return maths(out, in, Op::ceil); }
af_err af_sin(af_array* out, af_array in) { return maths(out, in, Op::sin); }
af_err af_cos(af_array* out, af_array in) { return maths(out, in, Op::cos); }
af_err af_tan(af_array* out, af_array in) { return maths(out, in, Op::tan); }
af_err af_asin(af_array* out, af_array in) { return maths(out, in, Op::asin); }
af_err af_acos(af_array* out, af_array in) { return maths(out, in, Op::acos); }
af_err af_atan(af_array* out, af_array in) { return maths(out, in, Op::atan); }
af_err af_sinh(af_array* out, af_array in) { return maths(out, in, Op::sinh); }
af_err af_cosh(af_array* out, af_array in) { return maths(out, in, Op::cosh); }
af_err af_tanh(af_array* out, af_array in) { return maths(out, in, Op::tanh); }
af_err af_asinh(af_array* out, af_array in) { return maths(out, in, Op::asinh); }
af_err af_acosh(af_array* out, af_array in) { return maths(out, in, Op::acosh); }
af_err af_atanh(af_array* out, af_array in) { return maths(out, in, Op::atanh); }
af_err af_exp(af_array* out, af_array in) { return maths(out, in, Op::exp); }
af_err af_expm1(af_array* out, af_array in) { return maths(out, in, Op::expm1); }
af_err af_erf(af_array* out, af_array in) { return maths(out, in, Op::erf); }
af_err af_erfc(af_array* out, af_array in) { return maths(out, in, Op::erfc); }
af_err af_log(af_array* out, af_array in) { return maths(out, in, Op::log); }
af_err af_log1p(af_array* out, af_array in) { return maths(out, in, Op::log1p); }
af_err af_log10(af_array* out, af_array in) { return maths(out, in, Op::log10); }
af_err af_log2(af_array* out, af_array in) { return maths(out, in, Op::log2); }
af_err af_sqrt(af_array* out, af_array in) { return maths(out, in, Op::sqrt); }
af_err af_cbrt(af_array* out, af_array in) { return maths(out, in, Op::cbrt); }
af_err af_tgamma(af_array* out, af_array in) { return maths(out, in, Op::tgamma); }
af_err af_lgamma(af_array* out, af_array in) { return maths(out, in, Op::lgamma); }

af_err af_not(af_array* out, af_array in) { return unary(out, in, ops::is_zero); }
af_err af_iszero(af_array* out, af_array in) { return unary(out, in, ops::is_zero); }
af_err af_isinf(af_array* out, af_array in) { return unary(out, in, ops::is_infinite); }
af_err af_isnan(af_array* out, af_array in) { return unary(out, in, ops::is_nan); }
af_err af_real(af_array* out, af_array in) { return unary(out, in, ops::real_part); }
af_err af_imag(af_array* out, af_array in) { return unary(out, in, ops::imaginary_part); }
af_err af_conjg(af_array* out, af_array in) { return unary(out, in, ops::conjugate); }
af_err af_arg(af_array* out, af_array in) { return unary(out, in, argument_of); }
af_err af_sigmoid(af_array* out, af_array in) { return compound(out, in, ops::sigmoid); }

af_err af_abs(af_array* out, af_array in) {
  return unary(out, in,
               [](const Array& x) { return ops::magnitude(ops::cast(x, floating(x.type()))); });
}

af_err af_sign(af_array* out, af_array in) {
  return compound(out, in, [](const Array& x) { return ops::cast(ops::sign_bit(x), x.type()); });
}

af_err af_rsqrt(af_array* out, af_array in) {
  return compound(out, in,
                  [](const Array& x) { return ops::scalar_like(x, 1) / ops::apply(Op::sqrt, x); });
}

af_err af_factorial(af_array* out, af_array in) {
  return compound(
      out, in, [](const Array& x) { return ops::apply(Op::tgamma, x + ops::scalar_like(x, 1)); });
}

af_err af_pow2(af_array* out, af_array in) {
  return unary(out, in, [](const Array& x) {
    return ops::pow(constant(x.device(), to_scalar(2, x.type()), {}), x);
  });
}

af_err af_bitnot(af_array* out, af_array in) {
  return unary(out, in, [](const Array& x) {
    if (is_floating(x.type()) && !x.is_empty())
      fail(Error::type, "in is {}, but must be integers or b8", x);
    return ops::bit_not(x);
  });
}

af_err af_cast(af_array* out, af_array in, af_dtype type) {
  return entry(out, [&] {
    if (find_sparse(in) == nullptr)
      return each_element(in, [&](const Array& x) { return convert(x, to_dtype(type)); });
    const ops::Sparse matrix = unwrap_sparse(in);
    if (!is_floating(to_dtype(type)) || is_narrow_float(to_dtype(type)))
      fail(Error::type, "in {} cannot become {}", matrix, to_dtype(type));
    return wrap(matrix.with_values(convert(matrix->values, to_dtype(type))));
  });
}

af_err af_cplx(af_array* out, af_array in) {
  return unary(out, in, [](const Array& x) {
    if (x.is_empty()) return ops::cast(x, complex_type(x.type()));
    if (is_complex(x.type())) fail(Error::argument, "in is {}, which is already complex", x);
    if (!is_floating(x.type())) fail(Error::type, "in is {}, but must be floating", x);
    return ops::cast(x, complex_type(x.type()));
  });
}

af_err af_cplx2(af_array* out, af_array real, af_array imag, bool batch) {
  return entry(out, [&] {
    const Array x = unwrap(real, "real");
    const Array y = unwrap(imag, "imag");
    const DType type = promoted(x.type(), y.type());
    if (x.is_empty() || y.is_empty()) return empty_array(complex_type(type));
    if (is_complex(type)) fail(Error::argument, "real {} and imag {} must both be real", x, y);
    check_dims(x, "real", y, "imag", batch);
    const DType part = real_type(complex_type(type));
    return ops::make_complex(ops::cast(x, part), ops::cast(y, part));
  });
}

af_err af_clamp(af_array* out, af_array in, af_array lo, af_array hi, bool batch) {
  return entry(out, [&] {
    const Array x = unwrap(in);
    const Array low = unwrap(lo, "lo");
    const Array high = unwrap(hi, "hi");
    if (low.shape() != high.shape())
      fail(Error::size, "lo {} and hi {} must have the same dims", low, high);
    if (low.type() != high.type())
      fail(Error::different_types, "lo {} and hi {} must have the same type", low, high);
    const DType type = promoted(x.type(), low.type());
    if (x.is_empty()) return ops::cast(x, type);
    check_dims(x, "in", low, "lo", batch);
    return ops::minimum(ops::maximum(ops::cast(x, type), ops::cast(low, type)),
                        ops::cast(high, type));
  });
}
