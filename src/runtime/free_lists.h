// Kiln's own memory manager. It keeps freed blocks, since a device's allocator is slow and may
// wait. The host's memory is shared with the rest of the program, so less of that is kept.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/memory_manager.h"

namespace kiln {

struct MemoryUse {
  size_t bytes_in_use = 0;
  size_t buffers_in_use = 0;
  size_t bytes_cached = 0;
  size_t buffers_cached = 0;
};

// It serves one pool.
class FreeLists final : public MemoryManager {
 public:
  FreeLists();

  MemoryUse use() const;
  // Sizes are rounded up to a multiple of this.
  size_t step() const { return step_; }
  void set_step(size_t bytes) { step_ = bytes; }
  bool has_lent(void* memory) const;

  Block take(Pool& pool, int64_t count, int element_size) override;
  void adopt(Pool& pool, Block block) override;
  void give_back(Pool& pool, Block block) noexcept override;
  size_t size_of(Pool& /*pool*/, Block block) override { return block.bytes; }
  void* lend(Pool& pool, size_t bytes) override;
  void take_back(Pool& pool, void* memory) override;
  void reveal(Pool& pool, Block block) override;
  void set_locked(Pool& pool, Block block, bool is_locked) override;
  bool is_locked(Pool& pool, Block block) override;
  void trim(Pool& pool) override;
  void print(Pool& pool, const char* title) override;
  bool is_pressed(Pool& pool) override;
  bool is_too_much(Pool& pool, size_t pinned_bytes, size_t result_bytes) override;

 private:
  // A block whose address the user knows.
  struct Loan {
    size_t bytes;
    int arrays;
    bool is_locked = false;
    bool is_foreign = false;  // The user allocated it, so it is neither counted nor kept.
  };
  using Loans = std::map<void*, Loan>;

  bool offer_idle(Pool& pool, size_t bytes);
  Loans::iterator loan_around(const Pool& pool, void* memory);
  Loan& loan_of(const Pool& pool, Block block);
  void end_if_unused(Pool& pool, Loans::iterator loan);
  void keep(Pool& pool, Block block);
  void count_taken(size_t bytes);
  void release_cached(Pool& pool);
  void return_excess(Pool& pool);
  void note_miss(Pool& pool, size_t bytes);
  void expire_allowance(Pool& pool);

  mutable std::mutex mutex_;
  std::unordered_map<size_t, std::vector<void*>> cached_;
  Loans loans_;
  MemoryUse use_;
  size_t most_ever_used_ = 0;
  std::atomic<size_t> step_;
  // What was last too much. Other programs, or a later limit, may leave less than the device has.
  std::atomic<size_t> full_at_ = SIZE_MAX;

  // A loop that soon wants back what was returned to the system earns a larger cache, which a
  // thread takes away again as it falls idle.
  size_t allowance_ = 0;
  size_t lately_returned_ = 0;
  std::chrono::steady_clock::time_point returned_at_;
  size_t least_cached_ = 0;  // Since that thread last looked.
  int watched_in_ = -1;      // The `fork_count` of the process that has the thread.
  size_t left_in_heap_ = 0;  // Freed since `return_free_pages`.
};

}  // namespace kiln
