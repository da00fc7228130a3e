#include "ops/network/patches.h"

#include <numeric>

#include "compiler/codegen/affine_index.h"
#include "exec/evaluate.h"
#include "exec/launch.h"
#include "ops/data/arrange.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using ir::Value;

// A box of the output, with all its channels.
using Piece = std::array<Slice, 4>;

constexpr Index channels_per_thread = 8;
constexpr MatrixForm plain = MatrixForm::plain;
constexpr MatrixForm transposed = MatrixForm::transposed;

Index row_count(const Piece& piece) { return piece[0].count * piece[1].count * piece[3].count; }

Array as_matrix(const Array& x, Index rows) {
  return reshape(x, {rows, x.elements() / rows, 1, 1});
}

// A CPU gains from rows that stay in its cache, and a GPU from few launches.
Index scratch_bytes(const Target& target) {
  if (target.is_host) return 8 << 20;
  return std::min<Index>(256 << 20, static_cast<Index>(target.memory / 32));
}

std::vector<Piece> pieces_of(const Shape& output, const Shape& filter, const Array& model) {
  const Index width = std::max(element_count(filter) / filter[3], filter[3]);
  Index room = scratch_bytes(model.device().target()) / size_of(widened(model.type())) / width;
  std::vector<Piece> pieces(1);
  pieces[0][2] = {0, output[2]};
  for (const int axis : {0, 1, 3}) {
    const Index extent = output[axis];
    const Index length = ceil_div(extent, ceil_div(extent, std::max<Index>(room, 1)));
    room /= extent;
    std::vector<Piece> parts;
    for (Index first = 0; first < extent; first += length) {
      for (Piece piece : pieces) {
        piece[axis] = {first, std::min(length, extent - first)};
        parts.push_back(piece);
      }
    }
    pieces = std::move(parts);
  }
  return pieces;
}

// A row for each of the piece's places, with all the channels of `x`.
Array rows_of(const Array& x, DType type, Piece piece) {
  piece[2] = {0, x.size(2)};
  return as_matrix(swap_axes(cast(slice(x, piece), type), 2, 3), row_count(piece));
}

// A thread copies one window, for a few channels. A view could say the same, but a CPU would then
// work on only one column of the output at a time. `reach` only widens the type of positions.
void write_patches(ir::Builder& builder, Elements out, Elements signal, Value rows, Value channels,
                   Value /*reach*/, Value extent0, Value count0, Value start0, Value stride0,
                   Value taps0, Value dilation0, Value extent1, Value count1, Value start1,
                   Value stride1, Value taps1, Value dilation1) {
  const Value group = cast(builder.group(), out.index_type());
  const Value blocks = (rows + (builder.threads() - 1)) / builder.threads();
  const Value row = group % blocks * builder.threads() + cast(builder.thread(), out.index_type());
  const Value exists = row < rows;
  const Value line = row / count0;
  const Value image = line / count1;
  const Value corner0 = start0 + (row - line * count0) * stride0;
  const Value corner1 = start1 + (line - image * count1) * stride1;
  const Value first_channel = group / blocks * channels_per_thread;
  const Value plane = extent0 * extent1;
  builder.repeat(taps1, [&](Value tap1) {
    const Value at1 = corner1 + tap1 * dilation1;
    builder.repeat(taps0, [&](Value tap0) {
      const Value at0 = corner0 + tap0 * dilation0;
      const Value is_inside = exists & (at0 >= 0) & (at0 < extent0) & (at1 >= 0) & (at1 < extent1);
      const Value place = select(is_inside, image * channels * plane + at1 * extent0 + at0, 0);
      builder.repeat(min(channels - first_channel, channels_per_thread), [&](Value step) {
        const Value channel = first_channel + step;
        const Value element = signal.load(place + channel * plane).real;
        out.store(((channel * taps1 + tap1) * taps0 + tap0) * rows + row,
                  select(is_inside, element, 0), exists);
      });
    });
  });
}

// A row for each of the piece's windows.
Array patches_of(const Array& signal, DType type, const Shape& filter, const Windows& windows,
                 const Piece& piece) {
  const std::array<Index, 2>& paddings = windows.paddings;
  if (filter[0] * filter[1] == 1 && windows.strides == std::array<Index, 2>{1, 1} &&
      paddings == std::array<Index, 2>{0, 0}) {
    return rows_of(signal, type, piece);
  }
  const Index rows = row_count(piece);
  const Index reach = std::max(signal.size(0) + 2 * paddings[0], signal.size(1) + 2 * paddings[1]);
  const auto start = [&](int axis) {
    return piece[axis].first * windows.strides[axis] - paddings[axis];
  };
  Device& device = signal.device();
  Array patches = allocate(device, type, {rows, element_count(filter) / filter[3], 1, 1});
  with_threads(device, [&](int threads) {
    const Grid grid = {ceil_div(rows, threads) * ceil_div(filter[2], channels_per_thread), threads};
    launch<write_patches>("patches", device, grid, Out{patches}, slice(signal, 3, piece[3]), rows,
                          filter[2], reach, signal.size(0), piece[0].count, start(0),
                          windows.strides[0], filter[0], windows.dilations[0], signal.size(1),
                          piece[1].count, start(1), windows.strides[1], filter[1],
                          windows.dilations[1]);
  });
  return patches;
}

