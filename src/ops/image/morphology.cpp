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
  // `best` is not NaN, which spares a test.
  Value better(Value best, Value other) const {
    return select(op_ == Op::min ? other < best : best < other, other, best);
  }

 private:
  Elements in_;
  Op op_;
  DType type_;
  Value worst_;
};

// By van Herk's method: the windows of a block of `window` columns all contain one column, so each
// is a running extreme back from that joined to one forward from it. `source`, `get` and `set` take
// a column, counted from the block's first. Only the first `count` are wanted.
void sweep_block(const Candidates& candidates, Value window, Value count,
                 const std::function<Value(Value)>& source, const std::function<Value(Value)>& get,
                 const std::function<void(Value, Value, Value guard)>& set) {
  ir::Builder& builder = *window.builder;
  const ir::Variable best = builder.variable(candidates.worst());
  builder.repeat(window, [&](Value iteration) {
    const Value column = window - 1 - iteration;
    const Value back = candidates.better(best.get(), source(column));
    best.set(back);
    set(column, back, column < count);
  });
  best.set(candidates.worst());
  for_range(like(count, 1), count, [&](Value column) {
    const Value forward = candidates.better(best.get(), source(column + window - 1));
    best.set(forward);
    set(column, candidates.better(get(column), forward), {});
  });
}

// A group takes `made` rows of a block of columns. It sweeps across them into its own memory, and
// then goes down each. There, each level joins four overlapping spans into one up to four times as
// long.
void write_box(ir::Builder& builder, Elements in, Elements out, Value rows, Value columns,
               Value made, Value above, Value height, Value left, Value width, Index op,
               Index levels, Index length, Index capacity) {
  const Candidates candidates(builder, in, op);
  const DType type = rows.type();
  const Value pieces = (rows + made - 1) / made;
  const Value blocks = (columns + width - 1) / width;
  const Value group = cast(builder.group(), type);
  const Value first_row = group % pieces * made;
  const Value first_column = group / pieces % blocks * width;
  const Value start = (group / pieces / blocks * columns + first_column) * rows + first_row;
  const Value results = min(made, rows - first_row);
  const Value count = min(width, columns - first_column);
  const auto for_each_place = [&](Value end, const std::function<void(Value)>& visit) {
    const auto take = [&](Value first) {
      const Value at = first + cast(builder.thread(), type);
      builder.when(at < end, [&] { visit(at); });
    };
    if (length == builder.threads()) return take(like(end, 0));
    builder.repeat(like(end, length / builder.threads()),
                   [&](Value iteration) { take(iteration * builder.threads()); });
  };
  const std::array tiles = {builder.shared(widened(in.type()), static_cast<int>(capacity * length)),
                            builder.shared(widened(in.type()), static_cast<int>(length))};
  for_each_place(results + height - 1, [&](Value at) {
    const auto source = [&](Value column) {
      return candidates.load(start + (column - left) * rows - above + at,
                             is_within(first_column + column - left, columns) &
                                 is_within(first_row - above + at, rows));
    };
    if (capacity == 1)
      return builder.store(tiles[0], at,
                           candidates.better(candidates.worst(), source(like(at, 0))));
    sweep_block(
        candidates, width, count, source,
        [&](Value column) { return builder.load(tiles[0], column * length + at); },
        [&](Value column, Value best, Value /*guard*/) {
          builder.store(tiles[0], column * length + at, best);
        });
  });
  builder.repeat(count, [&](Value column) {
    const std::array starts = {column * length, like(column, 0)};
    for (Index level = 0, span = 1; level < levels; ++level, span *= 4) {
      builder.barrier();
      const bool is_last = level + 1 == levels;
      const Value reach = is_last ? height - span : like(height, 3 * span);
      const Index from = level % 2;
      for_each_place(is_last ? results : results + height - 4 * span, [&](Value at) {
        Value best = builder.load(tiles[from], starts[from] + at);
        for (const Index step : {span, 2 * span, 3 * span}) {
          best = candidates.better(best,
                                   builder.load(tiles[from], starts[from] + min(reach, step) + at));
        }
        is_last ? out.store(start + column * rows + at, best)
                : builder.store(tiles[1 - from], starts[1 - from] + at, best);
      });
    }
  });
}

