#include "ops/linear/banded.h"

#include "exec/evaluate.h"
#include "exec/launch.h"
#include "ops/data/arrange.h"
#include "ops/derivation.h"
#include "ops/linear/matmul.h"
#include "ops/linear/solve.h"
#include "ops/maths/maths.h"
#include "ops/maths/number.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using ir::Value;

// A thread keeps at most this many numbers of the rows that it is working on.
constexpr Index largest_front = 100;
// From this length on, one thread is too slow for a system, unless there are many.
constexpr Index long_system = 1024;
constexpr Index least_block = 64;

// The part of a row from the current column on, and then its right-hand side.
using BandRow = std::vector<Number>;

// Each thread solves for one right-hand side, and neighbours in memory belong to neighbouring
// threads. It begins `lower` rows above the matrix, as if an identity stood there.
void write_band_solver(ir::Builder& builder, Elements diagonals, Elements sides, Elements factors,
                       Elements x, Value count, Value side, Index lower, Index upper,
                       Index shares_matrix) {
  const Value own = global_thread(builder, x.index_type());
  const Index reach = lower + upper;
  const auto cells = [&](Index length) {
    std::vector<Cell> row;
    for (Index at = 0; at < length; ++at) row.emplace_back(builder, x.type());
    return row;
  };
  const auto factor_at = [&](Value row, Index at) { return (row * reach + at) * count + own; };
  builder.when(own < count, [&] {
    const Number zero = Cell(builder, x.type()).get();
    const Number one = {like(zero.real, 1), zero.imag};
    const auto loaded = [&](Value row) {
      BandRow numbers;
      for (Index at = 0; at <= reach; ++at) {
        const Value column = row + (at - lower);
        const Value place = side * (reach - at) + column;
        numbers.push_back(diagonals.load(shares_matrix != 0 ? place : place * count + own,
                                         (row < side) & (column >= 0) & (column < side)));
      }
      numbers.push_back(sides.load(row * count + own, row < side));
      return numbers;
    };

    std::vector<std::vector<Cell>> waiting;
    for (Index row = 0; row < lower; ++row) waiting.emplace_back(cells(reach + 1))[row].set(one);
    builder.repeat(side + lower, [&](Value newest) {
      std::vector<BandRow> rows(lower);
      for (Index row = 0; row < lower; ++row) {
        for (const Cell& cell : waiting[row]) rows[row].push_back(cell.get());
        rows[row].insert(rows[row].end() - 1, zero);
      }
      rows.push_back(loaded(newest));
      BandRow& pivot = rows.front();
      const auto size_of_lead = [](const BandRow& row) {
        return apply(ir::Op::fabs, rank_of(row[0]));
      };
      for (BandRow& row : std::span(rows).subspan(1)) {
        const Value swaps = size_of_lead(row) > size_of_lead(pivot);
        for (size_t at = 0; at < row.size(); ++at) {
          const Number chosen = choose(swaps, row[at], pivot[at]);
          row[at] = choose(swaps, pivot[at], row[at]);
          pivot[at] = chosen;
        }
      }
      const Value step = newest - lower;
      for (Index at = 0; at <= reach; ++at) {
        const Number scaled = pivot[at + 1] / pivot[0];
        if (at < reach) factors.store(factor_at(step, at), scaled, step >= 0);
        if (at == reach) x.store(step * count + own, scaled, step >= 0);
        for (Index row = 0; row < lower; ++row)
          waiting[row][at].set(rows[row + 1][at + 1] - rows[row + 1][0] * scaled);
      }
    });

    const std::vector<Cell> later = cells(reach);
    builder.repeat(side, [&](Value done) {
      const Value row = side - 1 - done;
      Number value = x.load(row * count + own);
      for (Index at = reach; at-- > 0;) {
        value = value - factors.load(factor_at(row, at)) * later[at].get();
        later[at].set(at > 0 ? later[at - 1].get() : value);
      }
      x.store(row * count + own, value);
    });
  });
}

Array solve_in_threads(const Array& diagonals, Band band, const Array& b) {
  const Index side = b.size(0);
  const Index count = b.size(1) * b.size(2);
  const bool shares_matrix = diagonals.size(2) == 1;
  const Index length = side * band.width();
  const Array matrices =
      shares_matrix ? diagonals
                    : broadcast(permute(reshape(diagonals, {length, 1, b.size(2)}), {1, 2, 0}),
                                {b.size(1), b.size(2), length});
  const Array sides = permute(b, {1, 2, 0});
  return with_threads(b.device(), [&](int most_threads) {
    const bool is_gpu = b.device().target().kind == TargetKind::gpu;
    const int threads = std::min<int>(most_threads, is_gpu ? 64 : count > 16 ? 256 : 16);
    const Array factors = allocate(b.device(), b.type(), {count, band.width() - 1, side});
    const Array x = allocate(b.device(), b.type(), sides.shape());
    launch<write_band_solver>("solve_banded", b.device(), {ceil_div(count, threads), threads},
                              matrices, sides, Out{factors}, Out{x}, count, side, Fixed{band.lower},
                              Fixed{band.upper}, Fixed{shares_matrix});
    return permute(x, {2, 0, 1});
  });
}

