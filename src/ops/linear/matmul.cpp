#include "ops/linear/matmul.h"

#include <bit>

#include "base/error.h"
#include "compiler/expression.h"
#include "exec/evaluate.h"
#include "exec/segment.h"
#include "ops/data/arrange.h"
#include "ops/linear/batched_product.h"
#include "ops/linear/derivatives.h"
#include "ops/linear/matrix_units.h"
#include "ops/linear/narrow_factors.h"
#include "ops/linear/tiled_product.h"
#include "ops/maths/maths.h"
#include "ops/network/attention_pattern.h"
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

// What a product with a vector reads for each element of its matrix, as far as that is known.
double bytes_of_weight(const Factor& lhs, const Factor& rhs) {
  const Array& matrix = (lhs.rows() > 1 ? lhs : rhs).array;
  return bytes_read_for(matrix).value_or(size_of(matrix.type()));
}

// A library's call would cost more than such a product, or could do no better than a loop that
// fuses with what is around it, such as the work that makes weights of narrower numbers.
bool is_best_fused(const Factor& lhs, const Factor& rhs, const Shape& shape) {
  const Index depth = lhs.columns();
  const Index terms = shape[0] * shape[1] * depth;
  const bool has_vector = std::min(shape[0], shape[1]) == 1;
  // A library's least time for a matrix is that of so many terms. A GPU's thread unrolls few.
  if (lhs.array.device().target().kind == TargetKind::gpu)
    return has_vector || (terms <= 8192 && depth <= longest_unshared_row);
  if (terms <= 64) return shape[2] * shape[3] >= 8;
  return has_vector && element_count(shape) * depth >= least_specialized &&
         2 * bytes_of_weight(lhs, rhs) <= size_of(lhs.array.type());
}

// A stack of small matrices is worth a node too, since it may be a step of decoding.
bool may_wait(const Factor& lhs, const Factor& rhs, const Shape& shape) {
  const Index elements =
      std::max({lhs.array.elements(), rhs.array.elements(), element_count(shape)});
  return elements >= (shape[2] * shape[3] > 1 ? 1 << 14 : 1 << 16) && !is_inside_call() &&
         lhs.array.device().may_defer();
}

// `type` is the factors', though on a CPU they may lie in narrower ones.
std::optional<Array> library_product(const Factor& lhs, const Factor& rhs, DType type,
                                     const Shape& shape, const Shape& result_shape,
                                     DType result_type) {
  const Operand left(lhs);
  const Operand right(rhs);
  Array result = allocate(lhs.array.device(), result_type, result_shape);
  const Strides strides = dense_strides(shape);
  const Gemm::Matrix out = {{result.node()->storage->buffer.memory()}, shape[0], strides[2]};
  Gemm gemm = {type,        shape[0],     shape[1], lhs.columns(), shape[2],
               left.matrix, right.matrix, out,      result_type};
  if (lhs.array.type() != type) gemm.lhs.stored = lhs.array.type();
  if (rhs.array.type() != type) gemm.rhs.stored = rhs.array.type();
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
      matrix->address.offset += stride * size_of(gemm.type_of(*matrix));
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
  // A GPU's thread should load 16 bytes at a time.
  const bool has_vector = std::min(lhs.rows(), rhs.columns()) == 1;
  const double bytes = has_vector && lhs.array.type() != DType::b8 ? bytes_of_weight(lhs, rhs) : 4;
  auto run = static_cast<int>(std::bit_floor(static_cast<unsigned>(16 / std::max(bytes, 0.5))));
  while (run > ir::max_width && lhs.columns() % run != 0) run /= 2;
  const Array sums = run > ir::max_width && !is_complex(wide) ? sum_of_products(terms, 1, run)
                                                              : sum(terms, axis_bit(1));
  return reshape(cast(sums, type), result_shape);
}

Array stored_product(Factor lhs, Factor rhs, const Shape& shape, const Shape& result_shape,
                     DType type) {
  if (is_best_fused(lhs, rhs, shape)) return portable_product(lhs, rhs, result_shape, type);
  const bool has_units = can_use_matrix_units(lhs, shape);
  // A library needs the alignment too, and the copy takes little of a large product's time.
  constexpr Index shortest_padded = 256;
  if (has_units && std::min({shape[0], shape[1], lhs.columns()}) >= shortest_padded) {
    for (Factor* factor : {&lhs, &rhs}) factor->array = laid_for_matrix_units(factor->array);
  }
  if (auto result = library_product(lhs, rhs, lhs.array.type(), shape, result_shape, type))
    return *std::move(result);
  if (has_units) return product_on_matrix_units(lhs, rhs, result_shape, type);
  constexpr Index shortest_tiled = 24;
  if (lhs.array.device().target().kind == TargetKind::gpu &&
      std::min(shape[0], shape[1]) >= shortest_tiled &&
      element_count(shape) * 16 >= lhs.columns()) {
    return reshape(tiled_product(with_four_axes(lhs.array), lhs.form, with_four_axes(rhs.array),
                                 rhs.form, shape, type),
                   result_shape);
  }
  const DType wide = widened(lhs.array.type());
  if (wide != type) {
    if (auto sums = library_product(lhs, rhs, lhs.array.type(), shape, result_shape, wide))
      return cast(*sums, type);
  }
  if (!is_floating(wide) || (wide == lhs.array.type() && wide == type))
    return portable_product(lhs, rhs, result_shape, type);
  return cast(product({cast(lhs.array, wide), lhs.form}, {cast(rhs.array, wide), rhs.form}, shape,
                      result_shape),
              type);
}

