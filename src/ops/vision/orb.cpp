#include "ops/vision/orb.h"

#include <cmath>
#include <random>

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/image/filters.h"
#include "ops/image/geometry.h"
#include "ops/maths/maths.h"
#include "ops/vision/fast.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

constexpr int patch_side = 31;
constexpr int patch_radius = patch_side / 2;
constexpr Index edge = 22;  // The patch's half diagonal.
constexpr int words = 8;
constexpr int pairs = 32 * words;

// Each pair is two offsets, along the orientation and across it. Short pairs, spread over the whole
// patch, match photographs best.
// Stored descriptors depend on these numbers. The standard fixes the engine's output.
Array sampling_pairs(Device& device) {
  std::mt19937 random(2011);  // NOLINT(bugprone-random-generator-seed)
  const auto within = [&](int most) { return static_cast<int>(random() % (2 * most + 1)) - most; };
  std::vector<int8_t> offsets;
  while (offsets.size() < size_t{4} * pairs) {
    const std::array first = {within(patch_radius), within(patch_radius)};
    const std::array second = {first[0] + within(8), first[1] + within(8)};
    if (std::max(std::abs(second[0]), std::abs(second[1])) > patch_radius) continue;
    if (std::abs(second[0] - first[0]) + std::abs(second[1] - first[1]) < 5) continue;
    offsets.insert(offsets.end(), first.begin(), first.end());
    offsets.insert(offsets.end(), second.begin(), second.end());
  }
  return upload(device, DType::s8, {4, pairs}, offsets.data());
}

void write_harris(ir::Builder& builder, Value count, Elements image, Value height, Elements rows,
                  Elements columns, Elements out) {
  constexpr int radius = 3;
  for_each_item(builder, count, [&](Value item) {
    const Patch pixel(image, height, rows.load(item).real, columns.load(item).real);
    Value first = builder.constant(0, DType::f32);
    Value mixed = first;
    Value second = first;
    for (int across = -radius; across <= radius; ++across) {
      for (int down = -radius; down <= radius; ++down) {
        const Value x = pixel(down, across + 1) - pixel(down, across - 1);
        const Value y = pixel(down + 1, across) - pixel(down - 1, across);
        first = first + x * x;
        mixed = mixed + x * y;
        second = second + y * y;
      }
    }
    const Value trace = first + second;
    out.store(item, (first * second - mixed * mixed - 0.04 * trace * trace) * 1e-12);
  });
}

// The direction of the patch's centre of brightness.
void write_orientations(ir::Builder& builder, Value count, Elements image, Value height,
                        Elements rows, Elements columns, Elements out) {
  for_each_item(builder, count, [&](Value item) {
    const Patch pixel(image, height, rows.load(item).real, columns.load(item).real);
    const Value zero = builder.constant(0, DType::f32);
    const ir::Variable x = builder.variable(zero);
    const ir::Variable y = builder.variable(zero);
    builder.repeat(like(item, patch_side), [&](Value iteration) {
      const Value across = iteration - patch_radius;
      Value total = zero;
      Value moment = zero;
      for (int down = -patch_radius; down <= patch_radius; ++down) {
        const Value brightness = pixel(like(item, down), across);
        total = total + brightness;
        moment = moment + brightness * down;
      }
      x.set(x.get() + total * cast(across, DType::f32));
      y.set(y.get() + moment);
    });
    const Value along = x.get();
    out.store(item, apply(Op::atan2, y.get(), along));
  });
}

