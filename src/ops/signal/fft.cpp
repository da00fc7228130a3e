#include "ops/signal/fft.h"

#include <bit>

#include "exec/call.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/signal/derivatives.h"
#include "ops/signal/stockham.h"

namespace kiln::ops {
namespace {

// `whole` is the shape of the side that is not halved. `to_real` may overwrite `x`.
std::optional<Array> by_library(Fft::Kind kind, const Array& x, int rank, const Shape& whole) {
  std::vector<Index> extents(whole.begin(), whole.begin() + rank);
  std::erase(extents, 1);
  const bool is_real = kind == Fft::from_real || kind == Fft::to_real;
  if (extents.empty() || (is_real && whole[0] == 1)) return std::nullopt;
  Layout in = dense_layout_of(x);
  if (kind == Fft::from_real && (in.offset % 2 != 0 || !in.storage->allows_wide_access))
    in = layout_of(copy(x));
  const DType type = complex_type(x.type());
  Array result = allocate(x.device(), kind == Fft::to_real ? real_type(type) : type,
                          kind == Fft::from_real ? with_extent(whole, 0, whole[0] / 2 + 1) : whole);
  const Shape lengths(extents.data(), extents.data() + extents.size());
  const Fft work = {kind,
                    type,
                    lengths,
                    element_count(whole) / element_count(lengths),
                    in.address(x.type()),
                    layout_of(result).address(result.type())};
  return x.device().perform(work) ? std::optional(result) : std::nullopt;
}

Array portable(Array x, int first_axis, int end_axis, Direction direction) {
  for (int axis = first_axis; axis < end_axis; ++axis) x = portable_fft(x, axis, direction);
  return x;
}

// Along axis 0, the zero and Nyquist bins are their own mirror images, so only their Hermitian part
// belongs to a real signal. Libraries assume that they have no other, and differ if they do. The
// result has memory of its own.
Array hermitian_copy(const Array& half, int rank, Index length) {
  if (rank == 1) {
    const Array at = coordinate(half.device(), index_type(length + 1), half.shape(), 0);
    const auto formula = [](Number z, Number bin, Number n) -> Number {
      return {z.real, select(equal(bin.real, 0) | equal(bin.real + bin.real, n.real), 0, z.imag)};
    };
    return copy(elementwise("hermitian", half.type(), formula, half, at, integer_like(at, length)));
  }
  std::vector<Slice> region;
  for (const Index extent : half.shape()) region.push_back({0, extent});
  region[0] = length % 2 == 0 ? Slice{0, 2, length / 2} : Slice{0, 1};
  const Array planes = slice(half, region);
  Array images = planes;
  for (int axis = 1; axis < rank; ++axis)
    images = shift(flip(images, axis), with_extent(Indices::filled(half.rank(), 0), axis, 1));
  const auto mean = [](Number z, Number image) -> Number {
    return {z.real * 0.5 + image.real * 0.5, z.imag * 0.5 - image.imag * 0.5};
  };
  Array result = copy(half);
  overwrite(result, region, elementwise("hermitian", half.type(), mean, planes, images));
  return result;
}

Array transform(const Array& z, int rank, Direction direction) {
  const auto result =
      by_library(direction == Direction::forward ? Fft::forward : Fft::inverse, z, rank, z.shape());
  return result ? *result : portable(z, 0, rank, direction);
}

Array transform_from_real(const Array& x, int rank) {
  if (const auto result = by_library(Fft::from_real, x, rank, x.shape())) return *result;
  const Array whole = portable_fft(cast(x, complex_type(x.type())), 0, Direction::forward);
  return portable(copy(slice(whole, 0, {0, x.size(0) / 2 + 1})), 1, rank, Direction::forward);
}

Array transform_to_real(const Array& half, int rank, Index length) {
  const Shape shape = with_extent(half.shape(), 0, length);
  const Array spectrum = hermitian_copy(half, rank, length);
  if (const auto result = by_library(Fft::to_real, spectrum, rank, shape)) return *result;
  const Array lines = portable(spectrum, 1, rank, Direction::inverse);
  const Array at = coordinate(half.device(), index_type(length), shape, 0);
  const Array mirrored = scalar_like(at, static_cast<double>(length)) - at;
  const Array known = gather(lines, 0, minimum(at, mirrored));
  return copy(real_part(
      portable_fft(select(less(mirrored, at), conjugate(known), known), 0, Direction::inverse)));
}

}  // namespace

Array fft(const Array& x, int rank, Direction direction) {
  if (is_traced(x)) return traced::fft(x, rank, direction);
  if (is_batched(x))
    return on_stack(x, [=](const Array& own) { return fft(own, rank, direction); });
  const DType type = complex_type(x.type());
  const auto routine = [=](const Array& z) { return transform(z, rank, direction); };
  return call({type, x.shape(), "fft"}, routine, cast(x, type));
}

Array fft_of_real(const Array& x, int rank) {
  if (is_traced(x)) return traced::fft_of_real(x, rank);
  if (is_batched(x)) return on_stack(x, [=](const Array& own) { return fft_of_real(own, rank); });
  const auto routine = [=](const Array& own) { return transform_from_real(own, rank); };
  return call({complex_type(x.type()), with_extent(x.shape(), 0, x.size(0) / 2 + 1), "fft"},
              routine, x);
}

Array real_inverse_fft(const Array& half, int rank, Index length) {
  if (is_traced(half)) return traced::real_inverse_fft(half, rank, length);
  if (is_batched(half))
    return on_stack(half, [=](const Array& own) { return real_inverse_fft(own, rank, length); });
  const auto routine = [=](const Array& own) { return transform_to_real(own, rank, length); };
  return call({real_type(half.type()), with_extent(half.shape(), 0, length), "fft"}, routine, half);
}

Index fast_length(Index least) {
  auto best = static_cast<Index>(std::bit_ceil<uint64_t>(std::max<Index>(least, 2)));
  for (const Index odd : {3, 5, 9, 15, 25, 27, 45, 75, 81, 135}) {
    best = std::min(best, odd * static_cast<Index>(std::bit_ceil<uint64_t>(
                                    std::max<Index>(ceil_div(least, odd), 2))));
  }
  return best;
}

}  // namespace kiln::ops
