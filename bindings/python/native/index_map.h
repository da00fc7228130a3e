// Which of an array's elements a view shows, and in what order. Axes are the engine's.
#pragma once

#include <memory>

#include "exec/primitives.h"
#include "strides.h"

namespace kiln::python {

enum class Part : uint8_t { all, real, imaginary };  // Of each complex number.

// Of an array of known shape, as a key of ints and slices makes one.
struct Selection {
  static constexpr Index new_axis = -1;

  Indices first;    // The coordinates of its first element.
  Indices sources;  // For each of its own axes, that of the array. A new one may stretch.
  Indices steps;    // Along those.
  Shape shape;
  Part part = Part::all;

  static Selection whole(const Shape& shape);
  // Axis n shows axis order[n].
  static Selection permuted(const Shape& shape, const Indices& order);
  static Selection stretched(const Shape& shape, const Shape& wanted);

  // Given the array's.
  Place place(Index offset, const Strides& strides) const;
};

// Every chain of NumPy's views comes down to a window on the flattened base.
struct IndexMap {
  Shape shape;
  Place place;
  Part part = Part::all;
  // What this shows stands in for the base. It is for a reshape that NumPy's strides allow, and
  // those of the base, which is always in C's order, do not.
  std::shared_ptr<const IndexMap> outer;

  static IndexMap whole(const Shape& shape) { return {shape, {0, dense_strides(shape)}}; }

  IndexMap then(const Selection& inner) const;
  IndexMap reshaped(const Shape& wanted) const;

  Window window() const { return {shape, place.offset, place.strides}; }
  // Of whole numbers, whatever the part.
  Array read(const Array& base) const;
  // Whether it shows all of these elements, in their own order.
  bool covers(Index elements) const;

  bool operator==(const IndexMap& other) const;
};

}  // namespace kiln::python
