#include "runtime/lender.h"

#include "base/error.h"

namespace kiln {
namespace {

class Lender final : public MemoryManager {
  Block take(Pool& /*pool*/, int64_t /*count*/, int /*element_size*/) override {
    bug("borrowed memory cannot be allocated");
  }
  void adopt(Pool& /*pool*/, Block /*block*/) override {}
  void give_back(Pool& /*pool*/, Block /*block*/) noexcept override {}
  size_t size_of(Pool& /*pool*/, Block block) override { return block.bytes; }
  void* lend(Pool& pool, size_t /*bytes*/) override { return take(pool, 0, 0).memory; }
  void take_back(Pool& /*pool*/, void* /*memory*/) override {}
  void reveal(Pool& /*pool*/, Block /*block*/) override {}
  void set_locked(Pool& /*pool*/, Block /*block*/, bool /*is_locked*/) override {}
  bool is_locked(Pool& /*pool*/, Block /*block*/) override { return true; }
  void trim(Pool& /*pool*/) override {}
  void print(Pool& /*pool*/, const char* /*title*/) override {}
  bool is_pressed(Pool& /*pool*/) override { return false; }
  bool is_too_much(Pool& /*pool*/, size_t /*pinned*/, size_t /*result*/) override { return false; }
};

}  // namespace

MemoryManager& lender() {
  static auto* const only = new Lender;
  return *only;
}

}  // namespace kiln
