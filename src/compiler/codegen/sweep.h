// One pass along the rows of an iteration space, which totals reductions and writes outputs on the
// way.
#pragma once

#include "compiler/codegen/lowering.h"
#include "compiler/schedule/order.h"

namespace kiln {

// How a thread and its subgroup cover a row, or a chunk of one.
struct Tiling {
  Order order;         // Of a reduction.
  int subgroup = 1;    // Threads. If the order has more members, each thread stands in for several,
  int at_once = 1;     // and takes this many of those side by side.
  AffineIndex member;  // This thread's place in its subgroup.
  int width = 1;       // The items of a member that it takes in one iteration.
  bool is_unrolled = false;
  int iterations_ahead =
      1;  // Those of a scan whose elements are all loaded before any is totalled.
};

// Those that a reduction's tiling takes over a row, or a chunk of one.
Size iterations_of(const Tiling& tiling, const IterationSpace& space, const Expression& expression);

// Returns each reduction's result for the first row, then for the second, and so on.
std::vector<Number> sweep(Lowering& lowering, const IterationSpace& space, const Tiling& tiling,
                          std::span<const Site> rows, std::span<const int> reductions,
                          std::span<const int> outputs);

Number reduce_in_one_thread(Lowering& lowering, int id, const Site& site);

// Writes the running totals of rows, which are neighbours in memory if there are several.
void scan_rows(Lowering& lowering, int id, const Tiling& tiling, std::span<const Site> rows);

}  // namespace kiln
