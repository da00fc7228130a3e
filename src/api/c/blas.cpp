#include "af/blas.h"

#include "api/c/entry.h"
#include "api/c/sparse_handles.h"
#include "base/float8.h"
#include "kiln/linear.h"
#include "ops/data/arrange.h"
#include "ops/linear/einsum.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/sparse/arithmetic.h"

namespace kiln::api {
namespace {

using ops::Sparse;
using ops::operator+;
using ops::operator*;

MatrixForm to_form(af_mat_prop option, const char* name) {
  if (option == AF_MAT_NONE) return MatrixForm::plain;
  if (option == AF_MAT_TRANS) return MatrixForm::transposed;
  if (option == AF_MAT_CTRANS) return MatrixForm::adjoint;
  fail(Error::not_supported, "{} is {}, but must be AF_MAT_NONE, AF_MAT_TRANS or AF_MAT_CTRANS",
       name, static_cast<int>(option));
}

void check_types(const Array& a, const Array& b) {
  if (a.type() != b.type())
    fail(Error::different_types, "lhs {} and rhs {} must have one type", a, b);
  if (!is_floating(a.type())) fail(Error::type, "lhs {} and rhs {} must be floating", a, b);
}

Array transposed(const Array& x, bool conjugate) {
  return x.is_empty() ? x : ops::transpose(conjugate ? ops::conjugate(x) : x);
}

Array formed(const Array& x, MatrixForm form) {
  return form == MatrixForm::plain
             ? x
             : ops::transpose(form == MatrixForm::adjoint ? ops::conjugate(x) : x);
}

Sparse formed(const Sparse& matrix, MatrixForm form) {
  if (form == MatrixForm::plain) return matrix;
  const Sparse turned = ops::converted(matrix.canonical_transpose(), matrix->format);
  return form == MatrixForm::adjoint && is_complex(matrix.type())
             ? turned.with_values(ops::conjugate(turned->values))
             : turned;
}

Array dense_product(af_array lhs, af_array rhs, MatrixForm lhs_form, MatrixForm rhs_form) {
  const Array a = unwrap(lhs, "lhs");
  const Array b = unwrap(rhs, "rhs");
  if (a.type() == DType::s8 && b.type() == DType::s8)
    return ops::matmul(ops::cast(a, DType::f32), lhs_form, ops::cast(b, DType::f32), rhs_form);
  check_types(a, b);
  return ops::matmul(a, lhs_form, b, rhs_form);
}

// The type in which the engine is given the factors, which loses nothing of theirs.
DType factor_type(const Array& a, const Array& b, Index depth, DType result) {
  if (is_integer(a.type()) && size_of(a.type()) == 1 && a.type() == b.type()) {
    if (!is_real_floating(result) && (!is_integer(result) || size_of(result) < 4))
      fail(Error::type, "type is {}, but must be a real float, or an integer of 32 or 64 bits",
           result);
    return is_floating(result) && depth > ops::most_exact_terms ? widened(result) : a.type();
  }
  const bool are_float8 = is_float8(a.type()) && is_float8(b.type());
  if (!are_float8) check_types(a, b);
  if (!is_floating(result) || is_complex(result) != is_complex(a.type())) {
    fail(Error::type, "type is {}, but must be a {} float, as lhs {} is", result,
         is_complex(a.type()) ? "complex" : "real", a);
  }
  return a.type() == b.type() ? a.type() : DType::bf16;
}

// At least one operand is sparse.
af_array sparse_product(af_array lhs, af_array rhs, MatrixForm lhs_form, MatrixForm rhs_form) {
  check_types(described(lhs, "lhs"), described(rhs, "rhs"));
  ops::product_shape(described(lhs, "lhs"), lhs_form, described(rhs, "rhs"), rhs_form);
  if (find_sparse(rhs) == nullptr)
    return wrap(
        ops::multiply(unwrap_sparse(lhs, "lhs"), lhs_form, formed(unwrap(rhs, "rhs"), rhs_form)));
  const Sparse right = unwrap_sparse(rhs, "rhs");
  if (find_sparse(lhs) != nullptr)
    return wrap(
        ops::multiply(formed(unwrap_sparse(lhs, "lhs"), lhs_form), formed(right, rhs_form)));
  // The product is the transpose, or the adjoint, of the reversed one.
  const MatrixForm turn = rhs_form == MatrixForm::plain ? MatrixForm::transposed : rhs_form;
  const Array left = formed(formed(unwrap(lhs, "lhs"), lhs_form), turn);
  return wrap(formed(
      ops::multiply(right, rhs_form == MatrixForm::plain ? turn : MatrixForm::plain, left), turn));
}

Array inner_product(af_array lhs, af_array rhs, af_mat_prop lhs_option, af_mat_prop rhs_option) {
  const auto operand = [](af_array handle, const char* name, af_mat_prop option) {
    const Array x = unwrap(handle, name);
    if (option != AF_MAT_NONE && option != AF_MAT_CONJ)
      fail(Error::not_supported, "the option of {} is {}, but must be AF_MAT_NONE or AF_MAT_CONJ",
           name, static_cast<int>(option));
    if (numdims(x.shape()) > 1) fail(Error::batch, "{} is {}, but must be a column", name, x);
    return option == AF_MAT_CONJ ? ops::conjugate(x) : x;
  };
  const Array a = operand(lhs, "lhs", lhs_option);
  const Array b = operand(rhs, "rhs", rhs_option);
  if (a.elements() != b.elements())
    fail(Error::size, "lhs {} and rhs {} must have one length", a, b);
  if (!a.is_empty()) check_types(a, b);
  const DType type = widened(a.type());
  return ops::sum(ops::cast(flat(a), type) * ops::cast(flat(b), type), every_axis);
}

Array summation(std::string_view text, std::span<const af_array> inputs) {
  std::vector<Array> operands;
  std::vector<int> ranks;
  for (af_array handle : inputs) {
    const Array& x = operands.emplace_back(unwrap(handle, "an entry of inputs"));
    if (x.type() != operands.front().type())
      fail(Error::different_types, "the inputs {} and {} must have one type", operands.front(), x);
    int rank = dim_count;
    while (rank > 0 && x.size(rank - 1) == 1) --rank;
    ranks.push_back(rank);
  }
  const ops::Subscripts subscripts = ops::parse_subscripts(text, ranks, ops::FastestAxis::first);
  const auto rank_of = [&](const std::string& labels) {
    if (labels.size() > dim_count)
      fail(Error::size, "the subscripts '{}' give an array more than {} dims", text, dim_count);
    return labels.size();
  };
  rank_of(subscripts.result);
  for (size_t at = 0; at < operands.size(); ++at) {
    const Index* dims = operands[at].shape().begin();
    operands[at] = reshape(operands[at], {dims, dims + rank_of(subscripts.operands[at])});
  }
  const Array total = ops::einsum(subscripts, operands);
  return reshape(total, {total.size(0), total.size(1), total.size(2), total.size(3)});
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_matmul(af_array* out, af_array lhs, af_array rhs, af_mat_prop optLhs,
                 af_mat_prop optRhs) {
  return entry(out, [&] {
    const MatrixForm lhs_form = to_form(optLhs, "optLhs");
    const MatrixForm rhs_form = to_form(optRhs, "optRhs");
    if (find_sparse(lhs) != nullptr || find_sparse(rhs) != nullptr)
      return sparse_product(lhs, rhs, lhs_form, rhs_form);
    return wrap(dense_product(lhs, rhs, lhs_form, rhs_form));
  });
}

af_err kiln_matmul(af_array* out, af_array lhs, af_array rhs, af_dtype type, af_mat_prop optLhs,
                   af_mat_prop optRhs) {
  return entry(out, [&] {
    const MatrixForm lhs_form = to_form(optLhs, "optLhs");
    const Array a = unwrap(lhs, "lhs");
    const Array b = unwrap(rhs, "rhs");
    const DType factors = factor_type(a, b, ops::Factor{a, lhs_form}.columns(), to_dtype(type));
    return ops::matmul(ops::cast(a, factors), lhs_form, ops::cast(b, factors),
                       to_form(optRhs, "optRhs"), to_dtype(type));
  });
}

af_err kiln_einsum(af_array* out, const char* subscripts, unsigned n_arrays,
                   const af_array* inputs) {
  return entry(out, [&] {
    if (n_arrays == 0) fail(Error::argument, "n_arrays is 0, but must be at least 1");
    require_pointer(inputs, "inputs");
    return summation(to_text(subscripts, "subscripts"), {inputs, n_arrays});
  });
}

af_err af_gemm(af_array* C, af_mat_prop opA, af_mat_prop opB, const void* alpha, af_array A,
               af_array B, const void* beta) {
  return entry([&] {
    require_pointer(C, "C");
    require_pointer(alpha, "alpha");
    require_pointer(beta, "beta");
    Array result = dense_product(A, B, to_form(opA, "opA"), to_form(opB, "opB"));
    const Scalar own_share = Scalar::read(alpha, result.type());
    const Scalar old_share = Scalar::read(beta, result.type());
    if (own_share.value() != 1.0) result = copy(result * constant(result.device(), own_share, {}));
    if (*C != nullptr && old_share.value() != 0.0) {
      const Array old = unwrap(*C, "*C");
      check_output(old, result, "*C");
      result = result + old * constant(result.device(), old_share, {});
    }
    deliver(C, result, "*C");
  });
}

af_err af_dot(af_array* out, af_array lhs, af_array rhs, af_mat_prop optLhs, af_mat_prop optRhs) {
  return entry(out, [&] {
    const Array total = inner_product(lhs, rhs, optLhs, optRhs);
    const Array& model = described(lhs);
    return model.is_empty() ? model : ops::cast(total, model.type());
  });
}

af_err af_dot_all(double* real, double* imag, af_array lhs, af_array rhs, af_mat_prop optLhs,
                  af_mat_prop optRhs) {
  return entry(real, imag, [&] { return inner_product(lhs, rhs, optLhs, optRhs); });
}

af_err af_transpose(af_array* out, af_array in, bool conjugate) {
  return entry(out, [&] { return transposed(unwrap(in), conjugate); });
}

af_err af_transpose_inplace(af_array in, bool conjugate) {
  return entry([&] {
    modify(in, "in", [&](Array& x) {
      if (x.size(0) != x.size(1)) fail(Error::size, "in is {}, but must be square", x);
      replace_elements(x, transposed(x, conjugate));
    });
  });
}

af_err kiln_sparse_transpose(af_array* out, af_array in, bool conjugate) {
  return entry(out, [&] {
    return wrap(
        formed(unwrap_sparse(in), conjugate ? MatrixForm::adjoint : MatrixForm::transposed));
  });
}

af_err kiln_sparse_matmul(af_array* out, af_array lhs, af_array rhs) {
  return entry(out, [&] {
    unwrap_sparse(lhs, "lhs");
    unwrap_sparse(rhs, "rhs");
    return sparse_product(lhs, rhs, MatrixForm::plain, MatrixForm::plain);
  });
}
