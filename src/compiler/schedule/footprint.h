// Finds a kernel's footprint (runtime/footprint.h), by lowering it once more for a row whose
// coordinates are unknowns, and looking at the addresses.
#pragma once

#include "compiler/codegen/lowering.h"

namespace kiln {

// How a schedule deals out its rows.
struct RowOrder {
  Shape shape;
  bool is_flat;  // Its axes have all merged, so each row can be a slab.
  Index rows_per_block;
  Index groups_per_block;
};

PlannedFootprint find_footprint(const Expression& expression, const Fusion& fusion, int group,
                                const RowOrder& order,
                                const std::function<void(Lowering&, const Site&)>& lower_row);

}  // namespace kiln
