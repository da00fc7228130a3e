// Decides where a pool's memory comes from. Kiln has one of its own, and a program may bring
// another.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kiln {

class Pool;

struct Block {
  void* memory;
  size_t bytes;
};

// A block is in use while arrays hold it or the user has it locked.
class MemoryManager {
 public:
  virtual ~MemoryManager() = default;

  // For arrays.
  virtual Block take(Pool& pool, int64_t count, int element_size) = 0;
  virtual void adopt(Pool& pool, Block block) = 0;
  virtual void give_back(Pool& pool, Block block) noexcept = 0;
  virtual size_t size_of(Pool& pool, Block block) = 0;

  // For the user. What is lent starts out locked.
  virtual void* lend(Pool& pool, size_t bytes) = 0;
  virtual void take_back(Pool& pool, void* memory) = 0;
  virtual void reveal(Pool& pool, Block block) = 0;
  virtual void set_locked(Pool& pool, Block block, bool is_locked) = 0;
  virtual bool is_locked(Pool& pool, Block block) = 0;

  virtual void trim(Pool& pool) = 0;
  virtual void print(Pool& pool, const char* title) = 0;
  // Whether memory is short, and if so whether a lazy result should let go of this much.
  virtual bool is_pressed(Pool& pool) = 0;
  virtual bool is_too_much(Pool& pool, size_t pinned_bytes, size_t result_bytes) = 0;
};

}  // namespace kiln
