// Parts are found by a union-find forest that all threads build at once, in a fixed number of
// passes. A pixel's parent always comes before it, so a root is its part's first pixel whatever the
// timing. A thread may read a parent that is out of date: that is still an ancestor.
#include "ops/image/regions.h"

#include "base/error.h"
#include "exec/evaluate.h"
#include "exec/update.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/image/host_regions.h"
#include "ops/image/morphology.h"
#include "ops/image/pixels.h"
#include "ops/maths/maths.h"
#include "ops/reduce/scan.h"
#include "ops/reduce/statistics.h"

namespace kiln::ops {
namespace {

using ir::Value;

// It also halves the path that it climbs.
Value root_of(const Elements& parents, Value pixel) {
  ir::Builder& builder = *pixel.builder;
  const Value first = parents.load(pixel).real;
  const ir::Variable node = builder.variable(first);
  const ir::Variable parent = builder.variable(parents.load(first).real);
  builder.repeat_while([&] { return not_equal(parent.get(), node.get()); },
                       [&] {
                         const Value above = parents.load(parent.get()).real;
                         parents.store(node.get(), above, not_equal(above, parent.get()));
                         node.set(above);
                         parent.set(parents.load(above).real);
                       });
  return node.get();
}

void unite(const Elements& parents, Value first, Value second) {
  ir::Builder& builder = *first.builder;
  const ir::Variable a = builder.variable(root_of(parents, first));
  const ir::Variable b = builder.variable(root_of(parents, second));
  builder.repeat_while([&] { return not_equal(a.get(), b.get()); },
                       [&] {
                         const Value earlier = min(a.get(), b.get());
                         const Value later = max(a.get(), b.get());
                         // If it was a root no longer, its old parent is joined in its place.
                         const Value old = parents.update_atomically(ir::Op::min, later, earlier);
                         a.set(earlier);
                         b.set(select(equal(old, later), earlier, old));
                       });
}

Value is_marked(Elements mask, Value place, Value guard = {}) {
  return cast(mask.load(place, guard).real, DType::b8);
}

// Each pixel starts as a child of the top of its run within the group. The background has -1.
void write_runs(ir::Builder& builder, Value rows, Value columns, Elements mask, Elements parents) {
  const Pixel pixel = Pixel::of_thread(builder, {rows, columns});
  const Value is_set = is_marked(mask, pixel.place(), pixel.exists());
  const Value thread = builder.thread();
  const Value top = builder.scan(ir::Op::max, select(is_set, 0, thread + 1));
  parents.store(pixel.place(), select(is_set, cast(pixel.place(), DType::s32) - thread + top, -1),
                pixel.exists());
}

// Two runs are joined only where they first touch.
void write_unions(ir::Builder& builder, Value rows, Value columns, Elements mask, Elements parents,
                  Index has_diagonals) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const Value own = pixel.place();
    const Value has_left = pixel.column > 0;
    const Value is_set = is_marked(mask, own);
    const Value above = is_marked(mask, own - 1, pixel.row > 0);
    const Value left = is_marked(mask, own - rows, has_left);
    const Value above_left = is_marked(mask, own - rows - 1, has_left & (pixel.row > 0));
    const auto join_if = [&](Value condition, Value other) {
      builder.when(is_set & condition, [&] { unite(parents, own, other); });
    };
    join_if(above & equal(builder.thread(), 0), own - 1);
    if (has_diagonals == 0) return join_if(left & !(above & above_left), own - rows);
    join_if((!above) & (left | above_left), own - rows - select(left, 0, like(own, 1)));
    join_if((!left) & is_marked(mask, own - rows + 1, has_left & (pixel.row < rows - 1)),
            own - rows + 1);
  });
}

void write_any_unions(ir::Builder& builder, Value rows, Value columns, Elements mask,
                      Elements parents, Elements distances, Value count) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const Value own = pixel.place();
    builder.repeat(count, [&](Value entry) {
      const Value other = own - cast(distances.load(entry).real, own.type());
      builder.when(is_marked(mask, other, is_marked(mask, own)),
                   [&] { unite(parents, own, other); });
    });
  });
}

// Few pixels widen their bounds, so looking first saves most of the atomic operations.
void write_bounds(ir::Builder& builder, Value rows, Value columns, Elements labels, Elements bounds,
                  Value count, Value stride, Value extent) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const Value label = cast(labels.load(pixel.place()).real, DType::s64);
    builder.when((label > 0) & (label < cast(count, DType::s64)), [&] {
      const Value least = cast(label, count.type());
      const Value at = cast(pixel.place() / stride % extent, DType::s32);
      bounds.update_atomically(ir::Op::min, least, at, at < bounds.load(least).real);
      bounds.update_atomically(ir::Op::max, least + count, at,
                               at > bounds.load(least + count).real);
    });
  });
}

void write_marks(ir::Builder& builder, Value rows, Value columns, Elements seeds, Elements parents,
                 Elements marks) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    builder.when(is_marked(seeds, pixel.place()), [&] {
      marks.store(root_of(parents, pixel.place()), builder.integer(1, DType::b8));
    });
  });
}

