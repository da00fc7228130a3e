#include "ops/linear/matmul.h"

#include "base/error.h"
#include "exec/call.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/linear/batched_product.h"
#include "ops/linear/derivatives.h"
#include "ops/linear/tiled_product.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

// A transpose that is still lazy is read from its source.
Factor untransposed(const Factor& factor) {
  const auto& [x, form] = factor;
  if (x.node()->weight == 1 || x.rank() < 2 ||
      (form == MatrixForm::adjoint && is_complex(x.type())))
    return factor;
  const std::optional<Array> source = transposed_source(x);
  if (!source) return factor;
  return {*source, form == MatrixForm::plain ? MatrixForm::transposed : MatrixForm::plain};
}

// A matrix as gemm reads it. A batch axis that stretches has a stride of 0.
struct Operand {
  std::shared_ptr<Storage> storage;
  std::array<Index, 4> strides{};
  Gemm::Matrix matrix;

  explicit Operand(const Factor& factor) {
    const Array& array = factor.array;
    place(array, strided_layout_of(array));
    const auto lies_along = [&](int axis) {
      return (array.size(axis) == 1 || strides[axis] == 1) &&
             (array.size(1 - axis) == 1 || strides[1 - axis] >= array.size(axis));
    };
    const bool conjugates = factor.form == MatrixForm::adjoint && is_complex(array.type());
    const bool steps_back = strides[2] < 0 || strides[3] < 0;
    const bool is_swapped = !lies_along(0) && lies_along(1) && !conjugates && !steps_back;
    if (!is_swapped && (steps_back || !lies_along(0))) place(array, layout_of(copy(array)));
    const int across = is_swapped ? 0 : 1;
    const MatrixForm other =
        factor.form == MatrixForm::plain ? MatrixForm::transposed : MatrixForm::plain;
    matrix.leading = array.size(across) > 1 ? strides[across] : array.size(1 - across);
    matrix.batch_stride = strides[2];
    matrix.form = is_swapped ? other : factor.form;
  }

  void place(const Array& array, Layout layout) {
    matrix.address = layout.address(array.type());
    storage = std::move(layout.storage);
    for (int axis = 0; axis < array.rank(); ++axis)
      strides[axis] = array.size(axis) > 1 ? layout.strides[axis] : 0;
  }
};

// A library's call would cost more than such a product, or could do no better than a loop that
// fuses with what is around it.
bool is_best_fused(const Shape& shape, Index depth, const Target& target) {
  constexpr Index largest_side = 8;
  const bool is_small = std::max({shape[0], shape[1], depth}) <= largest_side;
  if (target.kind == TargetKind::gpu) return is_small || std::min(shape[0], shape[1]) == 1;
  return is_small && shape[0] * shape[1] * depth <= 64 && shape[2] * shape[3] >= 8;
}

std::optional<Array> library_product(const Factor& lhs, const Factor& rhs, const Shape& shape,
                                     const Shape& result_shape, DType result_type) {
  const DType type = lhs.array.type();
  const Operand left(lhs);
  const Operand right(rhs);
  Array result = allocate(lhs.array.device(), result_type, result_shape);
  const Strides strides = dense_strides(shape);
  const Gemm::Matrix out = {{result.node()->storage->buffer.memory()}, shape[0], strides[2]};
  Gemm gemm = {type,        shape[0],     shape[1], lhs.columns(), shape[2],
               left.matrix, right.matrix, out,      result_type};
  const std::array parts = {std::pair(&gemm.lhs, left.strides[3]),
                            std::pair(&gemm.rhs, right.strides[3]),
                            std::pair(&gemm.out, strides[3])};
  const bool axes_merge = std::ranges::all_of(parts, [&](const auto& part) {
    return shape[2] == 1 || shape[3] == 1 || part.second == part.first->batch_stride * shape[2];
  });
  if (axes_merge) gemm.batches *= shape[3];
  for (const auto& [matrix, stride] : parts) {
    if (shape[2] == 1) matrix->batch_stride = stride;
  }
  for (Index outer = 0; outer < (axes_merge ? 1 : shape[3]); ++outer) {
    if (!result.device().perform(gemm)) return std::nullopt;
    for (const auto& [matrix, stride] : parts)
      matrix->address.offset += stride * size_of(matrix == &gemm.out ? result_type : type);
  }
  return result;
}

