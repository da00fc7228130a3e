#include "api/c/sparse_arithmetic.h"

#include "api/c/arguments.h"
#include "api/c/sparse_handles.h"
#include "ops/maths/maths.h"
#include "ops/sparse/arithmetic.h"

namespace kiln::api {
namespace {

using ops::Sparse;
using ops::operator+;
using ops::operator-;
using ops::operator*;
using ops::operator/;

Sparse as_type(const Sparse& matrix, DType type) {
  return matrix.type() == type ? matrix : matrix.with_values(ops::cast(matrix->values, type));
}

}  // namespace

af_array sparse_arithmetic(Arithmetic operation, af_array lhs, af_array rhs) {
  const Array& left = described(lhs, "lhs");
  const Array& right = described(rhs, "rhs");
  const bool is_left_sparse = find_sparse(lhs) != nullptr;
  const bool is_right_sparse = find_sparse(rhs) != nullptr;
  const DType type = promoted(left.type(), right.type());
  const bool is_sum = operation <= Arithmetic::subtract;
  if (is_right_sparse && !is_sum && (is_left_sparse || operation == Arithmetic::divide))
    fail(Error::not_supported, "rhs {} cannot {} lhs. af_sparse_to_dense converts it",
         unwrap_sparse(rhs, "rhs"),
         operation == Arithmetic::divide ? "divide" : "multiply the sparse");
  const auto shape = broadcast_shape(left.shape(), right.shape());
  if ((is_left_sparse && shape != left.shape()) || (is_right_sparse && shape != right.shape()))
    fail(Error::size, "lhs {} and rhs {} must have the same dims, unless the dense one has 1", left,
         right);
  if (is_left_sparse && is_right_sparse) {
    const Sparse a = as_type(unwrap_sparse(lhs, "lhs"), type);
    const Sparse b = as_type(unwrap_sparse(rhs, "rhs"), type);
    const bool negates = operation == Arithmetic::subtract;
    return wrap(ops::converted(
        ops::add(a, negates ? b.with_values(ops::scalar_like(b->values, 0) - b->values) : b),
        a->format));
  }
  const Sparse sparse =
      as_type(is_left_sparse ? unwrap_sparse(lhs, "lhs") : unwrap_sparse(rhs, "rhs"), type);
  const Array dense = ops::cast(is_left_sparse ? unwrap(rhs, "rhs") : unwrap(lhs, "lhs"), type);
  if (is_sum) {
    const Array full = ops::dense_of(sparse);
    return wrap(operation == Arithmetic::add ? full + dense
                : is_left_sparse             ? full - dense
                                             : dense - full);
  }
  const Array others = dense.elements() == 1 ? reshape(dense, {1})
                                             : ops::at_entries(sparse, broadcast(dense, *shape));
  return wrap(sparse.with_values(operation == Arithmetic::multiply ? sparse->values * others
                                                                   : sparse->values / others));
}

}  // namespace kiln::api