// For windows that a group's memory cannot hold, and along any axis but the first.
void write_across(ir::Builder& builder, Value rows, Value blocks, Elements in, Elements out,
                  Value columns, Value before, Value window, Index op) {
  const Candidates candidates(builder, in, op);
  for_each_pixel(builder, {rows, blocks}, [&](const Pixel& block) {
    const Value first = block.column * window;
    const Value start = (block.line / blocks * columns + first) * rows + block.row;
    sweep_block(
        candidates, window, min(window, columns - first),
        [&](Value column) {
          return candidates.load(start + (column - before) * rows,
                                 is_within(first + column - before, columns));
        },
        [&](Value column) {
          return cast(out.load(start + column * rows).real, candidates.worst().type());
        },
        [&](Value column, Value best, Value guard) {
          out.store(start + column * rows, best, guard);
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

// A side of a box, without what can never meet the array.
struct Side {
  Side(Index extent, Index limit)
      : before(std::min(extent / 2, limit - 1)),
        length(before + 1 + std::min((extent - 1) / 2, limit - 1)) {}

  Index before, length;
};

Array extreme_across(Extreme which, const Array& x, int axis, const Side& side) {
  if (side.length == 1) return x;
  Array result = allocate(x.device(), x.type(), x.shape());
  const Index stride = dense_strides(x.shape())[axis];
  const Shape blocks = {stride, ceil_div(x.size(axis), side.length),
                        x.elements() / x.size(axis) / stride};
  launch_pixels<write_across>("extreme_across", x.device(), blocks, x, Out{result}, x.size(axis),
                              side.before, side.length, op_of(which));
  return result;
}

Array extreme_in_plane(Extreme which, const Array& x, const Side& down, const Side& across) {
  if (down.length == 1) return extreme_across(which, x, 1, across);
  if (down.length > tile_length / 2) {
    return extreme_across(which, transpose(extreme_across(which, transpose(x), 1, down)), 1,
                          across);
  }
  Device& device = x.device();
  const Index length = x.size(0) + down.length <= 128 ? 128 : tile_length;
  // There are few capacities, since each is a kernel to compile.
  Index capacity = 1;
  while (capacity < across.length) capacity *= 4;
  const auto bytes = static_cast<size_t>((capacity + 1) * length * size_of(widened(x.type())));
  if (capacity > 1 && 2 * bytes > device.target().shared_bytes)
    return extreme_across(which, extreme_in_plane(which, x, down, {1, 1}), 1, across);
  Index levels = 1;
  while (Index{1} << 2 * levels < down.length) ++levels;
  const Index pieces = ceil_div(x.size(0), length + 1 - down.length);
  const Index made = ceil_div(x.size(0), pieces);
  const Index blocks = ceil_div(x.size(1), across.length) * (x.elements() / x.size(0) / x.size(1));
  Array result = allocate(device, x.type(), x.shape());
  with_threads(device, [&](int most) {
    launch<write_box>(
        "extreme_in_box", device,
        {ceil_div(x.size(0), made) * blocks, static_cast<int>(std::min<Index>(most, length))}, x,
        Out{result}, x.size(0), x.size(1), made, down.before, down.length, across.before,
        across.length, op_of(which), Fixed{levels}, Fixed{length}, Fixed{capacity});
  });
  return result;
}

}  // namespace

Array extreme_in_box(Extreme which, const Array& x, const std::array<Index, 3>& extents) {
  const auto side = [&](int axis) { return Side(extents[axis], x.size(axis)); };
  return extreme_across(which, extreme_in_plane(which, x, side(0), side(1)), 2, side(2));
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
