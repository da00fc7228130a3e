// Which of an array's elements a view shows, and in what order. Axes are the engine's.
#pragma once

#include <memory>
#include <vector>

#include "exec/update.h"
#include "strides.h"

namespace kiln::python {

// The offset of each element.
Array offsets_at(Device& device, DType type, const Shape& shape, const Place& place);

// Some of the base's elements are given the frame's shape, sliced, and have their axes rearranged.
// Every chain of NumPy's views comes down to that.
struct IndexMap {
  static constexpr Index new_axis = -1;

  Index start = 0;
  Shape frame;
  std::vector<Slice> region;  // For each axis of the frame.
  Indices sources;            // For each of its own axes, that of the frame. A new one may stretch.
  Shape shape;
  // Between the frame's elements, in the flattened base. Empty if they are one run, as is usual.
  Strides steps;
  enum Part { all, real, imaginary } part = all;  // Of each complex number.
  // What this shows stands in for the base. It is for a reshape that NumPy's strides allow, and
  // those of the base, which is always in C's order, do not.
  std::shared_ptr<const IndexMap> outer;

  static IndexMap whole(const Shape& shape);
  // Axis n shows axis order[n].
  static IndexMap permuted(const Shape& shape, const Indices& order);
  static IndexMap stretched(const Shape& shape, const Shape& wanted);

  // `inner` has this index map's shape as its frame.
  IndexMap then(const IndexMap& inner) const;
  IndexMap reshaped(const Shape& wanted) const;
  // Another index map on the same base, at this place in it.
  IndexMap moved(const Shape& wanted, const Place& place) const;

  Array framed(const Array& base) const;
  // Of whole numbers, whatever the part.
  Array read(const Array& base) const;
  // Values of this index map's shape, or a single one, laid out as the region is.
  Array in_frame_order(const Array& values) const;

  // Within a frame that has these strides.
  Place place(const Strides& frame_strides) const;
  Place place_in_base() const;
  // Whether its frame is this base as it stands.
  bool frames(const Shape& base) const { return frame == base && steps.size() == 0 && !outer; }
  // Whether it shows all of these elements, in their own order.
  bool covers(Index elements) const;

  bool operator==(const IndexMap& other) const;
};

}  // namespace kiln::python
