#include "ops/image/smoothing.h"

#include <numbers>

#include "ops/image/derivatives.h"
#include "ops/image/filters.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

// Wider squares are walked in loops alone.
constexpr Index widest_unrolled_radius = 4;
constexpr Index bilateral_strip = 128;
// With more, a group's lines would not stay in a core's first cache.
constexpr int most_bilateral_threads = 512;

// 2^x for x <= 0. In f32 it is good to four parts in a million, which is enough for a weight and
// takes half the work of `exp`.
Value falling_power(Value x) {
  if (x.type() != DType::f32) return apply(Op::exp, x * std::numbers::ln2);
  // Adding this leaves the nearest whole number in the low bits.
  constexpr double rounder = 0x1.8p23;
  const Value bounded = select(x > -127, x, -127);
  const Value rounded = bounded + rounder;
  const Value rest = bounded - (rounded - rounder);
  Value power = like(x, 0.00958285364);
  for (const double coefficient : {0.0559064259, 0.240240986, 0.693124193, 1.0})
    power = multiply_add(power, rest, like(x, coefficient));
  return bit_cast(bit_cast(power, DType::s32) + (bit_cast(rounded, DType::s32) << 23), DType::f32);
}

Value bilateral_weight(Value own, Value other, Value square_of_distance, Value spatial_scale,
                       Value value_scale) {
  const Value distance = cast(square_of_distance, own.type()) * spatial_scale;
  return falling_power(multiply_add((other - own) * value_scale, other - own, distance));
}

// Two pixels have the same weight for each other, so this works it out once. A group walks across a
// strip of columns, with a margin of `radius` on all sides, and keeps the columns within reach.
void write_bilateral_pairs(ir::Builder& builder, Value rows, Value columns, Elements in,
                           Elements out, Value made, Value spatial_scale, Value value_scale,
                           Index radius) {
  const DType type = spatial_scale.type();
  const Value pieces = (rows + made - 1) / made;
  const Value strips = (columns + (bilateral_strip - 1)) / bilateral_strip;
  const Value group = cast(builder.group(), rows.type());
  const Value first_column = group / pieces % strips * bilateral_strip;
  const Value image = group / pieces / strips * columns;
  const Value thread = cast(builder.thread(), rows.type());
  const Value first_row = group % pieces * made;
  const Value row = first_row - radius + thread;
  const Value end = min(made, rows - first_row) + radius;

  // Threads in the margin read past their line. What they make of that is never used.
  const Index gap = ceil_div(radius, 16) * 16;
  const Index pitch = builder.threads() + gap;
  const auto lines = [&](Index count) {
    return builder.shared(type, static_cast<int>(count * pitch + gap));
  };
  const Index ring = radius + 2;
  const Index side = 2 * radius + 1;
  const ir::MemoryId values = lines(ring);
  const std::array sums = {lines(ring), lines(ring)};  // Of terms, and of weights.
  const ir::MemoryId weights = lines(2 * side);
  // A step is a column, counted from the margin's first.
  const auto place_of = [&](Value step) { return (step + ring) % ring * pitch + gap + thread; };
  const auto weights_of = [&](Value step, Value across) {
    return ((step * (radius + 1) + across) & 1) * (side * pitch) + radius * pitch + gap + thread;
  };
  // `take` gives a neighbour and its weight.
  const auto add_up = [&](Value step, Index first_down,
                          const std::function<std::pair<Value, Value>(Index down)>& take) {
    const Value place = place_of(step);
    std::array totals = {builder.load(sums[0], place), builder.load(sums[1], place)};
    for (Index down = first_down; down <= radius; ++down) {
      const auto [other, weight] = take(down);
      totals = {multiply_add(weight, other, totals[0]), totals[1] + weight};
    }
    for (const int part : {0, 1}) builder.store(sums[part], place, totals[part]);
  };
  // These two serve the left and the right pixel of each pair, with a barrier between them.
  const auto weigh = [&](Value step, Value across, Index first_down) {
    const Value own = builder.load(values, place_of(step));
    add_up(step, first_down, [&](Index down) {
      const Value other = builder.load(values, place_of(step + across) + down);
      const Value weight =
          bilateral_weight(own, other, across * across + down * down, spatial_scale, value_scale);
      builder.store(weights, weights_of(step, across) + down * pitch, weight);
      return std::pair(other, weight);
    });
  };
  const auto reuse = [&](Value step, Value across, Index first_down) {
    add_up(step + across, first_down, [&](Index down) {
      const Value other = builder.load(values, place_of(step) - down);
      return std::pair(other, builder.load(weights, weights_of(step, across) + down * (pitch - 1)));
    });
  };
  // Each pass also reuses the weights of the one before, so that its loads overlap arithmetic.
  const auto pass = [&](const std::function<void()>& body) {
    builder.when(thread < end + radius, body);
    builder.barrier();
  };
  const Value steps = min(columns - first_column, bilateral_strip) + radius;
  builder.repeat(steps + (radius + 1), [&](Value newest) {
    const Value step = newest - radius;
    pass([&] {
      const Value column = min(max(first_column + step, 0), columns - 1);
      const Value own =
          cast(in.load((image + column) * rows + min(max(row, 0), rows - 1)).real, type);
      reuse(step - 1, like(step, radius), -radius);
      weigh(step, like(step, 0), 1);
      const Value done = place_of(step - 1);
      out.store((image + first_column + step - (radius + 1)) * rows + row,
                builder.load(sums[0], done) / builder.load(sums[1], done),
                (step > radius) & (thread >= radius) & (thread < end));
      builder.store(values, place_of(newest), own);
      builder.store(sums[0], place_of(newest), own);
      builder.store(sums[1], place_of(newest), own - own + 1);
    });
    const auto advance = [&](Value across, Index first_down) {
      pass([&] {
        reuse(step, across - 1, first_down);
        weigh(step, across, -radius);
      });
    };
    builder.when(is_within(step, steps), [&] {
      advance(like(step, 1), 1);
      if (radius > 1)
        builder.repeat(like(step, radius - 1), [&](Value past) { advance(past + 2, -radius); });
    });
  });
}

