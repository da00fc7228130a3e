// Differences of Gaussians are never stored, and only four blurred images are alive at a time.
#include "ops/vision/sift.h"

#include <cmath>
#include <deque>

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/image/filters.h"
#include "ops/image/geometry.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"
#include "ops/sort/sort.h"
#include "ops/vision/marks.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

constexpr Index margin = 5;
constexpr int most_steps = 5;

// The difference of the middle two images is compared with its 26 neighbours. They are gathered a
// column at a time, so that adjoining pixels share most of the work.
void write_extrema(ir::Builder& /*builder*/, Value height, Value strips, Value columns,
                   Value border, Elements out, Elements first, Elements second, Elements third,
                   Elements fourth, Value least) {
  const std::array blurs = {first, second, third, fourth};
  write_marks({{height, strips}, columns, border, out}, 8, [&](const Neighbour& at) {
    const auto difference = [&](int layer, int down, int across) {
      const Value place = at(down, across);
      return blurs[layer + 1].load(place).real - blurs[layer].load(place).real;
    };
    const auto bound = [&](Op op) {
      const auto around = [&](int across) {
        // An extremum lies beyond 0 anyway, and starting there spares the tests for NaN.
        Value found = like(least, 0);
        for (const int down : {-1, 1}) found = apply(op, found, difference(1, down, across));
        for (const int layer : {0, 2}) {
          for (const int down : {-1, 0, 1})
            found = apply(op, found, difference(layer, down, across));
        }
        return found;
      };
      const auto whole = [&](int across) {
        return apply(op, around(across), difference(1, 0, across));
      };
      const Value left = whole(-1);
      const Value middle = apply(op, left, around(0));
      return apply(op, middle, whole(1));
    };
    const Value centre = difference(1, 0, 0);
    const Value is_top = (centre > bound(Op::max)) & (centre > least);
    return is_top | ((centre < bound(Op::min)) & (centre < -least));
  });
}

// The quadratic through a pixel of the difference and its neighbours.
struct Quadratic {
  Quadratic(const Patch& lower, const Patch& upper) {
    const auto at = [&](int down, int across) { return upper(down, across) - lower(down, across); };
    value = at(0, 0);
    x = (at(0, 1) - at(0, -1)) * 0.5;
    y = (at(1, 0) - at(-1, 0)) * 0.5;
    xx = at(0, 1) + at(0, -1) - 2 * value;
    yy = at(1, 0) + at(-1, 0) - 2 * value;
    xy = (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) * 0.25;
  }

  Value determinant() const { return xx * yy - xy * xy; }
  // Towards the extremum. As in ArrayFire, only the step down allows for the mixed term, and there
  // is no step in scale.
  Value step_across() const { return -x / xx; }
  Value step_down() const { return (xy * x - xx * y) / determinant(); }

  Value value, x, y, xx, yy, xy;
};

// Each spot walks to the pixel nearest to its extremum. Its place is -1 if that is no feature.
void write_refined(ir::Builder& builder, Value count, Elements lower, Elements upper, Value height,
                   Value width, Elements rows, Elements columns, Value intensity_scale, Value least,
                   Value elongation, Elements places, Elements xs, Elements ys, Elements scores) {
  for_each_item(builder, count, [&](Value item) {
    const ir::Variable row = builder.variable(cast(rows.load(item).real, DType::f32));
    const ir::Variable column = builder.variable(cast(columns.load(item).real, DType::f32));
    const ir::Variable steps = builder.variable(builder.integer(most_steps, DType::s32));
    places.store(item, like(item, -1));
    for (const Elements& list : {xs, ys, scores}) list.store(item, like(least, 0));
    const auto step = [&] {
      const Value i = row.get();
      const Value j = column.get();
      const Quadratic fit({lower, height, i, j}, {upper, height, i, j});
      const Value down = fit.step_down();
      const Value across = fit.step_across();
      const Value has_arrived = (apply(Op::fabs, down) < 0.5) & (apply(Op::fabs, across) < 0.5);
      const Value score =
          apply(Op::fabs, fit.value + 0.5 * (fit.x * across + fit.y * down)) * intensity_scale;
      const Value trace = fit.xx + fit.yy;
      const Value is_round = trace * trace < (elongation + 2 + 1 / elongation) * fit.determinant();
      builder.when(has_arrived & (score >= least) & is_round, [&] {
        places.store(item, cast(j, item.type()) * height + cast(i, item.type()));
        xs.store(item, j + across);
        ys.store(item, i + down);
        scores.store(item, score);
      });
      const Value next_row = i + apply(Op::round, down);
      const Value next_column = j + apply(Op::round, across);
      const auto is_inside = [](Value at, Value extent) {
        return (at >= margin) & (at < cast(extent - margin, DType::f32));
      };
      const Value goes_on =
          (!has_arrived) & is_inside(next_row, height) & is_inside(next_column, width);
      row.set(next_row);
      column.set(next_column);
      steps.set(select(goes_on, steps.get() - 1, 0));
    };
    builder.repeat_while([&] { return steps.get() > 0; }, step);
  });
}

