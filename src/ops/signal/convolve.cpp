#include "ops/signal/convolve.h"

#include "exec/evaluate.h"
#include "exec/tracing.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/signal/fft.h"

namespace kiln::ops {
namespace {

// In nanoseconds, measured in f32 on an H100 and on two CPU cores.
struct Costs {
  double per_product;  // In space.
  double
      per_transformed;  // For each element of the three transforms, with the passes between them.
  double fft_start;
};
constexpr Costs gpu_costs = {0.0006, 0.018, 60'000};
constexpr Costs cpu_costs = {0.3, 5.5, 25'000};

// Long enough that nothing wraps round.
Shape padded_shape(const Array& x, const Array& other, int rank) {
  Shape shape = x.shape();
  for (int axis = 0; axis < rank; ++axis) {
    const Index whole = x.size(axis) + other.size(axis) - 1;
    shape[axis] = whole == 1 ? 1 : fast_length(whole);
  }
  return shape;
}

bool prefers_fft(const Array& signal, const Array& filter, int rank) {
  const AxisSet spatial = axis_bit(rank) - 1;
  const auto count = [](const Shape& shape) { return static_cast<double>(element_count(shape)); };
  const double batches =
      count(broadcast_shape(collapsed(signal.shape(), spatial), collapsed(filter.shape(), spatial))
                .value());
  const double products = count(collapsed(signal.shape(), ~spatial)) *
                          count(collapsed(filter.shape(), ~spatial)) * batches;
  const Shape padded = padded_shape(signal, filter, rank);
  const double transformed = count(padded) + count(padded_shape(filter, signal, rank)) +
                             count(collapsed(padded, ~spatial)) * batches;
  const Costs& costs = signal.device().info().is_gpu ? gpu_costs : cpu_costs;
  return costs.fft_start + transformed * costs.per_transformed < products * costs.per_product;
}

// Zero times anything else is NaN.
bool is_all_finite(const Array& x) {
  const NoGradScope no_grad;
  return first_element(sum(all_examples(x * scalar_like(x, 0)), every_axis)).value() == 0.0;
}

// Both have the same extents on the first `rank` axes, and wrap round.
Array convolve_circularly(const Array& signal, const Array& filter, int rank) {
  const bool is_real = !is_complex(signal.type());
  const auto spectrum_of = [&](const Array& x) {
    return is_real ? fft_of_real(x, rank) : fft(x, rank, Direction::forward);
  };
  const Shape lengths = collapsed(signal.shape(), every_axis << rank);
  const Array scaled =
      filter * scalar_like(filter, 1 / static_cast<double>(element_count(lengths)));
  const Array spectrum = spectrum_of(signal) * spectrum_of(scaled);
  return is_real ? real_inverse_fft(spectrum, rank, lengths[0])
                 : fft(spectrum, rank, Direction::inverse);
}

// Overlap-save, along axis 0. The blocks' transforms fit in the cache, and share the filter's.
Array convolve_in_blocks(const Array& signal, const Array& filter, Index block) {
  const Index overlap = filter.size(0) - 1;
  const Index hop = block - overlap;
  const int outer = signal.rank();
  // The blocks' own axis comes second.
  const auto with_blocks = [&](const Array& x, Index count, const AxisMap& along) {
    Shape shape = Shape::filled(outer + 1, block);
    shape[1] = count;
    std::vector<AxisMap> axes = {along};
    for (int axis = 1; axis < outer; ++axis) {
      shape[axis + 1] = x.size(axis);
      axes.push_back(AxisMap::from(axis + 1));
    }
    return view(x, shape, std::move(axes));
  };
  const Index count = ceil_div(signal.size(0) + overlap, hop);
  const Array blocks = convolve_circularly(
      with_blocks(signal, count, {-overlap, {{{0, 1}, {1, hop}}}, Border::zero}),
      with_blocks(filter, 1, AxisMap::from(0, 0, 1, Border::zero)), 1);
  const Shape joined(blocks.shape().begin() + 1, blocks.shape().end());
  return reshape(slice(blocks, 0, {overlap, hop}), with_extent(joined, 0, hop * count));
}

}  // namespace

Array convolve_by_fft(const Array& signal, const Array& filter, int rank, bool expands) {
  const auto block =
      static_cast<Index>(std::bit_ceil<uint64_t>(std::max<Index>(6 * filter.size(0), 1024)));
  Array whole =
      rank == 1 && signal.size(0) >= 8 * block && signal.rank() < max_rank
          ? convolve_in_blocks(signal, filter, block)
          : convolve_circularly(resized(signal, padded_shape(signal, filter, rank)),
                                resized(filter, padded_shape(filter, signal, rank)), rank);
  for (int axis = 0; axis < rank; ++axis) {
    const Index taps = filter.size(axis);
    whole = slice(
        whole, axis,
        expands ? Slice{0, signal.size(axis) + taps - 1} : Slice{taps / 2, signal.size(axis)});
  }
  return copy(whole);
}

Array windows_of(const Array& x, const Shape& extents) {
  const int rank = x.rank();
  Shape shape = Shape::filled(2 * rank, 1);
  std::vector<AxisMap> axes = same_axes(rank);
  for (int axis = 0; axis < rank; ++axis) {
    shape[axis] = x.size(axis) - extents[axis] + 1;
    shape[rank + axis] = extents[axis];
    if (extents[axis] > 1) axes[axis].steps[1] = {rank + axis, 1};
  }
  return view(x, shape, std::move(axes));
}

Array convolve(const Array& signal, const Array& filter, int rank, bool expands) {
  // The filter's own axes come after all the others.
  const int outer = signal.rank();
  Shape windows_shape = Shape::filled(outer + rank, 1);
  Shape weights_shape = windows_shape;
  std::vector<AxisMap> windows = same_axes(outer);
  std::vector<AxisMap> weights = same_axes(outer);
  for (int axis = 0; axis < outer; ++axis) {
    windows_shape[axis] = signal.size(axis);
    const Index taps = filter.size(axis);
    if (axis >= rank) {
      weights_shape[axis] = taps;
      continue;
    }
    if (expands) windows_shape[axis] += taps - 1;
    windows_shape[outer + axis] = weights_shape[outer + axis] = taps;
    windows[axis] = {expands ? 0 : taps / 2, {{{axis, 1}, {outer + axis, -1}}}, Border::zero};
    weights[axis] = AxisMap::from(outer + axis);
  }
  const Array products = view(signal, windows_shape, std::move(windows)) *
                         view(filter, weights_shape, std::move(weights));
  const Array totals = sum(products, every_axis << outer);
  return reshape(totals, {totals.shape().begin(), totals.shape().begin() + outer});
}

// A transform spreads a NaN or an infinity to every element. Looking at its result, and not at the
// operands, also finds totals that have overflowed inside it.
Array convolve_by_cost(const Array& signal, const Array& filter, int rank, bool expands) {
  if (rank <= 3 && prefers_fft(signal, filter, rank)) {
    Array result = convolve_by_fft(signal, filter, rank, expands);
    if (is_all_finite(result)) return result;
  }
  return convolve(signal, filter, rank, expands);
}

}  // namespace kiln::ops
