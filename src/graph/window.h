// Elements of a buffer that lie at regular distances, and whether two such sets meet.
#pragma once

#include <optional>

#include "base/shape.h"

namespace kiln {

// Strides may be negative, and in any order. Those of axes of extent 1 mean nothing.
struct Window {
  const Shape& shape;
  Index offset;
  const Strides& strides;
};

// False only if no element is in both.
bool may_overlap(const Window& a, const Window& b);

// Whether they have the same elements in the same order.
bool coincide(const Window& a, const Window& b);

// Whether no axis takes longer steps than a later one. A stride of 0 says nothing.
bool ascends(const Shape& shape, const Strides& strides);

// Strides that walk through the same elements in another shape. Axes may be split, but merged only
// where one follows on from the other.
std::optional<Strides> restrided(const Shape& from, const Strides& strides, const Shape& to);

}  // namespace kiln