// Each pixel of the mask takes its root's value.
void write_from_roots(ir::Builder& builder, Value rows, Value columns, Elements mask,
                      Elements parents, Elements values, Elements out) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const Cell value(builder, out.type());
    builder.when(is_marked(mask, pixel.place()),
                 [&] { value.set(values.load(root_of(parents, pixel.place()))); });
    out.store(pixel.place(), value.get());
  });
}

void check_countable(const Array& mask) {
  if (mask.elements() > INT32_MAX)
    fail(Error::size, "the image {} has more than 2^31 - 1 pixels", mask);
}

bool suits_host(const Array& mask) {
  return mask.device().target().kind == TargetKind::cpu && !mask.is_empty();
}

Array forest_of(const Array& mask, Neighbours neighbours) {
  Array parents = allocate(mask.device(), DType::s32, mask.shape());
  // A run ends with its group, so both kernels need the same groups.
  with_threads(mask.device(), [&](int threads) {
    const Grid grid = pixel_grid(mask.shape(), threads);
    launch<write_runs>("runs", mask.device(), grid, mask.size(0), mask.size(1), mask, Out{parents});
    launch<write_unions>("unions", mask.device(), grid, mask.size(0), mask.size(1), mask,
                         Out{parents}, Fixed{neighbours == Neighbours::eight ? 1 : 0});
  });
  return parents;
}

Array from_roots(const Array& mask, const Array& parents, const Array& values) {
  Array result = allocate(mask.device(), values.type(), mask.shape());
  launch_pixels<write_from_roots>("from_roots", mask.device(), mask.shape(), mask, Out{parents},
                                  values, Out{result});
  return result;
}

Array numbered_parts(const Array& mask, const Array& parents) {
  const Array is_root =
      equal(laid_along(parents, 0, 1), iota(mask.device(), DType::s32, {mask.elements()}));
  return from_roots(mask, parents, cumulative(Combine::sum, cast(is_root, DType::s32), 0));
}

}  // namespace

Array label_regions(const Array& mask, Neighbours neighbours) {
  check_countable(mask);
  if (suits_host(mask)) return label_on_host(mask, neighbours);
  return numbered_parts(mask, forest_of(mask, neighbours));
}

Array label_regions(const Array& mask, const Array& distances) {
  check_countable(mask);
  const Array places = iota(mask.device(), DType::s32, mask.shape());
  const Array parents = select(mask, places, scalar_like(places, -1));
  if (!distances.is_empty()) {
    launch_pixels<write_any_unions>("any_unions", mask.device(), mask.shape(), mask, Out{parents},
                                    distances, distances.elements());
  }
  return numbered_parts(mask, parents);
}

Array label_bounds(const Array& labels, Index count, int axis) {
  const Array row = coordinate(labels.device(), DType::s32, {count, 2}, 1);
  Array bounds =
      copy(broadcast(select(row, scalar_like(row, -1), scalar_like(row, INT32_MAX)), {count, 2}));
  launch_pixels<write_bounds>("label_bounds", labels.device(), {labels.elements(), 1}, labels,
                              Out{bounds}, count, dense_strides(labels.shape())[axis],
                              labels.size(axis));
  return bounds;
}

Array connected_to(const Array& seeds, const Array& mask, Neighbours neighbours) {
  check_countable(mask);
  if (suits_host(mask)) return connect_on_host(seeds, mask, neighbours);
  const Array inner_seeds = logical_and(seeds, mask);
  evaluate(std::array{mask, inner_seeds}, "a kernel of its own reads it");
  const Array parents = forest_of(mask, neighbours);
  const Array marks = constant(mask.device(), {DType::b8}, mask.shape());
  launch_pixels<write_marks>("marks", mask.device(), mask.shape(), inner_seeds, Out{parents},
                             Out{marks});
  return from_roots(mask, parents, marks);
}

Array grow_region(const Array& image, const Array& seed_rows, const Array& seed_columns,
                  const Growth& growth) {
  const Array values = cast(image, moment_type(image.type()));
  const DType type = index_type(image.elements());
  const Array columns = cast(seed_columns, type);
  const Array places = cast(seed_rows, type) + columns * integer_like(columns, image.size(0));
  Array seeds = constant(image.device(), {DType::b8}, image.shape());
  scatter(seeds, places, broadcast(scalar_like(seeds, 1), places.shape()));
  const Array seed_values = take(laid_along(values, 0, 1), 0, places);
  const Array least = extreme(Extreme::least, seed_values, every_axis);
  const Array greatest = extreme(Extreme::greatest, seed_values, every_axis);

  const Index side = 2 * growth.radius + 1;
  Array region = extreme_in_box(Extreme::greatest, seeds, {side, side, 1});
  for (int round = 0; round <= growth.rounds; ++round) {
    const Array weights = cast(region, values.type());
    const Array inside = select(region, values, scalar_like(values, 0));
    const Array centre = mean(inside, every_axis, weights);
    const Array spread = replace_nan(variance(inside, every_axis, 1, weights), 0);
    if (round > 0 && first_element(spread).value().real() == 0) break;
    const Array reach = apply(ir::Op::sqrt, spread) * scalar_like(spread, growth.multiplier);
    const Array is_alike = logical_and(less_equal(minimum(centre - reach, least), values),
                                       less_equal(values, maximum(centre + reach, greatest)));
    region = connected_to(seeds, is_alike, Neighbours::eight);
  }
  return region;
}

}  // namespace kiln::ops
