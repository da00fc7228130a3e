// Memory that arrays use while another library goes on owning it.
#pragma once

#include "device/memory_manager.h"

namespace kiln {

// While one lives, the thread's buffers only borrow the blocks that they would have taken over.
class Borrowing {
 public:
  Borrowing();
  Borrowing(const Borrowing&) = delete;
  Borrowing& operator=(const Borrowing&) = delete;
  ~Borrowing();

  // Who answers for a block that a buffer is given now.
  static MemoryManager& manager_or(MemoryManager& usual);
};

}  // namespace kiln
