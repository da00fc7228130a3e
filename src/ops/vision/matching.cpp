#include "ops/vision/matching.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/image/pixels.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/vision/bits.h"
#include "ops/vision/features.h"

namespace kiln::ops {
namespace {

using ir::Value;

constexpr int queries_per_thread = 8;
// The table of distances is made, and searched, this many entries at a time.
constexpr Index most_distances = Index{1} << 24;

Value distance_between(Value a, Value b, Distance distance) {
  if (distance == Distance::hamming) return bit_count(a ^ b);
  if (distance == Distance::squared) return (a - b) * (a - b);
  return is_floating(a.type()) ? apply(ir::Op::fabs, a - b) : max(a, b) - min(a, b);
}

// A thread has one candidate, which is a row here, and compares it with several queries.
void write_distances(ir::Builder& builder, Value count, Value bundles, Elements candidates,
                     Elements queries, Value query_count, Value length, Elements out,
                     Index distance) {
  for_each_pixel(builder, {count, bundles}, [&](const Pixel& pair) {
    const auto query = [&](int own) { return pair.line * queries_per_thread + own; };
    std::vector<ir::Variable> totals;
    for (int own = 0; own < queries_per_thread; ++own)
      totals.push_back(builder.variable(builder.integer(0, out.type())));
    builder.repeat(length, [&](Value place) {
      const Value element = candidates.load(place * count + pair.row).real;
      for (int own = 0; own < queries_per_thread; ++own) {
        const Value other = queries.load(min(query(own), query_count - 1) * length + place).real;
        totals[own].set(totals[own].get() +
                        distance_between(element, other, static_cast<Distance>(distance)));
      }
    });
    for (int own = 0; own < queries_per_thread; ++own)
      out.store(query(own) * count + pair.row, totals[own].get(), query(own) < query_count);
  });
}

// Two more axes run over the window whose first element is each pixel.
Array windows_of(const Array& image, Index rows, Index columns) {
  std::vector<AxisMap> axes = same_axes(4);
  for (const int axis : {0, 1}) axes[axis] = {0, {{{axis, 1}, {4 + axis, 1}}}, Border::zero};
  return view(image, {image.size(0), image.size(1), image.size(2), image.size(3), rows, columns},
              std::move(axes));
}

}  // namespace

Sorted nearest_neighbours(const Array& queries, const Array& candidates, Distance distance,
                          Index count) {
  Device& device = queries.device();
  const DType type = widened(queries.type());
  const Array rows = copy(transpose(cast(candidates, type)));
  const Index total = rows.size(0);
  const Index batch = ceil_div(most_distances, total * queries_per_thread) * queries_per_thread;
  std::vector<Array> distances, origins;
  for (Index first = 0; first < queries.size(1); first += batch) {
    const Index some = std::min(batch, queries.size(1) - first);
    const Array table =
        allocate(device, distance == Distance::hamming ? DType::u32 : type, {total, some});
    launch_pixels<write_distances>("distances", device, {total, ceil_div(some, queries_per_thread)},
                                   rows, cast(slice(queries, 1, {first, some}), type), some,
                                   rows.size(1), Out{table}, Fixed{static_cast<Index>(distance)});
    const Sorted nearest = first_in_order(table, 0, Order::ascending, count);
    distances.push_back(nearest.values);
    origins.push_back(nearest.origins);
  }
  return {join(distances, 1), join(origins, 1)};
}

Array match_template(const Array& image, const Array& pattern, Distance distance,
                     Levelling levelling) {
  constexpr AxisSet window_axes = axis_bit(4) | axis_bit(5);
  const Array x = cast(image, working_type(image.type()));
  const Index rows = pattern.size(0);
  const Index columns = pattern.size(1);
  Array wanted = reshape(cast(pattern, x.type()), {1, 1, 1, 1, rows, columns});
  const Array windows = windows_of(x, rows, columns);
  if (levelling != Levelling::none) {
    const Array area = scalar_like(x, static_cast<double>(rows * columns));
    const Array strips = reshape(sum(windows_of(x, rows, 1), window_axes), x.shape());
    const Array window_mean = sum(windows_of(strips, 1, columns), window_axes) / area;
    const Array own_mean = sum(wanted, window_axes) / area;
    const Array change =
        levelling == Levelling::offset ? window_mean - own_mean : window_mean / own_mean;
    evaluate(change, "every element of a window needs it");
    wanted = levelling == Levelling::offset ? wanted + change : wanted * change;
  }
  const Array difference = windows - wanted;
  const Array cost =
      distance == Distance::squared ? difference * difference : magnitude(difference);
  return reshape(sum(cost, window_axes), x.shape());
}

}  // namespace kiln::ops
