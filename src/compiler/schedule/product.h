// The schedule for a group that starts from a matrix product. The matrix units put a tile of that
// in work-group memory, and the rest of the group is its epilogue.
#pragma once

#include "compiler/schedule/schedule.h"

namespace kiln {

struct ProductSize {
  Index rows, columns, depth, batches;

  ProductSize(const Shape& lhs, const Shape& rhs, std::array<bool, 2> transposes);
};

struct ProductTile {
  static constexpr int columns = 128;
  int rows;
  double share;  // Of the matrix units' best speed, roughly, once idle ones are counted.
};

// The choice changes no bit of the result.
ProductTile best_tile(const ProductSize& size, DType result, const Target& target);

Scheduled schedule_product(const Expression& expression, const Fusion& fusion, int group);

}  // namespace kiln