void write_bilateral(ir::Builder& builder, Value rows, Value columns, Elements in, Elements out,
                     Value radius, Value spatial_scale, Value value_scale, Index fixed_radius) {
  const DType type = spatial_scale.type();
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const Value own = cast(in.load(pixel.place()).real, type);
    const ir::Variable total = builder.variable(like(own, 0));
    const ir::Variable weights = builder.variable(like(own, 0));
    builder.repeat(2 * radius + 1, [&](Value iteration) {
      const Value across = iteration - radius;
      const auto take = [&](Value down) {
        const Value other = cast(in.load(pixel.clamped(down, across)).real, type);
        const Value weight =
            bilateral_weight(own, other, down * down + across * across, spatial_scale, value_scale);
        total.set(multiply_add(weight, other, total.get()));
        weights.set(weights.get() + weight);
      };
      if (fixed_radius == 0)
        return builder.repeat(2 * radius + 1, [&](Value step) { take(step - radius); });
      for (Index down = -fixed_radius; down <= fixed_radius; ++down) take(like(across, down));
    });
    out.store(pixel.place(), total.get() / weights.get());
  });
}

void write_mean_shift(ir::Builder& builder, Value rows, Value columns, Elements in, Elements out,
                      Value radius, Value most_steps, Value most_square, Index channels) {
  const DType type = most_square.type();
  const Value zero = like(most_square, 0);
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const Value area = rows * columns;
    const Value start = (pixel.line - pixel.column) * rows * channels;
    const auto place = [&](Index channel, Value i, Value j) {
      return start + area * channel + j * rows + i;
    };
    const auto colour_at = [&](Index channel, Value i, Value j) {
      return cast(in.load(place(channel, i, j)).real, type);
    };
    const ir::Variable row = builder.variable(pixel.row);
    const ir::Variable column = builder.variable(pixel.column);
    std::vector<ir::Variable> colour;
    for (Index channel = 0; channel < channels; ++channel)
      colour.push_back(builder.variable(colour_at(channel, pixel.row, pixel.column)));
    const ir::Variable steps = builder.variable(most_steps);

    const auto step = [&] {
      const Value i = row.get();
      const Value j = column.get();
      // The count, the offsets from (i, j), and the channels.
      std::vector<ir::Variable> totals;
      for (Index part = 0; part < 3 + channels; ++part) totals.push_back(builder.variable(zero));
      for_range(max(j - radius, 0), min(j + radius + 1, columns), [&](Value across) {
        for_range(max(i - radius, 0), min(i + radius + 1, rows), [&](Value down) {
          std::vector<Value> parts = {like(zero, 1), cast(down - i, type), cast(across - j, type)};
          Value square = zero;
          for (Index channel = 0; channel < channels; ++channel) {
            const Value gap =
                parts.emplace_back(colour_at(channel, down, across)) - colour[channel].get();
            square = square + gap * gap;
          }
          for (size_t part = 0; part < parts.size(); ++part)
            totals[part].set(totals[part].get() + select(square <= most_square, parts[part], 0));
        });
      });
      const Value count = totals[0].get();
      const Value down = apply(Op::floor, totals[1].get() / count);
      const Value across = apply(Op::floor, totals[2].get() / count);
      const Value distance = apply(Op::fabs, down) + apply(Op::fabs, across);
      row.set(i + cast(down, i.type()));
      column.set(j + cast(across, j.type()));
      Value change = distance;
      for (Index channel = 0; channel < channels; ++channel) {
        const Value old = colour[channel].get();
        const Value next =
            select(count > 0, apply(Op::trunc, totals[3 + channel].get() / count), old);
        change = change + (next - old) * (next - old);
        colour[channel].set(next);
      }
      steps.set(select((distance > 0) & (change > 1), steps.get() - 1, 0));
    };
    builder.repeat_while([&] { return steps.get() > 0; }, step);
    for (Index channel = 0; channel < channels; ++channel)
      out.store(place(channel, pixel.row, pixel.column), colour[channel].get());
  });
}

