// A group makes one histogram. It adds in fixed point, so the order of its threads does not matter.
#include "ops/vision/gradient_histograms.h"

#include <cmath>
#include <numbers>

#include "exec/evaluate.h"
#include "ops/image/pixels.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

constexpr double full_turn = 2 * std::numbers::pi;
constexpr int most_probes = 256;

int bin_count(Cells cells) {
  return cells == Cells::single ? single_cell_bins : cells == Cells::square ? 128 : 272;
}

// atan2 in turns, within 2e-7 of a turn. The C library's is many times slower on the CPU.
Value direction_of(Value y, Value x) {
  // A least-squares fit of atan(t) / t on [0, 1], in powers of t squared.
  constexpr std::array terms = {0.99999663, -0.33318301, 0.19813200, -0.13247467,
                                0.07981017, -0.03372501, 0.00684231};
  const Value height = apply(Op::fabs, y);
  const Value width = apply(Op::fabs, x);
  const Value is_steep = height > width;
  const Value ratio = select(is_steep, width, height) / (select(is_steep, height, width) + 1e-30);
  Value series = like(x, terms.back() / full_turn);
  for (size_t power = terms.size() - 1; power-- > 0;)
    series = series * (ratio * ratio) + terms[power] / full_turn;
  const Value octant = series * ratio;
  const Value quadrant = select(is_steep, 0.25 - octant, octant);
  return apply(Op::copysign, select(x < 0, 0.5 - quadrant, quadrant), y);
}

// A position between the s32 `lower` and the next.
struct Between {
  explicit Between(Value position)
      : lower(cast(apply(Op::floor, position), DType::s32)),
        fraction(position - apply(Op::floor, position)) {}

  // The parts of an amount that the two get.
  std::array<Value, 2> shares(Value amount) const {
    return {amount - amount * fraction, amount * fraction};
  }

  Value lower, fraction;
};

// One pixel, whose place and direction have been turned, and are in the window's units and turns.
struct Sample {
  Value x, y, direction, amount;
};

using AddToBin = std::function<void(Value bin, Value amount, Value guard)>;

// `count` is a power of two.
void add_to_cell(const AddToBin& add, Value cell, int count, Value direction, Value amount,
                 Value guard) {
  const Between bin(direction * count);
  const auto shares = bin.shares(amount);
  for (const int next : {0, 1})
    add(cell * count + ((bin.lower + next) & (count - 1)), shares[next], guard);
}

void add_to_squares(const AddToBin& add, const Sample& sample) {
  const Between row(sample.y + 1.5);
  const Between column(sample.x + 1.5);
  const auto exists = [](Value place) { return equal(place & ~3, 0); };
  for (const int down : {0, 1}) {
    const auto shares = column.shares(row.shares(sample.amount)[down]);
    for (const int across : {0, 1}) {
      const Value i = row.lower + down;
      const Value j = column.lower + across;
      add_to_cell(add, i * 4 + j, 8, sample.direction, shares[across], exists(i) & exists(j));
    }
  }
}

void add_to_rings(const AddToBin& add, const Sample& sample, Value distance) {
  // The rings end at 6, 11 and 15.
  const Value radius = distance * 15;
  const Between ring(
      select(radius < 6, radius / 6,
             select(radius < 11, (radius - 1) / 5, min((radius - 3) / 4, 2.999999))));
  const Between sector(direction_of(sample.y, sample.x) * 8);
  const std::array rings = {ring.lower,
                            select(ring.fraction > 0.5, ring.lower + 1, ring.lower - 1)};
  for (const int other : {0, 1}) {
    const auto shares = sector.shares(ring.shares(sample.amount)[other]);
    for (const int next : {0, 1}) {
      const Value outer_cell = rings[other] * 8 - 7 + ((sector.lower + next) & 7);
      add_to_cell(add, select(rings[other] > 0, outer_cell, 0), 16, sample.direction, shares[next],
                  (rings[other] >= 0) & (rings[other] < 3));
    }
  }
}

