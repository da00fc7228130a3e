// A view's transpose is another view, summed over the axes that read one element many times.
#include "compiler/codegen/affine_index.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/transposes.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

using Move = AxisMap::Multiple;
constexpr int nobody = -1;

// The steps that change the coordinate.
std::vector<Move> moves_of(const AxisMap& map, const Shape& shape) {
  std::vector<Move> moves(map.steps.begin(), map.steps.end());
  if (moves[0].axis == moves[1].axis) moves[0].factor += std::exchange(moves[1].factor, 0);
  std::erase_if(moves,
                [&](Move move) { return move.factor == 0 || extent_of(shape, move.axis) == 1; });
  return moves;
}

// The least and the greatest coordinate.
std::pair<Index, Index> reach_of(const AxisMap& map, const Shape& shape) {
  std::pair reach(map.offset, map.offset);
  for (const auto [axis, factor] : moves_of(map, shape))
    (factor < 0 ? reach.first : reach.second) += factor * (shape[axis] - 1);
  return reach;
}

// Reads zeros outside. An axis that stays inside gets no border, so its offset is an argument.
Array guarded_view(const Array& x, const Shape& shape, std::vector<AxisMap> axes) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    const auto [low, high] = reach_of(axes[axis], shape);
    axes[axis].border = low < 0 || high >= x.size(axis) ? Border::zero : Border::none;
  }
  return view(x, shape, std::move(axes));
}

// `x` among zeros, from `first` on.
Array placed(const Array& x, int axis, Index first, Index extent) {
  std::vector<AxisMap> axes = same_axes(x.rank());
  axes[axis].offset = -first;
  return guarded_view(x, with_extent(x.shape(), axis, extent), std::move(axes));
}

// Zeros follow each element, so that they lie this far apart.
Array spaced(const Array& x, int axis, Index distance) {
  if (distance == 1) return x;
  Shape split = appended(x.shape(), 1);
  std::rotate(split.begin() + axis, split.end() - 1, split.end());
  return reshape(placed(reshape(x, split), axis, 0, distance),
                 with_extent(x.shape(), axis, x.size(axis) * distance));
}

// The elements of `x` lie at `first` and on. Those past the border go to where they were read.
Array folded(const Array& x, int axis, Index first, Index extent, Border border) {
  const Index count = x.size(axis);
  if (border == Border::mirror) {
    const Array twice = folded(x, axis, first, 2 * extent, Border::periodic);
    return slice(twice, axis, {0, extent}) + slice(twice, axis, {2 * extent - 1, extent, -1});
  }
  if (border == Border::clamp) {
    Array result = cast(placed(x, axis, first, extent), widened(x.type()));
    const auto add_beyond = [&](Index edge, Index start, Index length) {
      if (length <= 0) return;
      const Array total = sum(slice(x, axis, {start, length}), axis_bit(axis));
      result = result + placed(total, axis, edge, extent);
    };
    add_beyond(0, 0, std::min(count, -first));
    const Index after = std::max<Index>(extent - first, 0);
    add_beyond(extent - 1, after, count - after);
    return result;
  }
  if (count == extent) return shift(x, with_extent(Indices::filled(x.rank(), 0), axis, first));
  const Index start = floor_div(first, extent) * extent - first;
  const Shape shape = with_extent(x.shape(), axis, extent);
  std::vector<AxisMap> axes = same_axes(x.rank());
  axes[axis] = {start, {{{axis, 1}, {x.rank(), extent}}}};
  const Array periods =
      guarded_view(x, appended(shape, ceil_div(count - start, extent)), std::move(axes));
  return reshape(sum(periods, axis_bit(x.rank())), shape);
}

// The transpose of a view whose borders are all zeros. Each axis of the source is solved for one
// axis of the view, its pivot. The view's other axes are summed over.
class Inversion {
 public:
  Inversion(const Array& read, const Shape& source, const std::vector<AxisMap>& axes)
      : source_(source), axes_(axes), shape_(read.shape()), owners_(read.rank(), nobody) {
    std::vector<int> uses(read.rank());
    for (const AxisMap& map : axes) {
      for (const Move move : moves_.emplace_back(moves_of(map, shape_))) ++uses[move.axis];
    }
    for (int axis = 0; axis < read.rank(); ++axis) {
      if (uses[axis] == 0 && shape_[axis] > 1) unused_ |= axis_bit(axis);
    }
    for (int axis = 0; axis < source.size(); ++axis) choose_pivot(axis, uses);
  }

  // A pivot must appear in no other equation, except as it does in a diagonal.
  bool is_solved() const {
    return std::ranges::all_of(moves_, [&](const std::vector<Move>& moves) {
      if (moves.empty()) return true;
      const int owner = owners_[moves[0].axis];
      if (moves.size() == 1) return moves_[owner].size() == 1;
      return owner != nobody && &moves_[owner] == &moves && owners_[moves[1].axis] == nobody;
    });
  }

