#include "kernels/fault.h"

#include <bit>

#include "base/error.h"

namespace kiln::kernels {

kiln_fault fault_in(const FaultLog::Record& record, const WorkGrid& grid) {
  const auto fields = std::bit_cast<std::array<int32_t, fault_fields>>(record);
  if (fields[fault_claims] == 0) return {ir::none};
  const Triple item =
      grid.item_at(fields[fault_group], fields[fault_place] % (1 << fault_thread_bits));
  return {fields[fault_place] >> fault_thread_bits,
          {static_cast<int>(item[0]), static_cast<int>(item[1]), static_cast<int>(item[2])},
          int64_t{fields[fault_high]} << 32 | static_cast<uint32_t>(fields[fault_low])};
}

void report_fault(const kiln_fault& fault, const Listing& listing, std::span<const Shape> shapes) {
  const auto array_name = [&](int position) {
    const Statement& array = listing[position];
    if (array.op == KILN_OP_ARRAY)
      return text("argument {}, {}{}", position + 1, array.type, shapes[position]);
    const auto number =
        std::count_if(listing.statements.begin(), listing.statements.begin() + position + 1,
                      [&](const Statement& other) { return other.op == array.op; });
    return text("{} array {}, {}[{}]", array.op == KILN_OP_SHARED_ARRAY ? "shared" : "private",
                number, array.type, array.immediate);
  };
  const Statement& own = listing[fault.instruction];
  const std::string who = text("in kernel '{}', work item {}", listing.name,
                               Shape{fault.item[0], fault.item[1], fault.item[2]});
  if (own.op == KILN_OP_CHECK && own.operands[2] != ir::none) {
    fail(Error::argument, "{} has the index {} along dim {}, which is outside {}", who, fault.value,
         own.immediate, array_name(own.operands[2]));
  }
  if (own.op == KILN_OP_CHECK) {
    fail(Error::argument, "{} failed a check{}", who,
         own.operands[1] == ir::none ? "" : text(" on the value {}", fault.value));
  }
  fail(Error::argument, "{} has the index {}, which is outside {}", who, fault.value,
       array_name(own.operands[0]));
}

}  // namespace kiln::kernels