Array with_four_axes(const Array& x) {
  return reshape(x, {x.size(0), x.size(1), x.size(2), x.size(3)});
}

// Laid along the axes of the sum: rows, depth, columns and the batches. `first` is that of its
// rows.
Array laid_for_sum(const Factor& factor, int first, int rank) {
  const Array& x = factor.array;
  const bool is_vector = x.size(0) == 1 || x.size(1) == 1;
  const bool conjugates = factor.form == MatrixForm::adjoint && is_complex(x.type());
  Shape shape = Shape::filled(rank, 1);
  shape[first] = factor.rows();
  shape[first + 1] = factor.columns();
  for (int axis = 3; axis < rank; ++axis) shape[axis] = x.size(axis - 1);
  return reshape(is_vector && !conjugates ? x : factor.formed(), shape);
}

Array portable_product(const Factor& lhs, const Factor& rhs, const Shape& result_shape,
                       DType type) {
  const auto is_batched = [&](int axis) { return lhs.array.size(axis) * rhs.array.size(axis) > 1; };
  const int rank = is_batched(3) ? 5 : is_batched(2) ? 4 : 3;
  const DType wide = widened(lhs.array.type());
  const Array terms =
      cast(laid_for_sum(lhs, 0, rank), wide) * cast(laid_for_sum(rhs, 1, rank), wide);
  return reshape(cast(sum(terms, axis_bit(1)), type), result_shape);
}

Array stored_product(const Factor& lhs, const Factor& rhs, const Shape& shape,
                     const Shape& result_shape, DType type) {
  if (auto result = library_product(lhs, rhs, shape, result_shape, type)) return *std::move(result);
  constexpr Index shortest_tiled = 24;
  if (lhs.array.device().target().kind == TargetKind::gpu &&
      std::min(shape[0], shape[1]) >= shortest_tiled &&
      element_count(shape) * 16 >= lhs.columns()) {
    return reshape(tiled_product(with_four_axes(lhs.array), lhs.form, with_four_axes(rhs.array),
                                 rhs.form, shape, type),
                   result_shape);
  }
  const DType wide = widened(lhs.array.type());
  if (!is_floating(wide) || (wide == lhs.array.type() && wide == type))
    return portable_product(lhs, rhs, result_shape, type);
  return cast(product({cast(lhs.array, wide), lhs.form}, {cast(rhs.array, wide), rhs.form}, shape,
                      result_shape),
              type);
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

Array matmul(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form,
             std::optional<DType> type) {
  if (is_traced(lhs, rhs))
    return traced::matmul(lhs, lhs_form, rhs, rhs_form, type.value_or(lhs.type()));
  const Shape shape = product_shape(lhs, lhs_form, rhs, rhs_form);
  return product({lhs, lhs_form}, {rhs, rhs_form}, shape, shape, type);
}

Array product(const Factor& lhs, const Factor& rhs, const Shape& shape, const Shape& result_shape,
              std::optional<DType> result_type) {
  Device& device = lhs.array.device();
  const DType factor_type = lhs.array.type();
  const DType type = result_type.value_or(factor_type);
  if (lhs.array.is_empty() || rhs.array.is_empty()) return constant(device, {type}, result_shape);
  if (size_of(real_type(type)) > size_of(real_type(widened(factor_type)))) {
    return product({cast(lhs.array, type), lhs.form}, {cast(rhs.array, type), rhs.form}, shape,
                   result_shape);
  }
  if (is_batched(lhs.array, rhs.array)) return batched_product(lhs, rhs, shape, result_shape, type);
  const Factor left = untransposed(lhs);
  const Factor right = untransposed(rhs);
  if ((!is_floating(factor_type) && factor_type != DType::s8) ||
      is_best_fused(shape, left.columns(), device.target()))
    return portable_product(left, right, result_shape, type);
  const auto routine = [forms = std::pair(left.form, right.form), shape, result_shape, type](
                           const Array& a, const Array& b) {
    return stored_product({a, forms.first}, {b, forms.second}, shape, result_shape, type);
  };
  return call({type, result_shape}, routine, left.array, right.array);
}

}  // namespace kiln::ops
