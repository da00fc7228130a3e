// Loops of stencil steps, which share passes over memory, beside the same steps one at a time. The
// variants with a tiny cache or forced specialisation make the small cases do so too.
#include <cstdlib>

#include "support/naive.h"

#include <algorithm>

#include <cmath>

namespace {

using af::array;
using af::seq;
using naive::At;

struct Field {
  array own;
  naive::Array plain;
};

// Its values are small whole numbers, so every result is exact.
class Simulation {
 public:
  Simulation(unsigned seed, const af::dim4& dims, af::dtype type)
      : random_(seed), dims_(dims), type_(type) {
    for (Field& field : fields_) {
      field.plain = naive::whole_numbers(dims, 0, 99, random_);
      field.own = naive::to_device(field.plain, type);
    }
  }

  void run(int turns) {
    std::vector<unsigned> body(1 + below(3));
    for (unsigned& seed : body) seed = random_();
    const dim_t kept_turn = below(turns + 4);
    std::vector<Field> kept;
    for (int turn = 0; turn < turns; ++turn) {
      for (const unsigned seed : body) {
        random_.seed(seed);
        statement();
      }
      if (turn == kept_turn) kept.push_back(fields_[0]);
    }
    kept.insert(kept.end(), fields_.begin(), fields_.end());
    for (const Field& field : kept) ASSERT_TRUE(naive::matches(field.own, field.plain));
  }

 private:
  using Region = std::array<seq, 4>;

  dim_t below(dim_t bound) { return static_cast<dim_t>(random_() % bound); }
  int any_dim() { return static_cast<int>(below(dims_.ndims())); }
  static seq run_of(dim_t first, dim_t count) {
    return {static_cast<double>(first), static_cast<double>(first + count - 1)};
  }
  static auto part_of(array& x, const Region& at) { return x(at[0], at[1], at[2], at[3]); }
  array bounded(const array& x) const { return (x - 101 * af::floor(x / 101)).as(type_); }

  Field neighbour(const Field& x) {
    const int dim = any_dim();
    const dim_t extent = dims_[dim];
    const dim_t distance = std::min<dim_t>(1 + below(2), extent - 1) * (below(2) == 0 ? 1 : -1);
    constexpr std::array borders = {AF_PAD_PERIODIC, AF_PAD_PERIODIC, AF_PAD_ZERO,
                                    AF_PAD_CLAMP_TO_EDGE, AF_PAD_SYM};
    const af::borderType border = borders[below(borders.size())];
    const naive::Array plain = naive::generate(dims_, [&](At at) {
      const dim_t wanted = at[dim] + distance;
      at[dim] = border == AF_PAD_PERIODIC ? (wanted + extent) % extent
                : border != AF_PAD_SYM    ? std::clamp<dim_t>(wanted, 0, extent - 1)
                : wanted < 0              ? -1 - wanted
                                          : std::min(wanted, 2 * extent - 1 - wanted);
      return border == AF_PAD_ZERO && at[dim] != wanted ? 0 : x.plain[at];
    });
    std::array<int, 4> shifts{};
    shifts[dim] = static_cast<int>(-distance);
    if (border == AF_PAD_PERIODIC)
      return {af::shift(x.own, shifts[0], shifts[1], shifts[2]), plain};
    af::dim4 margin(0, 0, 0, 0);
    margin[dim] = std::abs(distance);
    array padded = af::pad(x.own, margin, margin, border);
    Region region = {af::span, af::span, af::span, af::span};
    region[dim] = run_of(margin[dim] + distance, extent);
    return {part_of(padded, region), plain};
  }

  void replace(Field& target, const Field& source) {
    Field total = target;
    for (dim_t term = 1 + below(3); term > 0; --term) {
      const Field next = neighbour(source);
      total = {total.own + next.own, zip(total.plain, next.plain, std::plus())};
    }
    target = {bounded(total.own), naive::generate(dims_, [&](const At& at) {
                return std::fmod(total.plain[at], 101);
              })};
    total = {};
    if (below(4) > 0) target.own.eval();
  }