// A CPU's own loops convert narrow factors as they load them, so a scale goes to the sums.
std::optional<Array> product_of_narrow(const Factor& lhs, const Factor& rhs, const Shape& shape,
                                       const Shape& result_shape, DType type) {
  constexpr Index least_work = 1 << 9;
  if (lhs.array.device().target().kind != TargetKind::cpu ||
      shape[0] * shape[1] * lhs.columns() <= least_work)
    return std::nullopt;
  const NoGradScope no_grad;
  const auto left = narrow_source(lhs.array, lhs.form == MatrixForm::plain ? 1 : 0);
  const auto right = narrow_source(rhs.array, rhs.form == MatrixForm::plain ? 0 : 1);
  if (!left && !right) return std::nullopt;
  const bool is_scaled = (left && left->scale) || (right && right->scale);
  const Shape own_shape = is_scaled ? shape : result_shape;
  const auto routine = [forms = std::pair(lhs.form, rhs.form), factor_type = lhs.array.type(),
                        shape, own_shape](const Array& a, const Array& b) {
    return library_product({a, forms.first}, {b, forms.second}, factor_type, shape, own_shape,
                           DType::f32)
        .value();
  };
  Array sums = call({DType::f32, own_shape, "matmul"}, routine, left ? left->array : lhs.array,
                    right ? right->array : rhs.array);
  if (left && left->scale) sums = sums * Factor{with_four_axes(*left->scale), lhs.form}.formed();
  if (right && right->scale) sums = sums * Factor{with_four_axes(*right->scale), rhs.form}.formed();
  return reshape(cast(sums, type), result_shape);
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
  const Shape shape = product_shape(lhs, lhs_form, rhs, rhs_form);
  if (is_traced(lhs, rhs)) {
    if (auto result = as_attention({lhs, lhs_form}, {rhs, rhs_form}, type.value_or(lhs.type())))
      return reshape(*result, shape);
    return traced::matmul(lhs, lhs_form, rhs, rhs_form, type.value_or(lhs.type()));
  }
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
  if (auto result = as_attention(left, right, type)) return reshape(*result, result_shape);
  const CallResult result = {type, result_shape, "matmul"};
  const bool waits = may_be_scores(left, right) && may_wait(left, right, shape);
  if (!waits) {
    if (auto sums = product_of_narrow(left, right, shape, result_shape, type))
      return *std::move(sums);
  }
  if ((!is_floating(factor_type) && factor_type != DType::s8) ||
      (!waits && is_best_fused(left, right, shape)))
    return portable_product(left, right, result_shape, type);
  // Matrix units keep only some bits of a sum of 8-bit floats, all of which bf16 holds.
  if (is_narrow_float(factor_type) && size_of(factor_type) == 1 &&
      device.target().kind == TargetKind::gpu) {
    return product({cast(left.array, DType::bf16), left.form},
                   {cast(right.array, DType::bf16), right.form}, shape, result_shape, type);
  }
  // A checkpoint cannot compute again what has been laid out for the matrix units.
  const bool fuses = open_segment() == nullptr && can_use_matrix_units(left, shape) &&
                     fills_matrix_units(left, right, type);
  const auto routine = [forms = std::pair(left.form, right.form), shape, result_shape, type](
                           const Array& a, const Array& b) {
    return stored_product({a, forms.first}, {b, forms.second}, shape, result_shape, type);
  };
  if (waits) {
    // The node must have these very operands, through which a gradient may be passing.
    evaluate_under_views(left.array);
    evaluate_under_views(right.array);
    if (fuses && is_ready_for_matrix_units(left.array) && is_ready_for_matrix_units(right.array))
      return product_on_matrix_units(left, right, result_shape, type);
    return product_on_demand(left.array, right.array, transposes_of(left, right), result,
                             [routine](std::span<const Array> factors) {
                               return std::vector{routine(factors[0], factors[1])};
                             });
  }
  if (fuses) return product_on_matrix_units(left, right, result_shape, type);
  return call(result, routine, left.array, right.array);
}

}  // namespace kiln::ops
