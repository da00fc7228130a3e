#include "window.h"

#include <numeric>

#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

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

Array offsets_at(Device& device, DType type, const Shape& shape, const Place& place) {
  using ops::operator+, ops::operator*;
  Array offsets = constant(device, Scalar::of_integer(place.offset, type), {});
  for (int axis = 0; axis < shape.size(); ++axis) {
    const Array along = ops::coordinate(device, type, shape, axis);
    offsets = offsets + along * ops::integer_like(along, place.strides[axis]);
  }
  return offsets;
}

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

Window Window::stretched(const Shape& shape, const Shape& wanted) {
  Window window = whole(shape);
  window.sources = window.shape = wanted;
  for (int axis = 0; axis < wanted.size(); ++axis)
    window.sources[axis] = axis < shape.size() && shape[axis] == wanted[axis] ? axis : new_axis;
  return window;
}

Window Window::then(const Window& inner) const {
  Window result = {start,
                   frame,
                   region,
                   inner.sources,
                   inner.shape,
                   steps,
                   inner.part != all ? inner.part : part,
                   outer};
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (sources[axis] == new_axis) continue;
    const Slice& piece = inner.region[axis];
    Slice& own = result.region[sources[axis]];
    own = {own.first + piece.first * own.step, piece.count,
           piece.count > 1 ? own.step * piece.step : 1};
  }
  for (Index& source : result.sources) source = source == new_axis ? new_axis : sources[source];
  return result;
}

Window Window::reshaped(const Shape& wanted) const {
  if (const auto inner = with_other_unit_axes(shape, wanted)) return then(*inner);
  const Place own = place_in_base();
  if (const auto strides = restrided(shape, own.strides, wanted))
    return moved(wanted, {own.offset, *strides});
  Window window = whole(wanted);
  window.part = part;
  window.outer = std::make_shared<const Window>(*this);
  return window;
}

Window Window::moved(const Shape& wanted, const Place& place) const {
  Window window = whole(wanted);
  window.start = place.offset;
  window.part = part;
  window.outer = outer;
  if (!is_dense(wanted, place.strides)) window.steps = place.strides;
  return window;
}

Array Window::framed(const Array& base) const {
  if (steps.size() == 1 && steps[0] != 0)
    return ops::slice(ops::laid_along(base, 0, 1), 0, {start, frame[0], steps[0]});
  if (steps.size() > 0) {
    const Array positions =
        offsets_at(base.device(), ops::index_type(base.elements()), frame, {start, steps});
    return gather(ops::laid_along(base, 0, frame.size()), 0, positions);
  }
  const Index count = element_count(frame);
  if (count == base.elements()) return reshape(base, frame);
  return reshape(ops::slice(ops::laid_along(base, 0, 1), 0, {start, count}), frame);
}

Array Window::read(const Array& base) const {
  const Array sliced = ops::slice(outer ? framed(outer->read(base)) : framed(base), region);
  const Array ordered = ops::permute(sliced, shown_order(*this));
  if (ordered.elements() == element_count(shape)) return reshape(ordered, shape);
  Shape narrow = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (sources[axis] == new_axis) narrow[axis] = 1;
  }
  return broadcast(reshape(ordered, narrow), shape);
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

Place Window::place(const Strides& frame_strides) const {
  Place result = {0, Strides::filled(shape.size(), 1)};
  for (int axis = 0; axis < frame.size(); ++axis)
    result.offset += region[axis].first * frame_strides[axis];
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (const Index source = sources[axis]; source != new_axis)
      result.strides[axis] = region[source].step * frame_strides[source];
    else if (shape[axis] > 1)
      result.strides[axis] = 0;
  }
  return result;
}

Place Window::place_in_base() const {
  Place result = place(steps.size() > 0 ? steps : dense_strides(frame));
  result.offset += start;
  return result;
}

bool Window::covers(Index elements) const {
  return !outer && element_count(shape) == elements && is_dense(shape, place_in_base().strides);
}

bool Window::operator==(const Window& other) const {
  const auto are_same = [](const Slice& a, const Slice& b) {
    return a.first == b.first && a.count == b.count && a.step == b.step;
  };
  return start == other.start && frame == other.frame && sources == other.sources &&
         steps == other.steps && part == other.part && outer == other.outer &&
         shape == other.shape && std::ranges::equal(region, other.region, are_same);
}

}  // namespace kiln::python