void write_diffusion(ir::Builder& builder, Value rows, Value columns, Elements in, Elements scale,
                     Elements out, Value time_step, Index is_quadratic, Index follows_curvature) {
  for_each_pixel(builder, {rows, columns}, [&](const Pixel& pixel) {
    const Value own = in.load(pixel.place()).real;
    Value speed = like(own, 0);
    // The squares of the differences to the neighbours that are higher, and that are lower.
    Value rises = speed;
    Value falls = speed;
    for (const bool is_across : {false, true}) {
      const auto at = [&](int along, int aside) {
        return in.load(is_across ? pixel.clamped(aside, along) : pixel.clamped(along, aside)).real;
      };
      for (const int side : {-1, 1}) {
        const Value slope = at(side, 0) - own;
        const Value cross = (at(0, 1) - at(0, -1) + (at(side, 1) - at(side, -1))) * 0.25;
        const Value square = slope * slope + cross * cross;
        const Value u = square * scale.load(like(rows, 0)).real;
        const Value flux = slope * (is_quadratic != 0 ? 1 / (1 + u) : apply(Op::exp, -u));
        speed = speed + (follows_curvature != 0 ? flux / apply(Op::sqrt, square + 1e-10) : flux);
        rises = rises + max(slope, 0) * max(slope, 0);
        falls = falls + min(slope, 0) * min(slope, 0);
      }
    }
    if (follows_curvature != 0) speed = speed * apply(Op::sqrt, select(speed > 0, rises, falls));
    out.store(pixel.place(), own + time_step * speed);
  });
}

}  // namespace

