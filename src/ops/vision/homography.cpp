// Pairs of points lie along axis 0. A transform is a column of nine, with trials along axis 1.
#include "ops/vision/homography.h"

#include <cmath>

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"
#include "ops/sort/sort.h"
#include "ops/vision/features.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;
using Triple = std::array<Value, 3>;

constexpr int unknowns = 9;
constexpr Index trials_per_batch = 256;
// Enough for 99% confidence when 40% of the pairs are wrong.
constexpr Index most_median_trials = 33;
constexpr int refits = 3;

// Centred, and about 1 from the centre, which keeps the equations well conditioned.
struct Normalized {
  Array centre_x, centre_y, spread, x, y;
};

Normalized normalized(const Points& points) {
  const Array x = reshape(points.x, {points.x.elements(), 1});
  const Array y = reshape(points.y, x.shape());
  const Array is_finite = less(magnitude(x) + magnitude(y), scalar_like(x, INFINITY));
  const Array count = sum(cast(is_finite, x.type()), every_axis);
  const auto mean = [&](const Array& values) {
    return sum(select(is_finite, values, scalar_like(x, 0)), every_axis) / count;
  };
  const Array centre_x = mean(x);
  const Array centre_y = mean(y);
  evaluate(std::array{centre_x, centre_y});
  const Array spread = mean(magnitude(x - centre_x) + magnitude(y - centre_y));
  evaluate(spread);
  const std::array moved = {(x - centre_x) / spread, (y - centre_y) / spread};
  evaluate(moved);
  return {centre_x, centre_y, spread, moved[0], moved[1]};
}

// Four different positions. Each steps over those already chosen, in ascending order.
std::vector<Value> choose_four(const Elements& draws, Value trial, Value count) {
  std::vector<Value> chosen;
  for (int place = 0; place < 4; ++place) {
    const Value draw = draws.load(trial * 4 + place).real;
    Value next = cast(apply(Op::mul_high, draw, cast(count - place, DType::u32)), count.type());
    for (const Value earlier : chosen) next = select(next >= earlier, next + 1, next);
    for (Value& earlier : chosen) next = max(std::exchange(earlier, min(earlier, next)), next);
    chosen.push_back(next);
  }
  return chosen;
}

// The triangle of three points, and where a fourth lies in it.
struct Basis {
  Basis(const Elements& xs, const Elements& ys, std::span<const Value> chosen) {
    const auto point = [&](int which) {
      const Value x = xs.load(chosen[which]).real;
      return Triple{x, ys.load(chosen[which]).real, like(x, 1)};
    };
    const auto height = [](const Triple& line, const Triple& at) {
      return line[0] * at[0] + line[1] * at[1] + line[2];
    };
    for (int corner = 0; corner < 3; ++corner) {
      const Triple a = point((corner + 1) % 3);
      const Triple b = point((corner + 2) % 3);
      corners[corner] = point(corner);
      sides[corner] = {a[1] - b[1], b[0] - a[0], a[0] * b[1] - a[1] * b[0]};
      weights[corner] = height(sides[corner], point(3));
    }
    for (const Value area : {weights[0], weights[1], weights[2], height(sides[0], corners[0])})
      is_proper = both(is_proper, apply(Op::fabs, area) > 1e-6);
  }

  std::array<Triple, 3> corners, sides;  // A side is the line opposite its corner.
  Triple weights;
  Value is_proper;  // No three of the four lie on a line.
};

void store_unit(const Elements& out, Value first, const std::array<Value, unknowns>& h) {
  Value square = like(h[0], 0);
  for (const Value part : h) square = square + part * part;
  for (int at = 0; at < unknowns; ++at) out.store(first + at, h[at] / apply(Op::sqrt, square));
}

