#include "graph/window.h"

#include <cstdlib>

namespace kiln {
namespace {

struct Interval {
  Index first, length;
};

// Of the offsets, leaving out the axes whose strides are multiples of `period`, unless that is 0.
Interval interval_of(const Window& window, Index period) {
  Interval interval = {window.offset, 1};
  for (int axis = 0; axis < window.shape.size(); ++axis) {
    const Index stride = window.strides[axis];
    if (window.shape[axis] == 1 || (period != 0 && stride % period == 0)) continue;
    const Index reach = (window.shape[axis] - 1) * stride;
    interval.first += std::min<Index>(reach, 0);
    interval.length += std::abs(reach);
  }
  return interval;
}

// As two columns of a matrix are, modulo the length of its rows.
bool are_apart_modulo(Index period, const Window& a, const Window& b) {
  const Interval own = interval_of(a, period);
  const Interval other = interval_of(b, period);
  if (own.length + other.length > period) return false;
  Index gap = (other.first - own.first) % period;
  gap += gap < 0 ? period : 0;
  return gap >= own.length && gap + other.length <= period;
}

}  // namespace

bool may_overlap(const Window& a, const Window& b) {
  const Interval own = interval_of(a, 0);
  const Interval other = interval_of(b, 0);
  if (own.first + own.length <= other.first || other.first + other.length <= own.first)
    return false;
  if (a.offset == b.offset) return true;
  for (const Window* window : {&a, &b}) {
    for (int axis = 0; axis < window->shape.size(); ++axis) {
      const Index period = std::abs(window->strides[axis]);
      if (window->shape[axis] > 1 && period > 1 && are_apart_modulo(period, a, b)) return false;
    }
  }
  return true;
}

bool coincide(const Window& a, const Window& b) {
  if (a.offset != b.offset) return false;
  for (int own = 0, other = 0;; ++own, ++other) {
    while (own < a.shape.size() && a.shape[own] == 1) ++own;
    while (other < b.shape.size() && b.shape[other] == 1) ++other;
    if (own == a.shape.size() || other == b.shape.size())
      return own == a.shape.size() && other == b.shape.size();
    if (a.shape[own] != b.shape[other] || a.strides[own] != b.strides[other]) return false;
  }
}

bool ascends(const Shape& shape, const Strides& strides) {
  Index longest = 0;
  for (int axis = 0; axis < strides.size(); ++axis) {
    if (shape[axis] == 1 || strides[axis] == 0) continue;
    if (std::abs(strides[axis]) < std::exchange(longest, std::abs(strides[axis]))) return false;
  }
  return true;
}

std::optional<Strides> restrided(const Shape& from, const Strides& strides, const Shape& to) {
  Strides result = to;
  int source = 0;
  Index left = 1;  // Of the run that is being dealt out.
  Index stride = 1;
  for (int axis = 0; axis < to.size(); ++axis) {
    for (; left % to[axis] != 0; left *= from[source++]) {
      if (left == 1) stride = strides[source];
      if (from[source] > 1 && strides[source] != stride * left) return std::nullopt;
    }
    result[axis] = stride;
    stride *= to[axis];
    left /= to[axis];
  }
  return result;
}

}  // namespace kiln
