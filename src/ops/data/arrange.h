// Operations that only move elements. Lists have one entry for each axis.
#pragma once

#include "exec/update.h"

namespace kiln::ops {

Array slice(const Array& x, std::span<const Slice> region);
Array slice(const Array& x, int axis, const Slice& part);
// `positions` is flattened, and takes the place of the axis.
Array take(const Array& x, int axis, const Array& positions);
// The elements in a line along `axis`, in an array of this rank.
Array laid_along(const Array& x, int axis, int rank);

Array flip(const Array& x, int axis);
// Axis n of the result is axis order[n] of `x`.
Array permute(const Array& x, const Indices& order);
Array swap_axes(const Array& x, int first, int second);
inline Array transpose(const Array& x) { return swap_axes(x, 0, 1); }
// The axis becomes two: the position in a piece, and the piece. Zeros fill up the last piece.
Array in_pieces(const Array& x, int axis, Index piece_length);
Array tile(const Array& x, const Indices& repeats);
// Circular, towards higher positions.
Array shift(const Array& x, const Indices& distances);
// Each element's neighbour, this far along the axis.
Array neighbours(const Array& x, int axis, Index distance, Border border);
Array pad(const Array& x, const Indices& before, const Indices& after, Border border);
// Each axis is cut short, or filled up with zeros, at its end.
Array resized(const Array& x, const Shape& shape);
// The parts have one type, and differ in extent only along `axis`.
Array join(std::span<const Array> parts, int axis);

}  // namespace kiln::ops