Array bilateral(const Array& x, DType type, Index radius, double spatial_sigma,
                double value_sigma) {
  if (is_traced(x)) return traced::bilateral(x, type, radius, spatial_sigma, value_sigma);
  if (is_batched(x)) {
    return with_batch_along(3, x, [&](const Array& all) {
      return bilateral(all, type, radius, spatial_sigma, value_sigma);
    });
  }
  const auto scale = [&](double sigma) {
    return Scalar::of(std::max(-0.5 * std::numbers::log2e / sigma / sigma, -1e38), widened(type));
  };
  Array result = allocate(x.device(), type, x.shape());
  // A CPU is bound by arithmetic, and its barriers cost little.
  const Target& target = x.device().target();
  const int threads =
      threads_for(x.size(0) + 4 * radius, std::min(most_bilateral_threads, target.max_threads));
  const auto bytes = static_cast<size_t>((7 * radius + 8) * threads * size_of(widened(type)));
  if (target.runs_in_step && target.kind == TargetKind::cpu && radius > 0 &&
      4 * radius <= threads && bytes <= target.shared_bytes) {
    const Index made = ceil_div(x.size(0), ceil_div(x.size(0), threads - 2 * radius));
    const Index strips =
        ceil_div(x.size(1), bilateral_strip) * (x.elements() / x.size(0) / x.size(1));
    launch<write_bilateral_pairs>(
        "bilateral", x.device(), {ceil_div(x.size(0), made) * strips, threads}, x.size(0),
        x.size(1), x, Out{result}, made, scale(spatial_sigma), scale(value_sigma), Fixed{radius});
    return result;
  }
  launch_pixels<write_bilateral>("bilateral", x.device(), x.shape(), x, Out{result}, radius,
                                 scale(spatial_sigma), scale(value_sigma),
                                 Fixed{radius <= widest_unrolled_radius ? radius : 0});
  return result;
}

Array mean_shift(const Array& x, int channels, Index radius, double colour_distance,
                 Index most_steps) {
  // Each step rounds the colours to whole numbers, so the result has no slope.
  if (is_traced(x))
    return most_steps == 0
               ? x
               : mean_shift(stop_gradient(x), channels, radius, colour_distance, most_steps);
  Array result = allocate(x.device(), x.type(), x.shape());
  launch_pixels<write_mean_shift>("mean_shift", x.device(),
                                  with_extent(x.shape(), 2, x.size(2) / channels), x, Out{result},
                                  std::min(radius, std::max(x.size(0), x.size(1))), most_steps,
                                  Scalar::of(colour_distance * colour_distance,
                                             size_of(x.type()) == 8 ? DType::f64 : DType::f32),
                                  Fixed{channels});
  return result;
}

Array diffuse(const Array& x, const Diffusion& diffusion) {
  const Array down = gradient(x, 0);
  const Array across = gradient(x, 1);
  const Array energy = sum(down * down + across * across, every_axis);
  const Array ratio = scalar_like(x, static_cast<double>(x.elements()) / 2 / diffusion.conductance /
                                         diffusion.conductance) /
                      energy;
  // In a flat image nothing flows, whatever the scale.
  const Array scale = minimum(ratio, scalar_like(x, 1e38));
  if (is_traced(x) || is_batched(x)) return traced::diffuse(x, scale, diffusion);
  Array result = allocate(x.device(), x.type(), x.shape());
  launch_pixels<write_diffusion>(
      "diffuse", x.device(), x.shape(), x, scale, Out{result},
      Scalar::of(diffusion.time_step, x.type()),
      Fixed{diffusion.is_quadratic && !diffusion.follows_curvature ? 1 : 0},
      Fixed{diffusion.follows_curvature ? 1 : 0});
  return result;
}

}  // namespace kiln::ops
