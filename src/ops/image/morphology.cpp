#include "ops/image/morphology.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/image/pixels.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

constexpr Index tile_length = 1024;

// The elements of a kernel's input as candidates for one extreme.
class Candidates {
 public:
  Candidates(ir::Builder& builder, Elements in, Index op)
      : in_(in), op_(static_cast<Op>(op)), type_(widened(in.type())) {
    const Scalar worst = op_ == Op::min ? Scalar::highest(in.type()) : Scalar::lowest(in.type());
    worst_ = cast(builder.constant_bits(worst.real, in.type()), type_);
  }

  Value worst() const { return worst_; }
  Value load(Value place, Value is_inside) const {
    return select(is_inside, cast(in_.load(place, is_inside).real, type_), worst_);
  }
  Value better(Value a, Value b) const { return apply(op_, a, b); }

 private:
  Elements in_;
  Op op_;
  DType type_;
  Value worst_;
};

// Along memory. Each level joins four overlapping spans of a tile into one up to four times as
// long.
void write_along(ir::Builder& builder, Elements in, Elements out, Value rows, Value before,
                 Value window, Index op, Index levels, Index length) {
  const Candidates candidates(builder, in, op);
  const DType type = rows.type();
  const Value made = length + 1 - window;
  const Value pieces = (rows + made - 1) / made;
  const Value group = cast(builder.group(), type);
  const Value first = group % pieces * made;
  const Value line = group / pieces * rows;
  const auto for_each_place = [&](const auto& visit) {
    builder.repeat(builder.integer(length / builder.threads(), type), [&](Value iteration) {
      visit(iteration * builder.threads() + cast(builder.thread(), type));
    });
  };
  std::array<ir::MemoryId, 2> tiles{};
  for (ir::MemoryId& tile : tiles)
    tile = builder.shared(widened(in.type()), static_cast<int>(length));
  for_each_place([&](Value at) {
    const Value row = first - before + at;
    builder.store(tiles[0], at, candidates.load(line + row, is_within(row, rows)));
  });
  for (Index level = 0, span = 1; level < levels; ++level, span *= 4) {
    builder.barrier();
    const bool is_last = level + 1 == levels;
    const Value reach = is_last ? window - span : like(window, 3 * span);
    const Value count = is_last ? min(made, rows - first) : like(window, length + 1 - 4 * span);
    for_each_place([&](Value at) {
      builder.when(at < count, [&] {
        Value best = builder.load(tiles[level % 2], at);
        for (const Index step : {span, 2 * span, 3 * span})
          best = candidates.better(best, builder.load(tiles[level % 2], at + min(reach, step)));
        is_last ? out.store(line + first + at, best)
                : builder.store(tiles[1 - level % 2], at, best);
      });
    });
  }
}

// Across memory, by van Herk's method: the windows of a block of columns all contain one column,
// so each is a running extreme back from that joined to one forward from it.
void write_across(ir::Builder& builder, Value rows, Value blocks, Elements in, Elements out,
                  Value columns, Value before, Value window, Index op) {
  const Candidates candidates(builder, in, op);
  for_each_pixel(builder, {rows, blocks}, [&](const Pixel& block) {
    const Value first = block.column * window;
    const Value start = block.line / blocks * columns * rows + block.row;
    const auto source = [&](Value column) {
      return candidates.load(start + column * rows, is_within(column, columns));
    };
    const ir::Variable best = builder.variable(candidates.worst());
    builder.repeat(window, [&](Value iteration) {
      const Value column = first + window - 1 - iteration;
      const Value back = candidates.better(best.get(), source(column - before));
      best.set(back);
      out.store(start + column * rows, back, column < columns);
    });
    best.set(candidates.worst());
    for_range(first + 1, min(first + window, columns), [&](Value column) {
      const Value forward = candidates.better(best.get(), source(column + window - 1 - before));
      best.set(forward);
      const Value place = start + column * rows;
      out.store(place, candidates.better(cast(out.load(place).real, forward.type()), forward));
    });
  });
}