void write_histograms(ir::Builder& builder, Elements image, Value height, Value width,
                      Elements rows, Elements columns, Elements angles, Elements samples,
                      Value sample_count, Value unit, Elements out, Index layout) {
  const auto cells = static_cast<Cells>(layout);
  const DType type = height.type();
  const int bins = bin_count(cells);
  const auto share_out = [&](Value count, const std::function<void(Value)>& body) {
    builder.repeat((count + (builder.threads() - 1)) / builder.threads(), [&](Value iteration) {
      const Value item = iteration * builder.threads() + cast(builder.thread(), type);
      builder.when(item < count, [&] { body(item); });
    });
  };
  const Value spot = cast(builder.group(), type);
  const Value spot_row = cast(rows.load(spot).real, DType::f32);
  const Value spot_column = cast(columns.load(spot).real, DType::f32);
  const auto field = [&](Value sample, int which) {
    return samples.load(sample + sample_count * which).real;
  };
  // A pixel at or past the image's edge has no gradient. The spot itself is read in its place.
  const auto patch_of = [&](Value sample) {
    const Value row = spot_row + field(sample, 0);
    const Value column = spot_column + field(sample, 1);
    const Value is_inside = (row > 0) & (row < cast(height - 1, DType::f32)) & (column > 0) &
                            (column < cast(width - 1, DType::f32));
    return std::pair(Patch(image, height, select(is_inside, row, spot_row),
                           select(is_inside, column, spot_column)),
                     is_inside);
  };

  const ir::MemoryId totals = builder.shared(DType::s32, bins);
  share_out(like(height, bins),
            [&](Value bin) { builder.store(totals, bin, builder.integer(0, DType::s32)); });
  // The window's contrast bounds its gradients, and so sets a scale at which no total overflows.
  // Blur grows with the window, so a fixed number of probes see all that there is.
  const Value centre = Patch(image, height, spot_row, spot_column)(0, 0);
  const ir::Variable contrast = builder.variable(like(unit, 0));
  const Value stride = (sample_count + (most_probes - 1)) / most_probes;
  share_out(sample_count / stride, [&](Value probe) {
    const Value brightness = patch_of(probe * stride).first(0, 0);
    contrast.set(max(contrast.get(), apply(Op::fabs, brightness - centre)));
  });
  const Value most = 2e9 / cast(sample_count, DType::f32);
  const Value scale = most / (3 * builder.reduce(Op::max, contrast.get(), builder.threads()));
  builder.barrier();

  const AddToBin add = [&](Value bin, Value amount, Value guard) {
    builder.atomic(Op::add, totals, bin, cast(amount + 0.5, DType::s32), guard);
  };
  const Value angle = angles.exists() ? angles.load(spot).real : like(unit, 0);
  const Value cosine = apply(Op::cos, angle * full_turn) / unit;
  const Value sine = apply(Op::sin, angle * full_turn) / unit;
  share_out(sample_count, [&](Value sample) {
    const auto [pixel, is_inside] = patch_of(sample);
    const Value right = (pixel(0, 1) - pixel(0, -1)) * scale;
    const Value up = (pixel(-1, 0) - pixel(1, 0)) * scale;
    const Value strength = apply(Op::sqrt, right * right + up * up) * field(sample, 2);
    const Value amount = select(is_inside, select(strength > most, most, strength), 0);
    const Value direction = direction_of(up, right);
    if (cells == Cells::single) {
      const Value bin = cast(direction * bins + (bins / 2.0 + 0.5), DType::s32);
      return add(select(bin < bins, bin, 0), amount, {});
    }
    const Value down = field(sample, 0);
    const Value across = field(sample, 1);
    const Sample turned = {across * cosine - down * sine, across * sine + down * cosine,
                           direction - angle, amount};
    if (cells == Cells::square) return add_to_squares(add, turned);
    add_to_rings(add, turned, apply(Op::sqrt, down * down + across * across) / unit);
  });
  builder.barrier();
  share_out(like(height, bins),
            [&](Value bin) { out.store(spot * bins + bin, builder.load(totals, bin)); });
}

double cell_side(double scale) { return 3 * scale; }
// To the corner of 4 by 4 cells, which also draw on half a cell beyond them.
double descriptor_reach(double scale) { return 2.5 * std::numbers::sqrt2 * cell_side(scale); }

// 0 for a pixel that does not count.
double weight_at(Cells cells, double scale, double distance) {
  const auto bell = [&](double deviation) {
    return std::exp(-distance * distance / (2 * deviation * deviation));
  };
  if (cells == Cells::single) return bell(1.5 * scale);
  const double reach = descriptor_reach(scale);
  if (cells == Cells::square) return distance < reach ? bell(2 * cell_side(scale)) : 0;
  return distance <= std::round(reach) ? std::exp(-2 * distance / std::round(reach)) : 0;
}

Array samples_of(Device& device, Cells cells, double scale) {
  const auto radius =
      static_cast<int>(std::lround(cells == Cells::single ? 4.5 * scale : descriptor_reach(scale)));
  std::array<std::vector<float>, 3> fields;
  for (int across = -radius; across <= radius; ++across) {
    for (int down = -radius; down <= radius; ++down) {
      const double weight = weight_at(cells, scale, std::sqrt(down * down + across * across));
      if (weight == 0) continue;
      fields[0].push_back(static_cast<float>(down));
      fields[1].push_back(static_cast<float>(across));
      fields[2].push_back(static_cast<float>(weight));
    }
  }
  std::vector<float> table;
  for (const auto& field : fields) table.insert(table.end(), field.begin(), field.end());
  return upload(device, DType::f32, {std::ssize(fields[0]), 3}, table.data());
}

}  // namespace

Neighbourhood::Neighbourhood(Device& device, Cells cells, double scale)
    : cells(cells),
      unit(cells == Cells::polar ? std::round(descriptor_reach(scale)) : cell_side(scale)),
      samples(samples_of(device, cells, scale)) {}

Array gradient_histograms(const Array& image, const Spots& spots, const Array& angles,
                          const Neighbourhood& window) {
  Array histograms = allocate(image.device(), DType::f32, {bin_count(window.cells), spots.count()});
  with_threads(image.device(), [&](int threads) {
    launch<write_histograms>("gradient_histograms", image.device(), {spots.count(), threads}, image,
                             image.size(0), image.size(1), spots.rows, spots.columns, angles,
                             window.samples, window.samples.size(0),
                             Scalar::of(window.unit, DType::f32), Out{histograms},
                             Fixed{static_cast<Index>(window.cells)});
  });
  return histograms;
}

}  // namespace kiln::ops