// In the pixels of one octave.
struct Keypoints {
  Spots spots;
  Array x, y, score;
};

std::optional<Keypoints> find_keypoints(const std::deque<Array>& blurs,
                                        const SiftSettings& settings) {
  const Array& image = blurs[1];
  Device& device = image.device();
  const auto real = [](double value) { return Scalar::of(value, DType::f32); };
  const double least = settings.least_contrast / settings.layers;
  const Spots extrema = mark<write_extrema>("sift_extrema", image, margin, blurs[0], blurs[1],
                                            blurs[2], blurs[3], real(least / 2))
                            .spots;
  const Index count = extrema.count();
  if (count == 0) return std::nullopt;
  const DType type = index_type(image.elements());
  const Array places = allocate(device, type, {count});
  const auto list = [&] { return allocate(device, DType::f32, {count}); };
  const std::array found = {list(), list(), list()};
  launch_items<write_refined>(
      "sift_refine", device, count, blurs[1], blurs[2], image.size(0), image.size(1), extrema.rows,
      extrema.columns, real(settings.intensity_scale), real(least), real(settings.most_elongation),
      Out{places}, Out{found[0]}, Out{found[1]}, Out{found[2]});

  // Several may have walked to one pixel.
  const auto [sorted, origins] = sort_with_origins(places, 0, Order::ascending);
  const Array firsts = nonzero_positions(
      logical_and(run_starts(sorted, 0), less_equal(integer_like(sorted, 0), sorted)), type);
  if (firsts.is_empty()) return std::nullopt;
  const Array place = take(sorted, 0, firsts);
  const Array height = integer_like(place, image.size(0));
  const auto kept = [&](const Array& all) { return take(all, 0, take(origins, 0, firsts)); };
  const std::array lists = {cast(truncated_remainder(place, height), DType::s32),
                            cast(place / height, DType::s32), kept(found[0]), kept(found[1]),
                            kept(found[2])};
  evaluate(lists);
  return Keypoints{{lists[0], lists[1]}, lists[2], lists[3], lists[4]};
}

// For each bin the angle of its peak, in turns, or -1 if it is not among the highest peaks.
void write_peak_angles(ir::Builder& builder, Value count, Elements histograms, Elements out) {
  constexpr int bins = single_cell_bins;
  for_each_item(builder, count, [&](Value item) {
    std::array<Value, bins> heights;
    for (int bin = 0; bin < bins; ++bin) heights[bin] = histograms.load(item * bins + bin).real;
    const auto around = [&](int bin) {
      return std::array{heights[(bin + bins - 1) % bins], heights[bin], heights[(bin + 1) % bins]};
    };
    for (int pass = 0; pass < 2; ++pass) {
      std::array<Value, bins> smoothed;
      for (int bin = 0; bin < bins; ++bin) {
        const auto [before, own, after] = around(bin);
        smoothed[bin] = 0.25 * (before + after) + 0.5 * own;
      }
      heights = smoothed;
    }
    Value top = heights[0];
    for (const Value height : heights) top = max(top, height);
    for (int bin = 0; bin < bins; ++bin) {
      const auto [before, own, after] = around(bin);
      const Value is_peak = (own > before) & (own > after) & (own >= 0.8 * top);
      const Value turns = (bin + 0.5 * (before - after) / (before - 2 * own + after)) / bins;
      out.store(item * bins + bin, select(is_peak, select(turns < 0, turns + 1, turns), -1));
    }
  });
}

// Capping the largest bins makes a descriptor less sensitive to lighting.
Array normalized(const Array& histograms) {
  const auto number = [&](double value) { return scalar_like(histograms, value); };
  const auto unit = [&](const Array& x) {
    return x / maximum(apply(Op::sqrt, sum(x * x, axis_bit(0))), number(1e-30));
  };
  const Array capped = minimum(unit(histograms), number(0.2));
  return apply(Op::round, minimum(unit(capped) * number(512), number(255)));
}

// What one layer of every octave has in common.
struct Layer {
  double deviation;
  Neighbourhood orientation, descriptor;
};