  Array apply(Array x) const {
    if (unused_ != 0) x = sum(x, unused_);
    Shape shape = source_;
    std::vector<AxisMap> back(x.rank());
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (owners_[axis] != nobody || x.size(axis) == 1) continue;
      back[axis] = AxisMap::from(shape.size());
      shape = appended(shape, x.size(axis));
    }
    for (int axis = 0; axis < source_.size(); ++axis) {
      const std::vector<Move>& moves = moves_[axis];
      const Index offset = axes_[axis].offset;
      if (moves.empty()) {
        // One position was read. Where it can, that keeps its axis, so a transpose stays one.
        const auto own = static_cast<size_t>(axes_[axis].steps[0].axis);
        if (own < back.size() && back[own].steps[0].factor == 0 &&
            x.size(static_cast<int>(own)) == 1) {
          back[own] = AxisMap::from(axis, -offset);
        } else if (source_[axis] > 1 || offset != 0) {
          x = reshape(x, appended(x.shape(), 1));
          back.push_back(AxisMap::from(axis, -offset));
        }
      } else if (const auto [pivot, factor] = moves[0]; owners_[pivot] == axis) {
        const Index sign = factor < 0 ? -1 : 1;
        x = spaced(x, pivot, sign * factor);
        back[pivot] = AxisMap::from(axis, -sign * offset, sign);
        if (moves.size() > 1)
          back[pivot].steps[1] = {back[moves[1].axis].steps[0].axis, -sign * moves[1].factor};
      } else {
        shape[axis] = 1;
      }
    }
    x = guarded_view(x, shape, std::move(back));
    if (shape.size() > source_.size())
      x = reshape(sum(x, every_axis << source_.size()),
                  {shape.begin(), shape.begin() + source_.size()});
    return on_diagonals(x);
  }

 private:
  // The pivot comes first among the moves. The longer it is, the shorter the sum.
  void choose_pivot(int axis, const std::vector<int>& uses) {
    std::vector<Move>& moves = moves_[axis];
    if (moves.empty()) return;
    const auto merit = [&](Move move) {
      return std::pair(uses[move.axis] == 1, shape_[move.axis]);
    };
    if (merit(moves.back()) > merit(moves.front())) std::swap(moves.front(), moves.back());
    if (int& owner = owners_[moves[0].axis]; owner == nobody) owner = axis;
  }

  // An axis that follows another's pivot has one position for each of that other's.
  Array on_diagonals(Array x) const {
    for (int axis = 0; axis < source_.size(); ++axis) {
      const int owner = moves_[axis].empty() ? axis : owners_[moves_[axis][0].axis];
      if (owner == axis) continue;
      const auto bound = [&](int own, int other) {
        return (source_[own] + std::abs(axes_[own].offset)) * std::abs(moves_[other][0].factor);
      };
      const DType type = index_type(std::max(bound(axis, owner), bound(owner, axis)));
      const auto scaled = [&](int own, int other) {
        const Array at = coordinate(x.device(), type, source_, own);
        return (at - integer_like(at, axes_[own].offset)) *
               integer_like(at, moves_[other][0].factor);
      };
      x = select(equal(scaled(axis, owner), scaled(owner, axis)), x, scalar_like(x, 0));
    }
    return x;
  }

  const Shape& source_;
  const std::vector<AxisMap>& axes_;
  Shape shape_;
  std::vector<std::vector<Move>> moves_;  // For each axis of the source.
  std::vector<int> owners_;               // For each of the view, that of which it is the pivot.
  AxisSet unused_ = 0;
};

// For any view, but slow. AffineIndex 0 collects what was read outside.
Array by_positions(const Array& read, const Shape& source, const std::vector<AxisMap>& axes) {
  const Index count = element_count(source);
  const Array numbers = iota(read.device(), index_type(count + 1), source);
  const Array positions = view(numbers + integer_like(numbers, 1), read.shape(), axes);
  const Array totals =
      transposed_gather(laid_along(read, 0, 1), {count + 1}, 0, laid_along(positions, 0, 1));
  return reshape(slice(totals, 0, {1, count}), source);
}

}  // namespace

Array transposed_view(const Array& read, const Shape& source, const std::vector<AxisMap>& axes) {
  // The source is first taken to go on past those borders that repeat its elements.
  Shape extended = source;
  std::vector<AxisMap> inside = axes;
  std::vector<std::pair<int, Index>> folds;
  for (int axis = 0; axis < source.size(); ++axis) {
    const auto [low, high] = reach_of(axes[axis], read.shape());
    if (axes[axis].border <= Border::zero || (low >= 0 && high < source[axis])) continue;
    extended[axis] = high - low + 1;
    inside[axis].offset -= low;
    folds.emplace_back(axis, low);
  }
  const Inversion inversion(read, extended, inside);
  if (!inversion.is_solved()) return by_positions(read, source, axes);
  Array result = inversion.apply(read);
  for (const auto& [axis, first] : folds)
    result = folded(result, axis, first, source[axis], axes[axis].border);
  return result;
}

}  // namespace kiln::ops
