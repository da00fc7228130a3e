// Makes a compiler's object file ready to run. Its code and constants get one mapping, since each
// reaches the other by a 32-bit distance. LLVM's own linkers map them wherever there is room.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace kiln {

struct MachineCode {
  std::shared_ptr<void> mapping;
  uintptr_t entry = 0;  // It is valid while the mapping lives.
};

// The object is for this processor, and uses no symbol from outside itself.
MachineCode load_object(std::string_view object, std::string_view entry);

}  // namespace kiln
