#include "af/lapack.h"

#include <cmath>

#include "api/c/entry.h"
#include "exec/evaluate.h"
#include "kiln/linear.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/linear/determinants.h"
#include "ops/linear/norm.h"
#include "ops/linear/solve.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::api {
namespace {

using ops::Triangle;
using ops::Vectors;

enum Needs { any_matrices = 0, one_matrix = 1, square = 2 };

// Narrow floats are worked on as f32.
class Operand {
 public:
  Operand(const Array& array, int needs, const char* name = "in",
          Error type_error = Error::argument)
      : matrix(ops::cast(array, is_narrow_float(array.type()) ? DType::f32 : array.type())),
        own_type_(array.type()) {
    if (array.is_empty()) return;
    if (!is_floating(array.type())) fail(type_error, "{} is {}, but must be floating", name, array);
    if ((needs & one_matrix) != 0 && numdims(array.shape()) > 2)
      fail(Error::batch, "{} is {}, but must be one matrix", name, array);
    if ((needs & square) != 0 && array.size(0) != array.size(1))
      fail(Error::size, "{} is {}, but must be square", name, array);
  }

  const Array matrix;

  bool is_empty() const { return matrix.is_empty(); }
  Array result(const Array& x) const {
    return is_narrow_float(own_type_) && x.type() == DType::f32 ? ops::cast(x, own_type_) : x;
  }
  Array nothing(DType type) const { return result(empty_array(type)); }
  Array nothing() const { return nothing(matrix.type()); }

