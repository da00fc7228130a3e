// One pass along the rows of a frame, which totals reductions and writes outputs on the way.
#pragma once

#include "graph/lowering.h"
#include "graph/order.h"

namespace kiln {

// How a lane and its team cover a row, or a chunk of one.
struct Gait {
  Order order;      // Of a reduction.
  int team = 1;     // Lanes. If the order has more members, each lane stands in for several,
  int at_once = 1;  // and takes this many of those side by side.
  Position member;  // This lane's place in its team.
  int width = 1;    // The items of a member that it takes in one turn.
  bool is_unrolled = false;
  int turns_ahead = 1;  // Those of a scan whose elements are all loaded before any is totalled.
};

// Those that a reduction's gait takes over a row of that length.
Index turns_of(const Gait& gait, Index length);

// Returns each reduction's result for the first row, then for the second, and so on.
std::vector<Number> sweep(Lowering& lowering, const Frame& frame, const Gait& gait,
                          std::span<const Site> rows, std::span<const int> reductions,
                          std::span<const int> outputs);

Number reduce_in_one_lane(Lowering& lowering, int term, const Site& site);

// Writes the running totals of rows, which are neighbours in memory if there are several.
void scan_rows(Lowering& lowering, int term, const Gait& gait, std::span<const Site> rows);

}  // namespace kiln
