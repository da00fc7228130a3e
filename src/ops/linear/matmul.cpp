#include "ops/linear/matmul.h"

#include "base/error.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/linear/derivatives.h"
#include "ops/linear/tiled_product.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

// A transpose that is still lazy is read from its source.
Factor factor_of(const Array& x, MatrixForm form) {
  const auto source =
      form == MatrixForm::adjoint && is_complex(x.type()) ? std::nullopt : transposed_source(x);
  if (!source) return {x, form};
  return {*source, form == MatrixForm::plain ? MatrixForm::transposed : MatrixForm::plain};
}

// A matrix as gemm reads it. A batch axis that stretches has a stride of 0.
struct Operand {
  Layout layout;
  Gemm::Matrix matrix;

  explicit Operand(const Factor& factor) : layout(layout_of(factor.array)), matrix() {
    const Array& array = factor.array;
    if (array.size(1) > 1 && layout.strides[1] < array.size(0)) layout = layout_of(copy(array));
    for (const int axis : {2, 3}) {
      if (array.size(axis) == 1) layout.strides[axis] = 0;
    }
    matrix = {layout.address(array.type()), array.size(1) > 1 ? layout.strides[1] : array.size(0),
              layout.strides[2], factor.form};
  }
};

std::optional<Array> library_product(const Factor& lhs, const Factor& rhs, const Shape& shape) {
  const DType type = lhs.array.type();
  const Operand left(lhs);
  const Operand right(rhs);
  Array result = allocate(lhs.array.device(), type, shape);
  const Operand out({result, MatrixForm::plain});
  Gemm gemm = {type,     shape[0],    shape[1],     lhs.columns(),
               shape[2], left.matrix, right.matrix, out.matrix};
  const std::array parts = {std::pair(&gemm.lhs, &left), std::pair(&gemm.rhs, &right),
                            std::pair(&gemm.out, &out)};
  const bool axes_merge = std::ranges::all_of(parts, [&](const auto& part) {
    const Strides& strides = part.second->layout.strides;
    return shape[2] == 1 || strides[3] == strides[2] * shape[2];
  });
  if (axes_merge) gemm.batches *= shape[3];
  for (Index outer = 0; outer < (axes_merge ? 1 : shape[3]); ++outer) {
    for (const auto& [matrix, operand] : parts) {
      const Index stride = operand->layout.strides[3];
      matrix->address.offset = operand->matrix.address.offset + outer * stride * size_of(type);
      if (shape[2] == 1) matrix->batch_stride = stride;
    }
    if (!result.device().perform(gemm)) return std::nullopt;
  }
  return result;
}

Array portable_product(const Factor& lhs, const Factor& rhs, const Shape& shape) {
  const Array a = lhs.formed();
  const Array b = rhs.formed();
  const Array rows = reshape(a, {a.size(0), a.size(1), 1, a.size(2), a.size(3)});
  const Array columns = reshape(b, {1, b.size(0), b.size(1), b.size(2), b.size(3)});
  return reshape(sum(rows * columns, axis_bit(1)), shape);
}

}  // namespace

Array Factor::formed() const {
  if (form == MatrixForm::plain) return array;
  return transpose(form == MatrixForm::adjoint ? conjugate(array) : array);
}

Shape product_shape(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form) {
  const Factor left = {lhs, lhs_form};
  const Factor right = {rhs, rhs_form};
  if (left.columns() != right.rows()) {
    fail(Error::size, "lhs {} has {} {}, so rhs {} needs as many {}", lhs, left.columns(),
         lhs_form == MatrixForm::plain ? "columns" : "rows", rhs,
         rhs_form == MatrixForm::plain ? "rows" : "columns");
  }
  const auto shape = broadcast_shape({left.rows(), 1, lhs.size(2), lhs.size(3)},
                                     {1, right.columns(), rhs.size(2), rhs.size(3)});
  if (!shape)
    fail(Error::batch, "lhs {} and rhs {} must agree in dims 2 and 3, or have 1 there", lhs, rhs);
  return *shape;
}

Array matmul(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form) {
  if (is_traced(lhs, rhs)) return traced::matmul(lhs, lhs_form, rhs, rhs_form);
  const Shape shape = product_shape(lhs, lhs_form, rhs, rhs_form);
  const Factor left = factor_of(lhs, lhs_form);
  const Factor right = factor_of(rhs, rhs_form);
  if (lhs.is_empty() || rhs.is_empty()) return constant(lhs.device(), {lhs.type()}, shape);
  const bool are_floats = is_floating(lhs.type());
  if (auto result = are_floats ? library_product(left, right, shape) : std::nullopt)
    return *std::move(result);
  constexpr Index shortest_tiled = 24;
  if (are_floats && lhs.device().target().kind == TargetKind::gpu &&
      std::min(shape[0], shape[1]) >= shortest_tiled &&
      element_count(shape) * 16 >= left.columns()) {
    return tiled_product(left.array, left.form, right.array, right.form, shape);
  }
  const DType wide = widened(lhs.type());
  if (wide == lhs.type()) return portable_product(left, right, shape);
  return cast(matmul(cast(lhs, wide), lhs_form, cast(rhs, wide), rhs_form), lhs.type());
}

}  // namespace kiln::ops
