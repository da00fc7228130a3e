#include "ops/linear/contraction.h"

#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

Indices concatenated(const Indices& first, const Indices& second) {
  Indices both = Indices::filled(first.size() + second.size(), 0);
  std::ranges::copy(second, std::ranges::copy(first, both.begin()).out);
  return both;
}

// The array of which this is a lazy transpose, if a gradient would pass from one to the other.
std::optional<Array> traced_source(const Array& x) {
  const auto source = x.rank() >= 2 ? transposed_source(x) : std::nullopt;
  return source && is_traced(*source) == is_traced(x) ? source : std::nullopt;
}

// With the four axes that `matmul` takes. A lazy transpose stays one.
Array as_factor(const Array& x, const Shape& batches) {
  if (const auto source = traced_source(x)) return transpose(as_factor(*source, batches));
  if (batches.size() <= 2) return reshape(x, {x.size(0), x.size(1), x.size(2), x.size(3)});
  if (element_count(batches_of(x.shape())) == 1) return reshape(x, {x.size(0), x.size(1), 1, 1});
  return reshape(broadcast(x, concatenated({x.size(0), x.size(1)}, batches)),
                 {x.size(0), x.size(1), element_count(batches), 1});
}

// The host has finished it before it could have built a sum.
bool is_short_dot_in_memory(const Array& lhs, const Array& rhs) {
  constexpr Index longest = 1 << 14;
  return lhs.device().target().kind == TargetKind::cpu && lhs.elements() <= longest &&
         (lhs.type() == DType::f32 || lhs.type() == DType::f64) && lhs.node()->weight == 1 &&
         rhs.node()->weight == 1 && !is_traced(lhs, rhs);
}

Indices other_axes(const Array& x, const Indices& axes) {
  Indices others = Indices::filled(x.rank() - axes.size(), 0);
  Index* next = others.begin();
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (std::ranges::find(axes, axis) == axes.end()) *next++ = axis;
  }
  return others;
}

Shape extents_of(const Array& x, Indices axes) {
  for (Index& axis : axes) axis = x.size(static_cast<int>(axis));
  return axes;
}

Array as_matrix(const Array& x, const Indices& rows, const Indices& columns) {
  return reshape(permute(x, concatenated(rows, columns)),
                 {element_count(extents_of(x, rows)), element_count(extents_of(x, columns))});
}

}  // namespace

Shape batches_of(const Shape& matrices) {
  return {matrices.begin() + std::min(matrices.size(), 2), matrices.end()};
}

Array stacked_product(const Array& lhs, const Array& rhs, std::optional<DType> result_type) {
  constexpr MatrixForm plain = MatrixForm::plain;
  const DType type = result_type.value_or(rhs.type());
  if (size_of(real_type(type)) > size_of(real_type(widened(rhs.type()))))
    return stacked_product(cast(lhs, type), cast(rhs, type));
  if (lhs.rank() == 1 && rhs.rank() == 1) {
    if (is_short_dot_in_memory(lhs, rhs))
      return product({lhs, MatrixForm::transposed}, {rhs}, {1, 1, 1, 1}, {}, type);
    const Array wide = cast(rhs, widened(rhs.type()));
    return reshape(cast(sum(wide * cast(lhs, wide.type()), every_axis), type), {});
  }
  const Shape batches = broadcast_shape(batches_of(lhs.shape()), batches_of(rhs.shape())).value();
  const Shape rows = lhs.rank() > 1 ? Shape{lhs.size(0)} : Shape{};
  const Shape columns = rhs.rank() > 1 ? Shape{rhs.size(1)} : Shape{};
  const Shape shape = concatenated(concatenated(rows, columns), batches);
  if (element_count(shape) == 0 || rhs.size(0) == 0) return constant(rhs.device(), {type}, shape);
  // One matrix takes a whole stack as more columns.
  const bool folds =
      rhs.rank() > 2 && lhs.rank() <= 2 && !rhs.node()->borrows && !traced_source(rhs);
  if (!folds && batches.size() <= 2 && !is_traced(lhs, rhs)) {
    const Factor first = {lhs, lhs.rank() == 1 ? MatrixForm::transposed : plain};
    const Shape whole = {first.rows(), rhs.size(1), extent_of(batches, 0), extent_of(batches, 1)};
    // A library has a routine for one column, and none for one row.
    if (whole[0] > 1 || whole[1] == 1) return product(first, {rhs}, whole, shape, type);
    return product({rhs, MatrixForm::transposed},
                   {lhs, lhs.rank() == 1 ? plain : MatrixForm::transposed},
                   {whole[1], 1, whole[2], whole[3]}, shape, type);
  }
  const Shape shared = folds ? Shape{} : batches;
  const Array left = as_factor(lhs.rank() == 1 ? reshape(lhs, {1, lhs.size(0)}) : lhs, shared);
  const Array right =
      as_factor(folds ? reshape(rhs, {rhs.size(0), rhs.elements() / rhs.size(0)}) : rhs, shared);
  if (left.size(0) > 1) return reshape(matmul(left, plain, right, plain, type), shape);
  return reshape(matmul(right, MatrixForm::transposed, transpose(left), plain, type), shape);
}

Array contract(const Array& lhs, const Indices& lhs_axes, const Array& rhs,
               const Indices& rhs_axes) {
  const Indices rows = other_axes(lhs, lhs_axes);
  const Indices columns = other_axes(rhs, rhs_axes);
  const Shape shape = concatenated(extents_of(lhs, rows), extents_of(rhs, columns));
  if (shape.size() == 0) {
    return stacked_product(reshape(permute(lhs, lhs_axes), {lhs.elements()}),
                           reshape(permute(rhs, rhs_axes), {rhs.elements()}));
  }
  return reshape(stacked_product(as_matrix(lhs, rows, lhs_axes), as_matrix(rhs, rhs_axes, columns)),
                 shape);
}

}  // namespace kiln::ops
