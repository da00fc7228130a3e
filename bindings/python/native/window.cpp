#include "window.h"

#include <numeric>

#include "ops/data/arrange.h"

namespace kiln::python {
namespace {

// The frame's axes in the order in which the window shows them, and then those that it drops.
Indices shown_order(const Window& window) {
  Indices order = Indices::filled(window.frame.size(), 0);
  Index* next = std::copy_if(window.sources.begin(), window.sources.end(), order.begin(),
                             [](Index source) { return source != Window::new_axis; });
  for (int axis = 0; axis < window.frame.size(); ++axis) {
    if (std::ranges::count(window.sources, axis) == 0) *next++ = axis;
  }
  return order;
}

// If the shapes differ only in axes of extent 1, the window from one to the other.
std::optional<Window> with_other_unit_axes(const Shape& from, const Shape& to) {
  Window window = Window::whole(from);
  window.shape = to;
  window.sources = Indices::filled(to.size(), Window::new_axis);
  int source = 0;
  for (int axis = 0; axis < to.size(); ++axis) {
    if (to[axis] == 1) continue;
    while (source < from.size() && from[source] == 1) ++source;
    if (source == from.size() || from[source] != to[axis]) return std::nullopt;
    window.sources[axis] = source++;
  }
  return window;
}

}  // namespace

Window Window::whole(const Shape& shape) {
  Window window = {.frame = shape, .sources = shape, .shape = shape};
  window.region.reserve(shape.size());
  for (const Index extent : shape) window.region.push_back({0, extent});
  std::iota(window.sources.begin(), window.sources.end(), 0);
  return window;
}

Window Window::permuted(const Shape& shape, const Indices& order) {
  Window window = whole(shape);
  window.sources = order;
  for (int axis = 0; axis < shape.size(); ++axis) window.shape[axis] = shape[order[axis]];
  return window;
}

Window Window::then(const Window& inner) const {
  Window result = {start, frame, region, inner.sources, inner.shape};
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (sources[axis] == new_axis) continue;
    const Slice& part = inner.region[axis];
    Slice& outer = result.region[sources[axis]];
    outer = {outer.first + part.first * outer.step, part.count,
             part.count > 1 ? outer.step * part.step : 1};
  }
  for (Index& source : result.sources) source = source == new_axis ? new_axis : sources[source];
  return result;
}

std::optional<Window> Window::reshaped(const Shape& wanted, bool may_flatten) const {
  if (const auto inner = with_other_unit_axes(shape, wanted)) return then(*inner);
  const Place run = place(dense_strides(frame));
  if (!may_flatten || !is_dense(shape, run.strides)) return std::nullopt;
  Window window = whole(wanted);
  window.start = start + run.offset;
  return window;
}

Array Window::framed(const Array& base) const {
  const Index count = element_count(frame);
  if (count == base.elements()) return reshape(base, frame);
  return reshape(ops::slice(ops::laid_along(base, 0, 1), 0, {start, count}), frame);
}

Array Window::read(const Array& base) const {
  const Array part = ops::slice(framed(base), region);
  return reshape(ops::permute(part, shown_order(*this)), shape);
}

Array Window::in_frame_order(const Array& values) const {
  if (values.elements() == 1) return reshape(values, {});
  const Indices order = shown_order(*this);
  Shape shown = frame;
  Indices back = order;
  for (int axis = 0; axis < frame.size(); ++axis) {
    shown[axis] = region[order[axis]].count;
    back[order[axis]] = axis;
  }
  return ops::permute(reshape(broadcast(values, shape), shown), back);
}

Window::Place Window::place(const Strides& frame_strides) const {
  Place result = {0, Strides::filled(shape.size(), 1)};
  for (int axis = 0; axis < frame.size(); ++axis)
    result.offset += region[axis].first * frame_strides[axis];
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (const Index source = sources[axis]; source != new_axis)
      result.strides[axis] = region[source].step * frame_strides[source];
  }
  return result;
}

bool Window::covers(Index elements) const {
  return element_count(shape) == elements && is_dense(shape, place(dense_strides(frame)).strides);
}

bool Window::operator==(const Window& other) const {
  const auto are_same = [](const Slice& a, const Slice& b) {
    return a.first == b.first && a.count == b.count && a.step == b.step;
  };
  return start == other.start && frame == other.frame && sources == other.sources &&
         std::ranges::equal(region, other.region, are_same);
}

}  // namespace kiln::python
