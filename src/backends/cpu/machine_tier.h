// A kernel's machine code, which is made in the background once the kernel has earned it.
#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <mutex>

#include "backends/cpu/llvm/source.h"
#include "runtime/device.h"

namespace kiln::cpu {

class MachineTier : public std::enable_shared_from_this<MachineTier> {
 public:
  explicit MachineTier(const ir::Kernel& kernel);

  bool is_ready() const { return stage_.load(std::memory_order_acquire) == Stage::ready; }
  bool may_become_ready() const { return stage_.load(std::memory_order_relaxed) < Stage::ready; }
  void run(const Launch& launch, Index first, Index last) const;

  // Before the interpreter runs it on so many threads, for about so many nanoseconds.
  void consider(int64_t coming, Index threads);
  void note_run(int64_t time);

 private:
  enum class Stage { untried, not_in_cache, under_way, failed, ready, abandoned };

  bool compile(bool only_from_cache);
  void compile_in_background(bool only_from_cache) noexcept;

  const ir::Kernel kernel_;
  const int64_t cost_;  // Of compiling, in nanoseconds.
  std::atomic<Stage> stage_;
  std::atomic<int64_t> spent_ = 0;  // In the interpreter.
  std::exception_ptr failure_;
  llvm::Entry entry_ = nullptr;
  std::shared_ptr<void> mapping_;  // It holds the entry's machine code.
  std::vector<const void*> routines_;
  size_t scratch_bytes_ = 0;
};

}  // namespace kiln::cpu
