// Writes a listing as a whole kernel, with its work items, arrays and faults.
#pragma once

#include "kernels/listing.h"
#include "runtime/device.h"

namespace kiln::kernels {

using Triple = std::array<Index, 3>;

// What a kernel's code depends on, apart from its listing and its device.
struct Variant {
  Triple group{};           // The user's own, if the kernel cooperates.
  bool is_flat = false;     // All groups lie along dim 0.
  bool is_checked = false;  // Otherwise only a stray write is a fault, and the run goes on.
  bool has_huge_arrays = false;
  std::vector<int> same_as;  // For each parameter, the first that is the same array, or itself.

  auto operator<=>(const Variant&) const = default;
};

// A fault is written to a record of this many s32, which starts as zeros.
enum FaultField {
  fault_claims = 0,
  fault_place = 4,
  fault_group,
  fault_low,
  fault_high,
  fault_fields
};
// `fault_place` has the instruction's position above the thread.
inline constexpr int fault_thread_bits = 11;

// Its parameters are, in order:
// - the work items, the user's group, and the number of groups, along each of three dims;
// - the memory of the record for a fault, and the record's offset;
// - for each of the listing's scalars, its value;
// - for each distinct array, its memory, its offset, its four extents and its length.
ir::Kernel write_kernel(const Listing& listing, const Variant& variant, const Target& target);

}  // namespace kiln::kernels
