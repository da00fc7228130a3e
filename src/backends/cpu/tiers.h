// A kernel starts in the interpreter, and is compiled once it has cost about as much as that would.
#pragma once

#include <atomic>
#include <mutex>

#include "backends/cpu/interpreter/bytecode.h"
#include "backends/cpu/llvm/source.h"

namespace kiln::cpu {

class TieredProgram final : public Program {
 public:
  explicit TieredProgram(const ir::Kernel& kernel);

  void run(const Launch& launch) const;

 private:
  void consider_compiling(int64_t coming) const;
  void compile(bool only_from_cache) const;
  void run_groups(const Launch& launch, Index begin, Index end) const;
  void run_compiled(llvm::Entry entry, const Launch& launch, Index first, Index last) const;

  ir::Kernel kernel_;
  Bytecode bytecode_;
  mutable std::atomic<int64_t> spent_ = 0;           // Nanoseconds, in the interpreter.
  mutable std::atomic<int64_t> time_per_group_ = 0;  // In the last launch, if it has loops.
  mutable std::atomic<llvm::Entry> entry_ = nullptr;
  mutable std::shared_ptr<void> mapping_;  // It holds the entry's machine code.
  mutable std::mutex mutex_;
  mutable bool has_searched_cache_ = false;
  mutable std::atomic<bool> has_tried_;
  mutable std::vector<const void*> routines_;
  mutable size_t scratch_bytes_ = 0;
};

}  // namespace kiln::cpu