// `count` elements from `first` on, `step` apart, of which those outside are 0.
Array spaced(const Array& x, Index first, Index count, Index step = 1) {
  std::vector<AxisMap> axes = same_axes(x.rank());
  axes[0] = AxisMap::from(0, first, step, Border::zero);
  return view(x, with_extent(x.shape(), 0, count), std::move(axes));
}

// Row i is below[i] x[i - 1] + middle[i] x[i] + above[i] x[i + 1].
struct Tridiagonal {
  Array below, middle, above;

  static Tridiagonal of(const Array& diagonals) {
    const auto part = [&](Index which) {
      return spaced(slice(diagonals, 1, {which, 1}), 1 - which, diagonals.size(0));
    };
    return {part(2), part(1), part(0)};
  }
  Array diagonals() const {
    const Index side = middle.size(0);
    return join(std::array{spaced(above, -1, side), middle, spaced(below, 1, side)}, 1);
  }
  // Then elimination is stable in any order. It waits.
  bool is_dominant() const {
    const Array holds = less_equal(magnitude(below) + magnitude(above), magnitude(middle));
    return first_element(all(holds, every_axis)).real != 0;
  }
};

// Cyclic reduction: the odd unknowns are eliminated all at once, which leaves half of the system.
Array solve_by_halving(const Tridiagonal& a, const Array& b) {
  const Index side = b.size(0);
  if (side < long_system / 8) return solve_in_threads(a.diagonals(), {1, 1}, b);
  const Index evens = ceil_div(side, 2);
  const auto even = [&](const Array& x) { return slice(x, 0, {0, evens, 2}); };
  const auto odd = [&](const Array& x) { return slice(x, 0, {1, side / 2, 2}); };
  const auto scaled = [&](const Array& x) { return odd(x) / odd(a.middle); };
  const auto from_before = [&](const Array& x) {
    return even(a.below) * spaced(scaled(x), -1, evens);
  };
  const auto from_after = [&](const Array& x) {
    return even(a.above) * spaced(scaled(x), 0, evens);
  };
  const Array zero = scalar_like(b, 0);
  const Tridiagonal half = {zero - from_before(a.below),
                            even(a.middle) - from_before(a.above) - from_after(a.below),
                            zero - from_after(a.above)};
  const Array sides = even(b) - from_before(b) - from_after(b);
  evaluate(std::array{half.below, half.middle, half.above, sides});

  const Array known = solve_by_halving(half, sides);
  const Array others = (odd(b) - odd(a.below) * spaced(known, 0, side / 2) -
                        odd(a.above) * spaced(known, 1, side / 2)) /
                       odd(a.middle);
  Array x = allocate(b.device(), b.type(), b.shape());
  const Slice columns = {0, b.size(1)};
  const Slice batches = {0, b.size(2)};
  overwrite(x, std::array{Slice{0, evens, 2}, columns, batches}, known);
  overwrite(x, std::array{Slice{1, side / 2, 2}, columns, batches}, others);
  return x;
}

// The dense matrices of these extents whose corner is at (start, start), in four axes.
Array dense_part(const Array& diagonals, Band band, Index start, Index rows, Index columns) {
  const AxisMap which = {band.upper, {{{0, 1}, {1, -1}}}, Border::zero};
  return view(diagonals, {rows, columns, diagonals.size(2), 1},
              {AxisMap::from(1, start), which, AxisMap::from(2)});
}