// Along one axis, taps that lie a whole number of strides apart meet the same elements of the
// signal, and no other taps meet those.
struct Phase {
  Slice elements;
  Index tap_count;
  AxisMap window, tap;  // From the element and, four axes on, the tap's place in the phase.
};

std::vector<Phase> phases_of(int axis, Index extent, Index taps, const Windows& windows,
                             const Slice& outputs) {
  const Index stride = windows.strides[axis];
  const Index dilation = windows.dilations[axis];
  const Index period = stride / std::gcd(stride, dilation);
  const Index lag = dilation / std::gcd(stride, dilation);
  std::vector<Phase> phases;
  for (Index tap = 0; tap < std::min(period, taps); ++tap) {
    const Index count = ceil_div(taps - tap, period);
    const Index origin = outputs.first * stride + tap * dilation - windows.paddings[axis];
    const Index first = std::max<Index>(-floor_div(origin, stride), 0);
    const Index end =
        std::min(outputs.count + (count - 1) * lag, floor_div(extent - 1 - origin, stride) + 1);
    if (first >= end) continue;
    phases.push_back({{origin + first * stride, end - first, end - first > 1 ? stride : 1},
                      count,
                      {first, {{{axis, 1}, {4 + axis, -lag}}}, Border::zero},
                      AxisMap::from(4 + axis, tap, period)});
  }
  return phases;
}

// The reverse of `patches_of`: each element of the signal gains all those that stand for it.
void add_patches(Array& signal, const Array& rows, const Shape& filter, const Windows& windows,
                 const Piece& piece, bool has_whole_images) {
  const Array patches = reshape(
      rows, {piece[0].count, piece[1].count, piece[3].count, filter[0], filter[1], filter[2]});
  const auto phases = [&](int axis) {
    return phases_of(axis, signal.size(axis), filter[axis], windows, piece[axis]);
  };
  for (const Phase& across : phases(1)) {
    for (const Phase& down : phases(0)) {
      const Piece region = {down.elements, across.elements, {0, filter[2]}, piece[3]};
      const Shape shape = {region[0].count, region[1].count, region[2].count, region[3].count};
      const Array terms = view(
          patches, {shape[0], shape[1], shape[2], shape[3], down.tap_count, across.tap_count},
          {down.window, across.window, AxisMap::from(3), down.tap, across.tap, AxisMap::from(2)});
      Array totals = reshape(sum(terms, axis_bit(4) | axis_bit(5)), shape);
      if (!has_whole_images) {
        totals = totals + slice(signal, region);
        evaluate(totals);
      }
      overwrite(signal, region, totals);
    }
  }
}

// The first's transpose times the second. A long, thin product has too few tiles to fill a GPU, so
// there it is cut into a batch.
Array inner_products(const Array& first, const Array& second) {
  const Index rows = first.size(0);
  const Index length = std::max<Index>(1024, second.size(1));
  const Index batches = rows / length;
  if (first.device().target().kind != TargetKind::gpu || batches < 2)
    return matmul(first, transposed, second, plain);
  const auto products = [&](Index start, Index depth, Index count) {
    const auto part = [&](const Array& x) {
      Layout layout = layout_of(x);
      layout.offset += start;
      layout.strides[2] = depth;
      return array_over(x.device(), x.type(), {depth, x.size(1), count, 1}, layout);
    };
    return sum(matmul(part(first), transposed, part(second), plain), axis_bit(2));
  };
  const Array most = products(0, length, batches);
  return rows % length == 0 ? most : most + products(batches * length, rows % length, 1);
}

}  // namespace

Array correlate_by_patches(const Array& signal, const Array& filter, const Shape& output,
                           const Windows& windows) {
  const Array weights = as_matrix(filter, filter.elements() / output[2]);
  Array result = allocate(signal.device(), signal.type(), output);
  for (const Piece& piece : pieces_of(output, filter.shape(), signal)) {
    const Array rows = matmul(patches_of(signal, signal.type(), filter.shape(), windows, piece),
                              plain, weights, plain);
    const Shape shape = {piece[0].count, piece[1].count, piece[3].count, output[2]};
    overwrite(result, piece, swap_axes(reshape(rows, shape), 2, 3));
  }
  return result;
}

Array signal_gradient_by_patches(const Array& incoming, const Shape& signal, const Array& filter,
                                 const Windows& windows) {
  const DType wide = widened(incoming.type());
  const Array weights = as_matrix(cast(filter, wide), filter.elements() / incoming.size(2));
  Array result = constant(incoming.device(), {wide}, signal);
  for (const Piece& piece : pieces_of(incoming.shape(), filter.shape(), incoming)) {
    const Array rows = matmul(rows_of(incoming, wide, piece), plain, weights, transposed);
    evaluate(rows);
    add_patches(result, rows, filter.shape(), windows, piece,
                piece[0].count == incoming.size(0) && piece[1].count == incoming.size(1));
  }
  return cast(result, incoming.type());
}

Array filter_gradient_by_patches(const Array& incoming, const Array& signal, const Shape& filter,
                                 const Windows& windows) {
  const DType wide = widened(incoming.type());
  Array total = constant(incoming.device(), {wide}, filter);
  for (const Piece& piece : pieces_of(incoming.shape(), filter, incoming)) {
    const Array patches = patches_of(signal, wide, filter, windows, piece);
    total = total + reshape(inner_products(patches, rows_of(incoming, wide, piece)), filter);
    evaluate(total);
  }
  return cast(total, incoming.type());
}

}  // namespace kiln::ops
