// What a run's record of a fault means.
#pragma once

#include "kernels/grid.h"
#include "kernels/user_kernel.h"

namespace kiln::kernels {

// Its instruction is `ir::none` if the record is clean.
kiln_fault fault_in(const FaultLog::Record& record, const WorkGrid& grid);

// `shapes` are those of the run's arguments.
[[noreturn]] void report_fault(const kiln_fault& fault, const Listing& listing,
                               std::span<const Shape> shapes);

}  // namespace kiln::kernels