// Dense LU factors take a block of columns at a time, with the rows that reach into it.
Array solve_in_blocks(const Array& diagonals, Band band, const Array& b) {
  const Index side = b.size(0);
  const Index block = std::max(least_block, band.lower);
  const Array sides = reshape(b, {side, b.size(1), b.size(2), 1});
  const auto from = [](const Array& x, int axis, Index first) {
    return slice(x, axis, {first, x.size(axis) - first});
  };
  const auto times = [](const Array& lhs, const Array& rhs) {
    return matmul(lhs, MatrixForm::plain, rhs, MatrixForm::plain);
  };
  struct BlockRow {
    Array triangle;
    Array rest;  // The right-hand sides, and then the later columns.
  };
  std::vector<BlockRow> finished;
  std::optional<Array> carried;
  for (Index start = 0; start < side; start += block) {
    const Index own = std::min(block, side - start);
    const Index rows = std::min(own + band.lower, side - start);
    const Index columns = std::min(own + band.width() - 1, side - start);
    Array front = join(std::array{slice(sides, 0, {start, rows}),
                                  dense_part(diagonals, band, start, rows, columns)},
                       1);
    if (carried) {
      const Index old = carried->size(0);
      const Array widened = resized(*carried, with_extent(front.shape(), 0, old));
      front = old == rows ? widened : join(std::array{widened, from(front, 0, old)}, 0);
    }
    evaluate(front);
    const Lu factors = lu(slice(front, 1, {b.size(1), own}));
    const Array given = slice(front, 1, {0, b.size(1)});
    const Array rest =
        gather(own == columns ? given : join(std::array{given, from(front, 1, b.size(1) + own)}, 1),
               0, permutation_of(factors.pivots, rows));
    const Array triangle = slice(factors.packed, 0, {0, own});
    const Array top = substitute(triangle, slice(rest, 0, {0, own}), false, true);
    finished.push_back({triangle, top});
    carried.reset();
    if (rows > own) carried = from(rest, 0, own) - times(from(factors.packed, 0, own), top);
  }

  Array x = allocate(b.device(), b.type(), sides.shape());
  for (Index end = side; !finished.empty(); finished.pop_back()) {
    const auto& [triangle, rest] = finished.back();
    Array known = slice(rest, 1, {0, b.size(1)});
    if (const Index later = rest.size(1) - b.size(1); later > 0)
      known = known - times(from(rest, 1, b.size(1)), slice(x, 0, {end, later}));
    end -= triangle.size(0);
    const std::array<Slice, 4> region = {
        {{end, triangle.size(0)}, {0, b.size(1)}, {0, b.size(2)}, {0, 1}}};
    overwrite(x, region, substitute(triangle, known, true, false));
  }
  return reshape(x, b.shape());
}

Array traced_banded(const Array& diagonals, Band band, const Array& b) {
  Derivation step({&diagonals, &b});
  step.keep(diagonals);
  step.keep_result();
  return step.finish(solve_banded(diagonals, band, b), [band](Pullback& back) {
    const Array& own = back.kept(0);
    // Of the transpose, element (j, k) is element (j + k - lower, width - 1 - k).
    const AxisMap along_row = {-band.lower, {{{0, 1}, {1, 1}}}, Border::zero};
    const Array flipped = view(
        own, own.shape(), {along_row, AxisMap::from(1, band.width() - 1, -1), AxisMap::from(2)});
    const Array of_sides = back.guarded(
        solve_banded(conjugate(flipped), {band.upper, band.lower}, back.cotangent), column_axis);
    if (back.wants(1)) back.add(1, of_sides);
    if (!back.wants(0)) return;
    const Array& x = back.result();
    const Shape shape = {x.size(0), band.width(), x.size(2), x.size(1)};
    const AxisMap along_column = {-band.upper, {{{0, 1}, {1, 1}}}, Border::zero};
    const Array terms = view(of_sides, shape, {along_column, AxisMap::from(3), AxisMap::from(2)}) *
                        view(conjugate(back.guarded(x, column_axis)), with_extent(shape, 1, 1),
                             {AxisMap::from(0), AxisMap::from(3), AxisMap::from(2)});
    back.add(0,
             reshape(scalar_like(x, 0) - sum(terms, axis_bit(3)), {shape[0], shape[1], shape[2]}));
  });
}

}  // namespace

Array solve_banded(const Array& diagonals, Band band, const Array& b) {
  if (is_traced(diagonals, b)) return traced_banded(diagonals, band, b);
  const Index side = b.size(0);
  const Index count = b.size(1) * b.size(2);
  if (band.width() == 1) return b / diagonals;
  if (band.lower == 1 && band.upper == 1 && side >= std::max(long_system, 64 * count)) {
    if (const auto a = Tridiagonal::of(diagonals); a.is_dominant()) return solve_by_halving(a, b);
  }
  if ((band.lower + 1) * (band.width() + 1) <= largest_front)
    return solve_in_threads(diagonals, band, b);
  const Array sides = diagonals.size(2) == 1 ? reshape(b, {side, count, 1}) : b;
  return reshape(solve_in_blocks(diagonals, band, sides), b.shape());
}

}  // namespace kiln::ops