  void update_interior(Field& target, Field& source) {
    const int dim = any_dim();
    const auto interior = [&](dim_t distance) {
      Region region = {af::span, af::span, af::span, af::span};
      for (int own = 0; own < dims_.ndims(); ++own)
        region[own] = run_of(own == dim ? 1 + distance : 1, dims_[own] - 2);
      return region;
    };
    const array total = part_of(source.own, interior(-1)) + part_of(source.own, interior(1));
    part_of(target.own, interior(0)) = bounded(total + part_of(target.own, interior(0)));
    target.plain = naive::generate(dims_, [&](const At& at) {
      for (int own = 0; own < dims_.ndims(); ++own) {
        if (at[own] == 0 || at[own] == dims_[own] - 1) return target.plain[at];
      }
      At before = at;
      At after = at;
      --before[dim];
      ++after[dim];
      return std::fmod(source.plain[before] + source.plain[after] + target.plain[at], 101);
    });
  }

  void copy_border(Field& target) {
    const int dim = any_dim();
    const dim_t border = below(2) * (dims_[dim] - 1);
    const dim_t source = below(2) == 0 ? 1 : dims_[dim] - 2;
    Region to = {af::span, af::span, af::span, af::span};
    Region from = to;
    to[dim] = run_of(border, 1);
    from[dim] = run_of(source, 1);
    const bool is_fixed = below(2) == 0;
    if (is_fixed) part_of(target.own, to) = 7;
    if (!is_fixed) part_of(target.own, to) = part_of(target.own, from);
    target.plain = naive::generate(dims_, [&](At at) {
      if (at[dim] == border && is_fixed) return 7.0;
      if (at[dim] == border) at[dim] = source;
      return target.plain[at];
    });
  }

  void mix_in_totals(Field& target, const Field& source) {
    const int dim = any_dim();
    const naive::Array largest =
        reduce(source.plain, dim, [](const naive::Line& line) { return std::ranges::max(line); });
    target = {bounded(target.own + af::flip(af::max(source.own, dim), 1)),
              naive::generate(dims_, [&](const At& at) {
                return std::fmod(
                    target.plain[at] + largest[{at[0], dims_[1] - 1 - at[1], at[2], 0}], 101);
              })};
    target.own.eval();
  }

  void statement() {
    Field& target = fields_[below(2)];
    Field& source = fields_[below(2)];
    const dim_t kind = below(10);
    if (kind < 4) return replace(target, source);
    if (kind < 7) return update_interior(target, source);
    kind < 9 ? copy_border(target) : mix_in_totals(target, source);
  }

  std::mt19937 random_;
  af::dim4 dims_;
  af::dtype type_;
  std::array<Field, 2> fields_;
};

TEST(StencilLoops, Random) {
  const std::array<af::dim4, 6> shapes = {
      {{131, 67}, {20'011}, {37, 23, 19}, {9, 1031}, {1100, 13}, {5, 4}}};
  const char* wanted = std::getenv("KILN_TEST_PROGRAMS");
  for (int seed = 0; seed < (wanted != nullptr ? std::stoi(wanted) : 30); ++seed) {
    SCOPED_TRACE(seed);
    Simulation(seed, shapes[seed % shapes.size()], seed % 5 == 0 ? s32 : f32).run(4 + seed % 9);
    if (HasFailure()) return;
  }
}

TEST(StencilLoops, LargeAndInexactKeepTheirBits) {
  const auto diffuse = [](bool waits) {
    af::setSeed(3);
    array u = af::randu(1203, 1051);
    array v = u * 2;
    const seq inner(1, af::end - 1);
    for (int step = 0; step < 23; ++step) {
      u = u + 0.2 * (af::shift(u, 1) + af::shift(u, -1) + af::shift(u, 0, 1) + af::shift(u, 0, -1) -
                     4 * u);
      u.eval();
      if (waits) af::sync();
    }
    for (int step = 0; step < 23; ++step) {
      v(inner, inner) = 0.3 * (v(seq(0, af::end - 2), inner) + v(seq(2, af::end), inner) +
                               v(inner, seq(2, af::end))) +
                        u(inner, inner);
      if (waits) af::sync();
    }
    return naive::to_host(v).values;
  };
  const naive::Line one_at_a_time = diffuse(true);
  for (int turn = 0; turn < 2; ++turn) EXPECT_TRUE(diffuse(false) == one_at_a_time);
}

}  // namespace