// The one transform that fits four pairs, or NaN.
void write_trials(ir::Builder& builder, Value trials, Elements draws, Value count, Elements from_x,
                  Elements from_y, Elements to_x, Elements to_y, Elements out) {
  for_each_item(builder, trials, [&](Value trial) {
    const std::vector<Value> chosen = choose_four(draws, trial, count);
    const Basis from(from_x, from_y, chosen);
    const Basis to(to_x, to_y, chosen);
    std::array<Value, unknowns> h;
    h.fill(select(from.is_proper & to.is_proper, like(from.weights[0], 0), NAN));
    for (int corner = 0; corner < 3; ++corner) {
      const Value ratio = to.weights[corner] / from.weights[corner];
      for (int at = 0; at < unknowns; ++at)
        h[at] = h[at] + ratio * to.corners[corner][at / 3] * from.sides[corner][at % 3];
    }
    store_unit(out, trial * unknowns, h);
  });
}

// Solves the normal equations, whose right side is their tenth column. They leave the scale of the
// transform free, so a term is added that keeps the step at right angles to it.
void write_step(ir::Builder& builder, Value one, Elements equations, Elements before,
                Elements out) {
  for_each_item(builder, one, [&](Value item) {
    std::array<Value, unknowns> h;
    for (int at = 0; at < unknowns; ++at) h[at] = before.load(item + at).real;
    std::array<std::array<Value, unknowns + 1>, unknowns> rows;
    for (int i = 0; i < unknowns; ++i) {
      for (int j = 0; j <= unknowns; ++j) {
        const Value entry = equations.load(item + (j * (unknowns + 1) + i)).real;
        rows[i][j] = j < unknowns ? entry + equations.load(item).real * h[i] * h[j] : entry;
      }
    }
    // The matrix is positive definite, so it needs no pivoting.
    for (int pivot = 0; pivot < unknowns; ++pivot) {
      for (int i = 0; i < unknowns; ++i) {
        if (i == pivot) continue;
        const Value factor = rows[i][pivot] / rows[pivot][pivot];
        for (int j = pivot + 1; j <= unknowns; ++j)
          rows[i][j] = rows[i][j] - factor * rows[pivot][j];
      }
    }
    for (int at = 0; at < unknowns; ++at) h[at] = h[at] + rows[at][unknowns] / rows[at][at];
    store_unit(out, item, h);
  });
}

Array entry_of(const Array& h, Index at) { return slice(h, 0, {at, 1}); }

class Pairs {
 public:
  Pairs(const Points& from, const Points& to) : from_(normalized(from)), to_(normalized(to)) {}

  Index count() const { return from_.x.elements(); }
  Array squared_distance(double pixels) const {
    const Array distance = scalar_like(to_.x, pixels) / to_.spread;
    return distance * distance;
  }

  Array sample(RandomEngine& engine, Index trials) const {
    Device& device = to_.x.device();
    Array h = allocate(device, to_.x.type(), {unknowns, trials});
    launch_items<write_trials>("homography_trials", device, trials,
                               engine.draw(device, Distribution::uniform, DType::u32, {4, trials}),
                               count(), from_.x, from_.y, to_.x, to_.y, Out{h});
    return h;
  }

  Array squared_errors(const Array& h) const {
    const Array x = form(h, 0) / form(h, 6) - to_.x;
    const Array y = form(h, 3) / form(h, 6) - to_.y;
    return x * x + y * y;
  }

  Array inliers(const Array& h, const Array& limit) const {
    return sum(cast(less(squared_errors(h), limit), DType::u32), axis_bit(0));
  }

  // One step of Gauss and Newton's method on the inliers, if that makes the fit better.
  Array refitted(const Array& h, const Array& limit) const {
    const Array inverse = scalar_like(h, 1) / form(h, 6);
    const std::array known = {form(h, 0) * inverse, form(h, 3) * inverse,
                              join(std::array{from_.x * inverse, from_.y * inverse, inverse}, 1),
                              less(squared_errors(h), limit)};
    evaluate(known);
    const auto& [x, y, slopes, is_inlier] = known;
    const Array zeros = constant(h.device(), {h.type()}, slopes.shape());
    const auto equations = [&](const std::array<Array, 4>& parts) {
      const Array rows = select(is_inlier, join(parts, 1), scalar_like(h, 0));
      evaluate(rows);
      return sum(
          reshape(rows, {count(), unknowns + 1, 1}) * reshape(rows, {count(), 1, unknowns + 1}),
          axis_bit(0));
    };
    const Array next = allocate(h.device(), h.type(), h.shape());
    launch_items<write_step>("homography_step", h.device(), 1,
                             equations({slopes, zeros, (zeros - x) * slopes, to_.x - x}) +
                                 equations({zeros, slopes, (zeros - y) * slopes, to_.y - y}),
                             h, Out{next});
    const auto cost = [&](const Array& tried) {
      Array total = sum(minimum(squared_errors(tried), limit), every_axis);
      evaluate(total);
      return total;
    };
    Array better = select(less(cost(next), cost(h)), next, h);
    evaluate(better);
    return better;
  }

