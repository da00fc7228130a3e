#include "ops/linear/batched_product.h"

#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/data/transposes.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

Index matrices_in(const Factor& x) { return x.array.size(2) * x.array.size(3); }

// The same elements of memory, taken the other way round.
Factor transpose_of(const Factor& x) {
  if (x.form == MatrixForm::plain) return {x.array, MatrixForm::transposed};
  return {x.form == MatrixForm::adjoint ? conjugate(x.array) : x.array};
}

// One matrix takes all the matrices of all the examples as more columns.
Array product_with_every_column(const Factor& shared, const Factor& own, const BatchRef& batch,
                                DType type) {
  const Array stack = Factor{stack_of(own.array, batch, 4), own.form}.formed();
  const Index columns = stack.elements() / own.rows();
  const Shape shape = {shared.rows(), columns, 1, 1};
  return product(shared, {reshape(stack, {own.rows(), columns, 1, 1})}, shape,
                 {shared.rows(), own.columns(), own.array.size(2), own.array.size(3), batch->size},
                 type);
}

Array stack_of_products(const Factor& lhs, const Factor& rhs, const Shape& shape,
                        const BatchRef& batch, DType type) {
  if (!varies_in(lhs.array, batch) && matrices_in(lhs) == 1)
    return product_with_every_column(lhs, rhs, batch, type);
  if (!varies_in(rhs.array, batch) && matrices_in(rhs) == 1)
    return transpose(product_with_every_column(transpose_of(rhs), transpose_of(lhs), batch, type));
  // An example's batches share axis 2, and leave axis 3 to the examples.
  const auto laid_out = [&](const Factor& factor) -> Factor {
    const Array& x = factor.array;
    const Array stack = stack_of(x, batch, 4);
    const Shape whole = matrices_in(factor) == 1
                            ? stack.shape()
                            : Shape{x.size(0), x.size(1), shape[2], shape[3], stack.size(4)};
    return {reshape(broadcast(stack, whole), {whole[0], whole[1], whole[2] * whole[3], whole[4]}),
            factor.form};
  };
  const Shape stacked = {shape[0], shape[1], shape[2] * shape[3], batch->size};
  return product(laid_out(lhs), laid_out(rhs), stacked, stacked, type);
}

}  // namespace

Array batched_product(const Factor& lhs, const Factor& rhs, const Shape& shape,
                      const Shape& result_shape, DType type) {
  const NoGradScope no_grad;
  const BatchRef batch = innermost_batch(std::array{&lhs.array, &rhs.array});
  const Array stack = stack_of_products(lhs, rhs, shape, batch, type);
  return examples_in(reshape(stack, appended(result_shape, batch->size)), batch);
}

}  // namespace kiln::ops
