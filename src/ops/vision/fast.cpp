#include "ops/vision/fast.h"

#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/vision/bits.h"
#include "ops/vision/marks.h"

namespace kiln::ops {
namespace {

using ir::Value;

constexpr Index radius = 3;
// Down and across, for half of the circle. The other half is opposite.
constexpr std::array<std::array<int, 2>, 8> half_circle = {
    {{-3, 0}, {-3, 1}, {-2, 2}, {-1, 3}, {0, 3}, {1, 3}, {2, 2}, {3, 1}}};

// An arc of more than half the circle holds an end of every diameter. Trying four of those rules
// out nearly every pixel, and the other four most of those on straight edges.
void write_candidates(ir::Builder& builder, Value height, Value strips, Value columns, Value border,
                      Elements out, Elements image, Value threshold) {
  write_marks({{height, strips}, columns, border, out}, 2, [&](const Neighbour& at) {
    const auto pixel = [&](int down, int across) {
      return cast(image.load(at(down, across)).real, widened(image.type()));
    };
    const auto real = [&](Value x) { return cast(x, threshold.type()); };
    const Value centre = real(pixel(0, 0));
    Value bright, dark;
    const auto passes = [&](size_t first) {
      for (size_t end = first; end < half_circle.size(); end += 2) {
        const auto [down, across] = half_circle[end];
        const Value one = pixel(down, across);
        const Value other = pixel(-down, -across);
        bright = end == 0 ? max(one, other) : min(bright, max(one, other));
        dark = end == 0 ? min(one, other) : max(dark, min(one, other));
      }
      return max(real(bright) - centre, centre - real(dark)) > threshold;
    };
    const Value is_likely = passes(0);
    const ir::Variable result = builder.variable(is_likely);
    builder.when(is_likely, [&] { result.set(passes(1)); });
    return result.get();
  });
}

// `ring` has a bit for each of the 16 pixels.
Value has_arc(Value ring, Value length) {
  Value runs = ring | (ring << 16);
  for (const int known : {1, 2, 4}) runs = runs & (runs >> known);
  return not_equal(runs & (runs >> (length - 8)), 0);
}

// What is no corner scores 0.
void write_scores(ir::Builder& builder, Value count, Elements image, Value height, Elements rows,
                  Elements columns, Value threshold, Value arc_length, Elements out) {
  for_each_item(builder, count, [&](Value item) {
    const Patch pixel(image, height, rows.load(item).real, columns.load(item).real);
    const Value none = builder.integer(0, DType::u32);
    std::array rings = {none, none};
    std::array sums = {like(threshold, 0), like(threshold, 0)};
    for (int place = 0; place < 16; ++place) {
      const auto [down, across] = half_circle[place % 8];
      const Value other = place < 8 ? pixel(down, across) : pixel(-down, -across);
      const std::array excesses = {other - pixel(0, 0) - threshold,
                                   pixel(0, 0) - other - threshold};
      for (const int side : {0, 1}) {
        const Value counts = excesses[side] > 0;
        rings[side] = rings[side] | select(counts, like(none, 1 << place), none);
        sums[side] = sums[side] + select(counts, excesses[side], 0);
      }
    }
    const Value length = cast(arc_length, DType::u32);
    const Value is_corner = has_arc(rings[0], length) | has_arc(rings[1], length);
    out.store(item, select(is_corner, max(sums[0], sums[1]), 0));
  });
}

// A neighbour's place in the list of scores is the number of marks before its own.
void write_is_peak(ir::Builder& builder, Value count, Elements corners, Elements rows,
                   Elements columns, Elements scores, Elements words, Elements ends, Value height,
                   Value width, Value border, Elements out) {
  for_each_item(builder, count, [&](Value item) {
    const Value corner = corners.load(item).real;
    const Value row = cast(rows.load(corner).real, item.type()) - border;
    const Value column = cast(columns.load(corner).real, item.type()) - border;
    const Value is_inside = (row > 1) & (row < height - 1) & (column > 1) & (column < width - 1);
    const Value score = scores.load(corner).real;
    Value rival = like(score, 0);
    for (const int across : {-1, 0, 1}) {
      const Value other = select(is_inside, column + across, column);
      const Value bit = builder.integer(1, DType::u32) << cast(other & 31, DType::u32);
      for (const int down : {-1, 0, 1}) {
        if (down == 0 && across == 0) continue;
        const Value place = (other >> 5) * height + select(is_inside, row + down, row);
        const Value word = words.load(place).real;
        const Value is_marked = not_equal(word & bit, 0);
        const Value rank = ends.load(place).real - cast(bit_count(word & -bit), ends.type());
        const Value found = scores.load(select(is_marked, rank, cast(corner, rank.type()))).real;
        rival = max(rival, select(is_marked, found, 0));
      }
    }
    out.store(item, is_inside & (score > rival));
  });
}

}  // namespace

Corners fast_corners(const Array& image, const FastSettings& settings) {
  Device& device = image.device();
  const Index border = std::max(settings.edge, radius);
  const Scalar threshold = Scalar::of(settings.threshold, working_type(image.type()));
  const Marks marks = mark<write_candidates>("fast_candidates", image, border, image, threshold);
  const Spots& spots = marks.spots;
  const Array scores = allocate(device, threshold.type, {spots.count()});
  launch_items<write_scores>("fast_scores", device, spots.count(), image, image.size(0), spots.rows,
                             spots.columns, threshold, Index{settings.arc_length}, Out{scores});
  const DType type = index_type(spots.count());
  Array corners = nonzero_positions(scores, type);
  if (settings.keeps_only_peaks) {
    const Array is_peak = allocate(device, DType::b8, corners.shape());
    launch_items<write_is_peak>("fast_peaks", device, corners.elements(), corners, spots.rows,
                                spots.columns, scores, marks.words, marks.ends, marks.words.size(0),
                                image.size(1) - 2 * border, border, Out{is_peak});
    corners = take(corners, 0, nonzero_positions(is_peak, type));
  }
  return {taken(spots, corners), take(scores, 0, corners)};
}

}  // namespace kiln::ops
