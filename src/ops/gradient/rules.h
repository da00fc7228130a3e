// Operations with rules of their own, because they are not made of nodes, or because the nodes'
// rules would be slow or inexact. Each hands over to its namesake here if an operand is traced.
#pragma once

#include "graph/tracing.h"
#include "ops/gradient/derivation.h"
#include "ops/image/patches.h"
#include "ops/linear/factorize.h"
#include "ops/reduce/scan.h"
#include "ops/signal/fft.h"
#include "ops/sort/sort.h"

namespace kiln::ops {

class Sparse;

namespace traced {

Array sigmoid(const Array& x);
// On complex numbers.
Array apply(ir::Op function, const Array& z);
Array divide(const Array& a, const Array& b);
Array pow(const Array& base, const Array& exponent);

Array join(std::span<const Array> parts, int axis);
// `x` has at least 32 bits, and is real if it is to be ordered.
Array cumulative(Combine combine, const Array& x, int axis, const Restarts& restarts);
Sorted sort_with_origins(const Array& x, int axis, Order order);
Array median(const Array& x, int axis, DType type);

Array unwrap(const Array& images, const Patches& patches);
Array wrap(const Array& columns, const std::array<Index, 2>& extents, const Patches& patches);
Array fft(const Array& x, int rank, Direction direction);
Array fft_of_real(const Array& x, int rank);
Array real_inverse_fft(const Array& half, int rank, Index length);
// The layer and its two gradients. The operands are two of the signal, the filter and the output,
// in that order, and the result is the third.
Array correlation(Correlation::Kind kind, const Array& first, const Array& second,
                  const Shape& shape, const Windows& windows);

Array matmul(const Array& lhs, MatrixForm lhs_form, const Array& rhs, MatrixForm rhs_form);
Array multiply(const Sparse& matrix, MatrixForm form, const Array& dense);
Array solve(const Array& a, const Array& b);
Array substitute(const Array& a, const Array& b, bool is_upper, bool has_unit_diagonal);
Lu lu(const Array& a);
Cholesky cholesky(const Array& a, bool is_upper);

}  // namespace traced
}  // namespace kiln::ops