// A thread makes one word.
void write_descriptors(ir::Builder& builder, Value count, Elements image, Value height,
                       Elements rows, Elements columns, Elements orientations, Elements offsets,
                       Elements out) {
  for_each_item(builder, count, [&](Value item) {
    const Value spot = item / words;
    const Patch pixel(image, height, rows.load(spot).real, columns.load(spot).real);
    const Value cosine = apply(Op::cos, orientations.load(spot).real);
    const Value sine = apply(Op::sin, orientations.load(spot).real);
    const auto sample = [&](Value first) {
      const Value x = cast(offsets.load(first).real, DType::f32);
      const Value y = cast(offsets.load(first + 1).real, DType::f32);
      const auto whole = [&](Value real) { return cast(apply(Op::round, real), item.type()); };
      return pixel(whole(x * sine + y * cosine), whole(x * cosine - y * sine));
    };
    const ir::Variable word = builder.variable(builder.integer(0, DType::u32));
    builder.repeat(like(item, 32), [&](Value bit) {
      const Value first = (item % words * 32 + bit) * 4;
      const Value is_set = sample(first) < sample(first + 2);
      word.set(word.get() | (cast(is_set, DType::u32) << cast(bit, DType::u32)));
    });
    out.store(item, word.get());
  });
}

Described describe_level(const Array& image, const OrbSettings& settings, Index quota, double scale,
                         const Array& offsets) {
  Device& device = image.device();
  const Index height = image.size(0);
  const Spots corners = fast_corners(image, {settings.threshold, 9, true, edge}).spots;
  const Array scores = allocate(device, DType::f32, {corners.count()});
  launch_items<write_harris>("orb_scores", device, corners.count(), image, height, corners.rows,
                             corners.columns, Out{scores});
  const Array best = strongest(scores, quota);
  const Spots spots = taken(corners, best);
  const Index count = spots.count();

  const Array orientations = allocate(device, DType::f32, {count});
  launch_items<write_orientations>("orb_orientations", device, count, image, height, spots.rows,
                                   spots.columns, Out{orientations});
  const Array sampled = settings.blurs && count > 0
                            ? convolve_separably(image, gaussian_kernel(device, {9, 1}, {2, 1}))
                            : image;
  const Array descriptors = allocate(device, DType::u32, {words, count});
  launch_items<write_descriptors>("orb_descriptors", device, words * count, sampled, height,
                                  spots.rows, spots.columns, orientations, offsets,
                                  Out{descriptors});

  const Features found = plain_features(spots, take(scores, 0, best));
  const auto enlarged = [&](const Array& x) { return x * scalar_like(x, scale); };
  return {{apply(Op::round, enlarged(found.x)), apply(Op::round, enlarged(found.y)), found.score,
           orientations, enlarged(found.size * scalar_like(found.size, patch_side))},
          descriptors};
}

}  // namespace

Index fitting_levels(const Array& image, const OrbSettings& settings) {
  const auto side = static_cast<double>(std::min(image.size(0), image.size(1)));
  // The margin keeps a level that fits exactly.
  const double fitting = std::log(side / patch_side) / std::log(settings.shrinkage) + 1e-9;
  return std::min(settings.levels, static_cast<Index>(std::max(fitting, 0.0)));
}

Described orb(const Array& image, const OrbSettings& settings) {
  Device& device = image.device();
  const Index levels = fitting_levels(image, settings);
  const auto scale_of = [&](Index level) { return std::pow(settings.shrinkage, level); };
  double shares = 0;
  for (Index level = 0; level < levels; ++level) shares += 1 / scale_of(level);

  const Array offsets = sampling_pairs(device);
  std::vector<Described> parts;
  Array current = reshape(cast(image, DType::f32), {image.size(0), image.size(1), 1, 1});
  Index unshared = settings.most_features;
  for (Index level = 0; level < levels && unshared > 0; ++level) {
    const double scale = scale_of(level);
    const auto side = [&](int axis) { return std::llround(image.size(axis) / scale); };
    if (level > 0) current = resize(current, side(0), side(1), Interpolation::linear);
    evaluate(current);
    const auto share = static_cast<Index>(std::ceil(settings.most_features / shares / scale));
    const Index quota = level + 1 < levels ? std::min(share, unshared) : unshared;
    unshared -= quota;
    Described part =
        describe_level(reshape(current, {side(0), side(1)}), settings, quota, scale, offsets);
    if (part.features.count() > 0) parts.push_back(std::move(part));
  }
  if (parts.empty()) return {no_features(device), allocate(device, DType::u32, {0, 1})};
  return joined(parts);
}

}  // namespace kiln::ops