void write_masked(ir::Builder& builder, Value rows, Value columns, Elements in, Elements out,
                  Elements offsets, Value count, Value depth, Index op) {
  const Candidates candidates(builder, in, op);
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const Value layer = pixel.line / columns % depth;
    const ir::Variable best = builder.variable(candidates.worst());
    for_range(like(count, 0), count, [&](Value entry) {
      const auto offset = [&](int axis) {
        return cast(offsets.load(3 * entry + axis).real, rows.type());
      };
      const Value is_inside = is_within(pixel.column + offset(1), columns) &
                              is_within(layer + offset(2), depth) &
                              is_within(pixel.row + offset(0), rows);
      const Value place = (offset(2) * columns + offset(1)) * rows + offset(0) + pixel.place();
      best.set(candidates.better(best.get(), candidates.load(place, is_inside)));
    });
    out.store(pixel.place(), best.get());
  });
}

Fixed op_of(Extreme which) {
  return {static_cast<Index>(which == Extreme::least ? Op::min : Op::max)};
}

Array extreme_in_line(Extreme which, const Array& x, int axis, Index extent) {
  Device& device = x.device();
  const Index before = std::min(extent / 2, x.size(axis) - 1);
  const Index window = before + 1 + std::min((extent - 1) / 2, x.size(axis) - 1);
  if (window == 1) return x;
  if (axis == 0 && window > tile_length / 2)
    return transpose(extreme_in_line(which, transpose(x), 1, extent));
  Array result = allocate(device, x.type(), x.shape());
  const Index stride = dense_strides(x.shape())[axis];
  const Index lines = x.elements() / x.size(axis);
  if (axis > 0) {
    launch_pixels<write_across>("extreme_across", device,
                                {stride, ceil_div(x.size(axis), window), lines / stride}, x,
                                Out{result}, x.size(axis), before, window, op_of(which));
    return result;
  }
  Index levels = 1;
  while (Index{1} << 2 * levels < window) ++levels;
  const Index length = x.size(0) + window <= 128 ? 128 : tile_length;
  with_threads(device, [&](int most) {
    launch<write_along>("extreme_along", device,
                        {ceil_div(x.size(0), length + 1 - window) * lines,
                         static_cast<int>(std::min<Index>(most, length))},
                        x, Out{result}, x.size(0), before, window, op_of(which), Fixed{levels},
                        Fixed{length});
  });
  return result;
}

}  // namespace

Array extreme_in_box(Extreme which, const Array& x, const std::array<Index, 3>& extents) {
  Array result = x;
  for (const int axis : {0, 1, 2}) result = extreme_in_line(which, result, axis, extents[axis]);
  return result;
}

Array extreme_under_mask(Extreme which, const Array& x, const Array& mask) {
  std::vector<uint8_t> is_set(mask.elements());
  download(less(scalar_like(mask, 0), mask), is_set.data());
  if (std::ranges::count(is_set, 0) == 0)
    return extreme_in_box(which, x, {mask.size(0), mask.size(1), mask.size(2)});
  const Strides strides = dense_strides(mask.shape());
  std::vector<int32_t> offsets;
  for (Index at = 0; at < mask.elements(); ++at) {
    for (int axis = 0; axis < 3 && is_set[at] != 0; ++axis)
      offsets.push_back(
          static_cast<int32_t>(at / strides[axis] % mask.size(axis) - mask.size(axis) / 2));
  }
  const Index count = std::ssize(offsets) / 3;
  offsets.resize(std::max<size_t>(offsets.size(), 1));
  Array result = allocate(x.device(), x.type(), x.shape());
  launch_pixels<write_masked>("extreme_under_mask", x.device(), x.shape(), x, Out{result},
                              upload(x.device(), DType::s32, {std::ssize(offsets)}, offsets.data()),
                              count, x.size(2), op_of(which));
  return result;
}

}  // namespace kiln::ops
