// The order in which a row's elements are combined. Floats round, so it follows from the iteration
// space and the device alone, and every schedule keeps to it. That gives an array one value.
#pragma once

#include "compiler/expression.h"

namespace kiln {

// The row, or each chunk of it, is dealt out to members. Each totals its own items in turn, and
// then a tree joins the members as `ir::Op::reduce` does. One thread may stand in for several.
struct Order {
  int members = 1;
  int run = 1;  // The neighbours that a member is dealt at once.
  // If not 0, each `band_members` of them share out a stretch of this length by themselves.
  Index band_length = 0;
};

// Such a band is dealt 256 elements at a time. Random numbers that far apart share their work.
inline constexpr int band_members = 64;

// A member's floats are added in blocks of this many, so that errors grow with the square root.
inline constexpr Index items_per_block = 64;

inline bool has_blocks(const Order& order, Index length) {
  return length > items_per_block * order.members;
}

Order order_of(const IterationSpace& space, const Target& target);

// The elements of each row's chunk that one subgroup visits.
Index chunk_length(const IterationSpace& space, TargetKind target_kind);

// On a CPU, rows that fill a vector by lying side by side need no help from other chunks.
bool has_contiguous_chunks(const IterationSpace& space, TargetKind target_kind);

// The least power of two that is at least `wanted`, within these bounds.
int power_of_two(Index wanted, int least, int most);

}  // namespace kiln