  // The same transform between the points as they were given.
  Array in_pixels(const Array& h) const {
    const Array rows = reshape(h, {3, 3});
    const Array x = entry_of(rows, 0) / from_.spread;
    const Array y = entry_of(rows, 1) / from_.spread;
    const Array moved =
        join(std::array{x, y, entry_of(rows, 2) - x * from_.centre_x - y * from_.centre_y}, 0);
    evaluate(moved);
    const auto row = [&](Index at) { return slice(moved, 1, {at, 1}); };
    return join(std::array{row(0) * to_.spread + row(2) * to_.centre_x,
                           row(1) * to_.spread + row(2) * to_.centre_y, row(2)},
                0);
  }

 private:
  Array form(const Array& h, Index first) const {
    return entry_of(h, first) * from_.x + entry_of(h, first + 1) * from_.y + entry_of(h, first + 2);
  }

  Normalized from_, to_;
};

// A transform, and the squared error below which a pair is its inlier.
struct Fit {
  Array h, limit;
};

Fit by_most_inliers(const Pairs& pairs, const HomographySettings& settings, RandomEngine& engine) {
  const Array limit = pairs.squared_distance(settings.inlier_distance);
  evaluate(limit);
  std::optional<Array> best;
  Index most = -1;
  auto needed = static_cast<double>(settings.most_trials);
  for (Index done = 0; static_cast<double>(done) < needed; done += trials_per_batch) {
    const Array h = pairs.sample(engine, std::min(trials_per_batch, settings.most_trials - done));
    const Located top = locate(Extreme::greatest, pairs.inliers(h, limit), 1, DType::u32);
    evaluate(std::array{top.value, top.position});
    const auto inliers = static_cast<Index>(first_element(top.value).real);
    if (inliers <= most) continue;
    most = inliers;
    best = take(h, 1, top.position);
    // So many samples include one of four inliers, with 99% confidence.
    const double chance = std::pow(static_cast<double>(most) / pairs.count(), 4);
    if (most > 0) needed = std::min(needed, std::log(0.01) / std::log1p(-chance));
  }
  return {*best, limit};
}

Fit by_least_median(const Pairs& pairs, const HomographySettings& settings, RandomEngine& engine) {
  const Array h = pairs.sample(engine, std::min(settings.most_trials, most_median_trials));
  const Array errors = sort(pairs.squared_errors(h), 0, Order::ascending);
  const Located least = locate(Extreme::least, entry_of(errors, pairs.count() / 2), 1, DType::u32);
  // Inliers lie within 2.5 of Rousseeuw's robust deviations, or within rounding error.
  const double reach = 2.5 * 1.4826 * (1 + 5.0 / std::max<Index>(pairs.count() - 4, 1));
  return {take(h, 1, least.position),
          maximum(least.value * scalar_like(h, reach * reach), scalar_like(h, 1e-8))};
}

}  // namespace

Homography find_homography(const Points& from, const Points& to, const HomographySettings& settings,
                           RandomEngine& engine) {
  const Pairs pairs(from, to);
  Fit fit = settings.consensus == Consensus::ransac ? by_most_inliers(pairs, settings, engine)
                                                    : by_least_median(pairs, settings, engine);
  evaluate(std::array{fit.h, fit.limit});
  for (int round = 0; round < refits; ++round) fit.h = pairs.refitted(fit.h, fit.limit);
  const auto inliers = static_cast<Index>(first_element(pairs.inliers(fit.h, fit.limit)).real);
  if (inliers == 0) return {constant(fit.h.device(), {fit.h.type()}, {unknowns, 1}), 0};
  return {pairs.in_pixels(fit.h), inliers};
}

}  // namespace kiln::ops
