#include "index_map.h"

#include <numeric>

#include "ops/data/strided.h"

namespace kiln::python {

Selection Selection::whole(const Shape& shape) {
  const int rank = shape.size();
  Selection selection = {Indices::filled(rank, 0), shape, Indices::filled(rank, 1), shape};
  std::iota(selection.sources.begin(), selection.sources.end(), 0);
  return selection;
}

Selection Selection::permuted(const Shape& shape, const Indices& order) {
  Selection selection = whole(shape);
  selection.sources = order;
  for (int axis = 0; axis < shape.size(); ++axis) selection.shape[axis] = shape[order[axis]];
  return selection;
}

Selection Selection::stretched(const Shape& shape, const Shape& wanted) {
  Selection selection = whole(wanted);
  selection.first = Indices::filled(shape.size(), 0);
  for (int axis = 0; axis < wanted.size(); ++axis)
    selection.sources[axis] = axis < shape.size() && shape[axis] == wanted[axis] ? axis : new_axis;
  return selection;
}

Place Selection::place(Index offset, const Strides& strides) const {
  Place result = {offset, steps};
  for (int axis = 0; axis < first.size(); ++axis) result.offset += first[axis] * strides[axis];
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (const Index source = sources[axis]; source != new_axis)
      result.strides[axis] *= strides[source];
    else if (shape[axis] > 1)
      result.strides[axis] = 0;
  }
  return result;
}

IndexMap IndexMap::then(const Selection& inner) const {
  return {inner.shape, inner.place(place.offset, place.strides),
          inner.part != Part::all ? inner.part : part, outer};
}

IndexMap IndexMap::reshaped(const Shape& wanted) const {
  if (auto strides = restrided(shape, place.strides, wanted))
    return {wanted, {place.offset, *std::move(strides)}, part, outer};
  return {wanted, {0, dense_strides(wanted)}, part, std::make_shared<const IndexMap>(*this)};
}

Array IndexMap::read(const Array& base) const {
  return outer ? ops::read_window(outer->read(base), window()) : ops::read_window(base, window());
}

bool IndexMap::covers(Index elements) const {
  return !outer && element_count(shape) == elements && is_dense(shape, place.strides);
}

bool IndexMap::operator==(const IndexMap& other) const {
  return shape == other.shape && coincide(window(), other.window()) && part == other.part &&
         outer == other.outer;
}

}  // namespace kiln::python
