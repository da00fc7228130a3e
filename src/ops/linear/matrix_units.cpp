#include "ops/linear/matrix_units.h"

#include "compiler/schedule/product.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"

namespace kiln::ops {

Transposes transposes_of(const Factor& lhs, const Factor& rhs) {
  return {lhs.form != MatrixForm::plain, rhs.form != MatrixForm::plain};
}

bool can_use_matrix_units(const Factor& lhs, const Shape& shape) {
  constexpr Index shortest_side = 16;
  const DType type = lhs.array.type();
  return lhs.array.device().target().has_matrix_units &&
         (type == DType::f16 || type == DType::bf16 || type == DType::s8) &&
         std::min({shape[0], shape[1], lhs.columns()}) >= shortest_side &&
         std::max({shape[0], shape[1], lhs.columns(), element_count(shape) / 256}) < INT32_MAX / 2;
}

bool fills_matrix_units(const Factor& lhs, const Factor& rhs, DType type) {
  constexpr double least_share = 0.8;
  const ProductSize size(lhs.array.shape(), rhs.array.shape(), transposes_of(lhs, rhs));
  return lhs.array.type() == DType::s8 ||
         best_tile(size, type, lhs.array.device().target()).share >= least_share;
}

Array product_on_matrix_units(Factor lhs, Factor rhs, const Shape& result_shape, DType type) {
  const DType factor_type = lhs.array.type();
  if (size_of(factor_type) == 1) {
    if (lhs.form == MatrixForm::plain) lhs = {transpose(lhs.array), MatrixForm::transposed};
    if (rhs.form != MatrixForm::plain) rhs = {transpose(rhs.array)};
  }
  const Array left = laid_for_matrix_units(lhs.array);
  const Array right = laid_for_matrix_units(rhs.array);
  const bool rounds = type == factor_type && is_floating(type);
  return cast(fused_product(left, right, transposes_of(lhs, rhs),
                            rounds ? type : widened(factor_type), result_shape),
              type);
}

bool is_ready_for_matrix_units(const Array& x) {
  const auto lock = lock_graph();
  return suits_matrix_units(*x.node()) && x.size(0) * size_of(x.type()) % 16 == 0;
}

}  // namespace kiln::ops
