// Prints a kernel as explicitly vectorised LLVM IR, with the interpreter's results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/kernel.h"

namespace kiln::cpu::llvm {

// Runs groups `first` to `last` - 1. `zeros` has `zeros_reach` zero bytes on each side, and
// `scratch` starts on a cache line. If `streams` is 1, the caller must fence afterwards.
using Entry = void (*)(const uint64_t* arguments, const void* const* routines, const void* zeros,
                       void* scratch, int64_t first, int64_t last, int32_t streams);

inline constexpr size_t zeros_reach = size_t{256} << 10;

struct Source {
  std::string name;  // Of its Entry.
  std::string code;
  std::vector<const void*> routines;
  size_t scratch_bytes;
};

// Nothing for the few kernels that only the interpreter runs.
std::optional<Source> source_of(const ir::Kernel& kernel, int vector_bytes);

}  // namespace kiln::cpu::llvm
