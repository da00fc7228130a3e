// Matrix products, by the device's vendor library or else by a portable kernel.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

inline constexpr AxisSet column_axis = axis_bit(0);
inline constexpr AxisSet matrix_axes = axis_bit(0) | axis_bit(1);

// A matrix, and the form in which a product takes it.
struct Factor {
  Array array;
  MatrixForm form = MatrixForm::plain;

  Index rows() const { return array.size(form == MatrixForm::plain ? 0 : 1); }
  Index columns() const { return array.size(form == MatrixForm::plain ? 1 : 0); }
  Array formed() const;
};

// Fails if the operands do not fit each other.
Shape product_shape(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form);

// So many products of 8-bit integers cannot overflow a sum of 32 bits.
inline constexpr Index most_exact_terms = 1 << 16;

// The operands have one type and four axes, of which the last two are batches and stretch. Sums are
// taken in at least 32 bits, and then cast to `type`, which is by default the operands'.
Array matmul(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form,
             std::optional<DType> type = {});

// The same for factors of up to four axes, through which no gradient passes. `shape` is the
// product's, and the result gets any other that has as many elements.
Array product(const Factor& lhs, const Factor& rhs, const Shape& shape, const Shape& result_shape,
              std::optional<DType> type = {});

}  // namespace kiln::ops