 private:
  DType own_type_;
};

Array leading(const Array& x, int axis, Index count) { return ops::slice(x, axis, {0, count}); }

void require_no_options(af_mat_prop options) {
  if (options != AF_MAT_NONE)
    fail(Error::not_supported, "options is {}, but must be AF_MAT_NONE", static_cast<int>(options));
}

void require_tolerance(double tol) {
  if (!(tol >= 0)) fail(Error::argument, "tol is {}, but must not be negative", tol);
}

void decompose(af_array* u, af_array* s, af_array* vt, af_array in, Vectors vectors) {
  const Operand a(unwrap(in), any_matrices, "in", Error::type);
  const ops::Svd parts =
      a.is_empty() ? ops::Svd{a.nothing(), a.nothing(real_type(a.matrix.type())), a.nothing()}
                   : ops::svd(a.matrix, vectors);
  if (vectors == Vectors::none) return wrap_all({{s, a.result(parts.values)}});
  wrap_all({{u, a.result(parts.left)},
            {s, a.result(parts.values)},
            {vt, a.result(parts.right_adjoint)}});
}

// `work` gives the new value of `in`.
template <class Work>
void in_place(af_array in, int needs, const Work& work) {
  modify(in, "in", [&](Array& target) {
    const Array result = [&] {
      const Operand a(target, needs);
      return a.result(work(a));
    }();
    replace_elements(target, result);
  });
}

std::pair<Operand, Operand> system_of(af_array a, af_array b, int needs) {
  const Array matrix = unwrap(a, "a");
  const Array sides = unwrap(b, "b");
  if (!matrix.is_empty() && !sides.is_empty()) {
    if (matrix.type() != sides.type())
      fail(Error::different_types, "a {} and b {} must have one type", matrix, sides);
    if (matrix.size(0) != sides.size(0))
      fail(Error::size, "a {} and b {} must have as many rows", matrix, sides);
  }
  return {Operand(matrix, needs, "a"), Operand(sides, any_matrices, "b")};
}

Array solved(af_array a, af_array b, af_mat_prop options) {
  const int triangle = options & ~AF_MAT_DIAG_UNIT;
  const bool is_triangle = triangle == AF_MAT_UPPER || triangle == AF_MAT_LOWER;
  if (options != AF_MAT_NONE && !is_triangle) {
    fail(Error::not_supported,
         "options is {}, but must be AF_MAT_NONE, or AF_MAT_UPPER or AF_MAT_LOWER with or without "
         "AF_MAT_DIAG_UNIT",
         static_cast<int>(options));
  }
  const auto [matrix, sides] = system_of(a, b, is_triangle ? square : any_matrices);
  if (matrix.is_empty() || sides.is_empty()) return matrix.nothing();
  return matrix.result(is_triangle
                           ? ops::solve_triangle(matrix.matrix, sides.matrix,
                                                 triangle == AF_MAT_UPPER, triangle != options)
                           : ops::solve(matrix.matrix, sides.matrix));
}

Array inverted(af_array in) {
  const Operand a(unwrap(in), square);
  return a.is_empty() ? a.nothing() : a.result(ops::inverse(a.matrix));
}

void find_eigenpairs(ops::Eigenpairs (*method)(const Array&, bool), DType (*value_type)(DType),
                     af_array* values, af_array* vectors, af_array in) {
  const Operand a(unwrap(in), square);
  const auto [found, directions] =
      a.is_empty() ? ops::Eigenpairs{a.nothing(value_type(a.matrix.type())), a.nothing()}
                   : method(a.matrix, vectors != nullptr);
  if (vectors == nullptr) return wrap_all({{values, a.result(found)}});
  wrap_all({{values, a.result(found)}, {vectors, a.result(directions)}});
}

double norm_of(const Array& x, af_norm_type type, double p, double q) {
  if (std::isnan(p) || std::isnan(q))
    fail(Error::argument, "p is {} and q is {}, but neither may be NaN", p, q);
  switch (type) {
    case AF_NORM_VECTOR_1: return ops::norm(x, 1);
    case AF_NORM_VECTOR_INF: return ops::norm(x, INFINITY);
    case AF_NORM_VECTOR_2: return ops::norm(x, 2);
    case AF_NORM_VECTOR_P: return ops::norm(x, p);
    case AF_NORM_MATRIX_1: return ops::norm(x, axis_bit(0), 1, INFINITY);
    case AF_NORM_MATRIX_INF: return ops::norm(x, axis_bit(1), 1, INFINITY);
    case AF_NORM_MATRIX_L_PQ: return ops::norm(x, axis_bit(0), p, q);
    case AF_NORM_MATRIX_2:
      return x.is_empty() ? 0 : ops::norm(ops::svd(x, Vectors::none).values, INFINITY);
    default:
      fail(Error::not_supported, "type is {}, which is not an af_norm_type",
           static_cast<int>(type));
  }
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_svd(af_array* u, af_array* s, af_array* vt, af_array in) {
  return entry([&] { decompose(u, s, vt, in, Vectors::full); });
}

af_err af_svd_inplace(af_array* u, af_array* s, af_array* vt, af_array in) {
  return entry([&] {
    if (const Array& x = described(in); !x.is_empty() && x.size(0) < x.size(1))
      fail(Error::size, "in is {}, but must have at least as many rows as columns", x);
    decompose(u, s, vt, in, Vectors::full);
  });
}

af_err kiln_svd(af_array* u, af_array* s, af_array* vt, af_array in, bool full) {
  return entry([&] {
    decompose(u, s, vt, in,
              u == nullptr && vt == nullptr ? Vectors::none
              : full                        ? Vectors::full
                                            : Vectors::thin);
  });
}

af_err af_lu(af_array* lower, af_array* upper, af_array* pivot, af_array in) {
  return entry([&] {
    const Operand a(unwrap(in), any_matrices);
    if (a.is_empty())
      return wrap_all({{lower, a.nothing()}, {upper, a.nothing()}, {pivot, a.nothing(DType::s32)}});
    const auto [packed, pivots] = ops::lu(a.matrix);
    wrap_all({{lower,
               a.result(ops::triangle(leading(packed, 1, pivots.size(0)), Triangle::lower, true))},
              {upper,
               a.result(ops::triangle(leading(packed, 0, pivots.size(0)), Triangle::upper, false))},
              {pivot, ops::permutation_of(pivots, packed.size(0))}});
  });
}

af_err af_lu_inplace(af_array* pivot, af_array in, bool is_lapack_piv) {
  return entry([&] {
    require_pointer(pivot, "pivot");
    OwnedHandle swaps;
    in_place(in, any_matrices, [&](const Operand& a) {
      const auto [packed, pivots] =
          a.is_empty() ? ops::Lu{a.matrix, a.nothing(DType::s32)} : ops::lu(a.matrix);
      swaps.reset(wrap(
          is_lapack_piv || a.is_empty() ? pivots : ops::permutation_of(pivots, packed.size(0))));
      return packed;
    });
    *pivot = swaps.release();
  });
}

af_err af_qr(af_array* q, af_array* r, af_array* tau, af_array in) {
  return entry([&] {
    const Operand a(unwrap(in), any_matrices);
    if (a.is_empty()) return wrap_all({{q, a.nothing()}, {r, a.nothing()}, {tau, a.nothing()}});
    const ops::QrFactors factors = ops::qr_factors(a.matrix, a.matrix.size(0));
    wrap_all({{q, a.result(factors.q)}, {r, a.result(factors.r)}, {tau, a.result(factors.scales)}});
  });
}

af_err af_qr_inplace(af_array* tau, af_array in) {
  return entry([&] {
    OwnedHandle factors;
    in_place(in, any_matrices, [&](const Operand& a) {
      const auto [packed, scales] =
          a.is_empty() ? ops::Qr{a.matrix, a.nothing()} : ops::qr(a.matrix);
      factors.reset(wrap(a.result(scales)));
      return packed;
    });
    if (tau != nullptr) *tau = factors.release();
  });
}

af_err af_cholesky(af_array* out, int* info, af_array in, bool is_upper) {
  return entry([&] {
    require_pointer(info, "info");
    const Operand a(unwrap(in), one_matrix | square);
    const auto [packed, failed_minor] =
        a.is_empty() ? ops::Cholesky{a.matrix, 0} : ops::cholesky(a.matrix, is_upper);
    wrap_all({{out, a.result(ops::triangle(packed, is_upper ? Triangle::upper : Triangle::lower,
                                           false))}});
    *info = failed_minor;
  });
}

af_err af_cholesky_inplace(int* info, af_array in, bool is_upper) {
  return entry([&] {
    require_pointer(info, "info");
    int outcome = 0;
    in_place(in, one_matrix | square, [&](const Operand& a) {
      const auto [packed, failed_minor] =
          a.is_empty() ? ops::Cholesky{a.matrix, 0} : ops::cholesky(a.matrix, is_upper);
      outcome = failed_minor;
      return packed;
    });
    *info = outcome;
  });
}

af_err af_solve(af_array* x, af_array a, af_array b, af_mat_prop options) {
  return entry(x, [&] { return solved(a, b, options); });
}

af_err kiln_solve(af_array* x, af_array a, af_array b) {
  return entry(x, [&] { return solved(a, b, AF_MAT_NONE); });
}

af_err af_solve_lu(af_array* x, af_array a, af_array piv, af_array b, af_mat_prop options) {
  return entry(x, [&] {
    require_no_options(options);
    const auto [packed, sides] = system_of(a, b, one_matrix | square);
    if (packed.is_empty() || sides.is_empty()) return packed.nothing();
    const Array pivots = unwrap(piv, "piv");
    const Index side = packed.matrix.size(0);
    if (pivots.type() != DType::s32)
      fail(Error::different_types, "piv is {}, but must be s32", pivots);
    if (pivots.elements() != side)
      fail(Error::size, "piv is {}, but needs one element for each row of a {}", pivots,
           packed.matrix);
    const Array columns = reshape(sides.matrix, {side, sides.matrix.elements() / side, 1, 1});
    return packed.result(reshape(ops::solve_factorized({packed.matrix, flat(pivots)}, columns),
                                 sides.matrix.shape()));
  });
}

af_err af_inverse(af_array* out, af_array in, af_mat_prop options) {
  return entry(out, [&] {
    require_no_options(options);
    return inverted(in);
  });
}

af_err kiln_inverse(af_array* out, af_array in) {
  return entry(out, [&] { return inverted(in); });
}

af_err af_pinverse(af_array* out, af_array in, double tol, af_mat_prop options) {
  return entry(out, [&] {
    require_no_options(options);
    require_tolerance(tol);
    const Operand a(unwrap(in), any_matrices);
    const auto side = static_cast<double>(std::max(a.matrix.size(0), a.matrix.size(1)));
    return a.is_empty()
               ? a.nothing()
               : a.result(ops::pseudo_inverse(a.matrix, ops::scalar_like(a.matrix, tol * side)));
  });
}

af_err kiln_eigh(af_array* values, af_array* vectors, af_array in) {
  return entry([&] { find_eigenpairs(ops::symmetric_eigenpairs, real_type, values, vectors, in); });
}

af_err kiln_eig(af_array* values, af_array* vectors, af_array in) {
  return entry([&] { find_eigenpairs(ops::eigenpairs, complex_type, values, vectors, in); });
}

af_err af_rank(unsigned* rank, af_array in, double tol) {
  return entry(rank, [&] {
    require_tolerance(tol);
    const Operand a(unwrap(in), one_matrix);
    if (a.is_empty()) return uint64_t{0};
    const Array cutoff = ops::scalar_like(a.matrix, tol);
    return first_element(ops::ranks(a.matrix, cutoff, ops::Cutoff::absolute)).real;
  });
}

af_err af_det(double* det_real, double* det_imag, af_array in) {
  return entry(det_real, [&] {
    const Operand a(unwrap(in), one_matrix | square);
    const std::complex<double> value = a.is_empty() ? 1 : ops::determinant(a.matrix);
    if (det_imag != nullptr) *det_imag = value.imag();
    return value.real();
  });
}

af_err af_norm(double* out, af_array in, af_norm_type type, double p, double q) {
  return entry(out, [&] { return norm_of(Operand(unwrap(in), one_matrix).matrix, type, p, q); });
}

// Eigen is compiled in.
af_err af_is_lapack_available(bool* out) {
  return entry(out, [] { return true; });
}