// A keypoint gives a feature for each of its main directions. `spacing` is that of the octave's
// pixels in the user's image.
std::optional<Described> describe_keypoints(const Array& image, const Keypoints& keypoints,
                                            const Layer& layer, double spacing) {
  Device& device = image.device();
  const Array histograms = gradient_histograms(
      image, keypoints.spots, allocate(device, DType::f32, {0}), layer.orientation);
  const Array all_angles = allocate(device, DType::f32, histograms.shape());
  launch_items<write_peak_angles>("sift_orientations", device, keypoints.spots.count(), histograms,
                                  Out{all_angles});
  const auto number = [&](double value) { return scalar_like(all_angles, value); };
  const Array peaks =
      nonzero_positions(less_equal(number(0), all_angles), index_type(all_angles.elements()));
  if (peaks.is_empty()) return std::nullopt;
  const Array owners = peaks / integer_like(peaks, single_cell_bins);
  const Array angles = take(reshape(all_angles, {all_angles.elements()}), 0, peaks);
  const Array degrees = number(360) - angles * number(360);
  const std::array lists = {take(keypoints.spots.rows, 0, owners),
                            take(keypoints.spots.columns, 0, owners),
                            angles,
                            take(keypoints.x, 0, owners) * number(spacing),
                            take(keypoints.y, 0, owners) * number(spacing),
                            take(keypoints.score, 0, owners),
                            select(less(degrees, number(360)), degrees, number(0))};
  evaluate(lists);
  const Array size =
      constant(device, Scalar::of(2 * layer.deviation * spacing, DType::f32), peaks.shape());
  return Described{{lists[3], lists[4], lists[5], lists[6], size},
                   gradient_histograms(image, {lists[0], lists[1]}, angles, layer.descriptor)};
}

// The blur that takes an image from one deviation to another.
Array taps_between(Device& device, double from, double to) {
  const double deviation = std::sqrt(std::max(to * to - from * from, 0.01));
  const Index length = std::min<Index>(std::lround(6 * deviation + 1) | 1, 31);
  Array taps = gaussian_kernel(device, {length, 1}, {deviation, 1});
  evaluate(taps);
  return taps;
}

Array resampled(const Array& image, Index rows, Index columns) {
  const Array planes = reshape(image, {image.size(0), image.size(1), 1, 1});
  Array result = reshape(resize(planes, rows, columns, Interpolation::linear), {rows, columns});
  evaluate(result);
  return result;
}

}  // namespace

Described sift(const Array& image, const SiftSettings& settings) {
  Device& device = image.device();
  const auto deviation = [&](int layer) {
    return settings.first_deviation * std::exp2(static_cast<double>(layer) / settings.layers);
  };
  std::vector<Array> steps;
  std::vector<Layer> layers;
  for (int layer = 1; layer <= settings.layers + 2; ++layer) {
    const double scale = deviation(layer);
    steps.push_back(taps_between(device, deviation(layer - 1), scale));
    if (layer <= settings.layers)
      layers.push_back({scale, {device, Cells::single, scale}, {device, settings.cells, scale}});
  }

  Array base = cast(image, DType::f32);
  if (settings.doubles_image) base = resampled(base, 2 * base.size(0), 2 * base.size(1));
  double spacing = settings.doubles_image ? 0.5 : 1;
  // A camera is taken to blur by half a pixel.
  base = convolve_separably(base, taps_between(device, 0.5 / spacing, deviation(0)));

  std::vector<Described> parts;
  for (; std::min(base.size(0), base.size(1)) > 2 * margin; spacing *= 2) {
    std::deque<Array> blurs = {base};
    for (int layer = 1; layer <= settings.layers + 2; ++layer) {
      blurs.push_back(convolve_separably(blurs.back(), steps[layer - 1]));
      if (layer == settings.layers)
        base = resampled(blurs.back(), base.size(0) / 2, base.size(1) / 2);
      if (blurs.size() < 4) continue;
      if (const auto keypoints = find_keypoints(blurs, settings)) {
        if (auto part = describe_keypoints(blurs[1], *keypoints, layers[layer - 3], spacing))
          parts.push_back(std::move(*part));
      }
      blurs.pop_front();
    }
  }
  if (parts.empty()) return {no_features(device), allocate(device, DType::f32, {0, 1})};
  const Described all = joined(parts);
  const Array best = strongest_share(all.features.score, image, settings.most_share);
  const bool keeps_all = best.elements() == all.features.count();
  const Array descriptors =
      normalized(keeps_all ? all.descriptors : take(all.descriptors, 1, best));
  evaluate(descriptors);
  return {keeps_all ? all.features : taken(all.features, best), descriptors};
}

}  // namespace kiln::ops
