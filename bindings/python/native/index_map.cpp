#include "index_map.h"

#include <numeric>

#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::python {
namespace {

// The frame's axes in the order in which the index map shows them, and then those that it drops.
Indices shown_order(const IndexMap& index_map) {
  Indices order = Indices::filled(index_map.frame.size(), 0);
  Index* next = std::copy_if(index_map.sources.begin(), index_map.sources.end(), order.begin(),
                             [](Index source) { return source != IndexMap::new_axis; });
  for (int axis = 0; axis < index_map.frame.size(); ++axis) {
    if (std::ranges::count(index_map.sources, axis) == 0) *next++ = axis;
  }
  return order;
}

// If the shapes differ only in axes of extent 1, the index map from one to the other.
std::optional<IndexMap> with_other_unit_axes(const Shape& from, const Shape& to) {
  IndexMap index_map = IndexMap::whole(from);
  index_map.shape = to;
  index_map.sources = Indices::filled(to.size(), IndexMap::new_axis);
  int source = 0;
  for (int axis = 0; axis < to.size(); ++axis) {
    if (to[axis] == 1) continue;
    while (source < from.size() && from[source] == 1) ++source;
    if (source == from.size() || from[source] != to[axis]) return std::nullopt;
    index_map.sources[axis] = source++;
  }
  return index_map;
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

IndexMap IndexMap::whole(const Shape& shape) {
  IndexMap index_map = {.frame = shape, .sources = shape, .shape = shape};
  index_map.region.reserve(shape.size());
  for (const Index extent : shape) index_map.region.push_back({0, extent});
  std::iota(index_map.sources.begin(), index_map.sources.end(), 0);
  return index_map;
}

IndexMap IndexMap::permuted(const Shape& shape, const Indices& order) {
  IndexMap index_map = whole(shape);
  index_map.sources = order;
  for (int axis = 0; axis < shape.size(); ++axis) index_map.shape[axis] = shape[order[axis]];
  return index_map;
}

IndexMap IndexMap::stretched(const Shape& shape, const Shape& wanted) {
  IndexMap index_map = whole(shape);
  index_map.sources = index_map.shape = wanted;
  for (int axis = 0; axis < wanted.size(); ++axis)
    index_map.sources[axis] = axis < shape.size() && shape[axis] == wanted[axis] ? axis : new_axis;
  return index_map;
}

IndexMap IndexMap::then(const IndexMap& inner) const {
  IndexMap result = {start,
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

IndexMap IndexMap::reshaped(const Shape& wanted) const {
  if (const auto inner = with_other_unit_axes(shape, wanted)) return then(*inner);
  const Place own = place_in_base();
  if (const auto strides = restrided(shape, own.strides, wanted))
    return moved(wanted, {own.offset, *strides});
  IndexMap index_map = whole(wanted);
  index_map.part = part;
  index_map.outer = std::make_shared<const IndexMap>(*this);
  return index_map;
}

IndexMap IndexMap::moved(const Shape& wanted, const Place& place) const {
  IndexMap index_map = whole(wanted);
  index_map.start = place.offset;
  index_map.part = part;
  index_map.outer = outer;
  if (!is_dense(wanted, place.strides)) index_map.steps = place.strides;
  return index_map;
}

Array IndexMap::framed(const Array& base) const {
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

Array IndexMap::read(const Array& base) const {
  const Array sliced = ops::slice(outer ? framed(outer->read(base)) : framed(base), region);
  const Array ordered = ops::permute(sliced, shown_order(*this));
  if (ordered.elements() == element_count(shape)) return reshape(ordered, shape);
  Shape narrow = shape;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (sources[axis] == new_axis) narrow[axis] = 1;
  }
  return broadcast(reshape(ordered, narrow), shape);
}

Array IndexMap::in_frame_order(const Array& values) const {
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

Place IndexMap::place(const Strides& frame_strides) const {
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

Place IndexMap::place_in_base() const {
  Place result = place(steps.size() > 0 ? steps : dense_strides(frame));
  result.offset += start;
  return result;
}

bool IndexMap::covers(Index elements) const {
  return !outer && element_count(shape) == elements && is_dense(shape, place_in_base().strides);
}

bool IndexMap::operator==(const IndexMap& other) const {
  const auto are_same = [](const Slice& a, const Slice& b) {
    return a.first == b.first && a.count == b.count && a.step == b.step;
  };
  return start == other.start && frame == other.frame && sources == other.sources &&
         steps == other.steps && part == other.part && outer == other.outer &&
         shape == other.shape && std::ranges::equal(region, other.region, are_same);
}

}  // namespace kiln::python
