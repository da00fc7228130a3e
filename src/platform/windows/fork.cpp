#include "platform/fork.h"

#include "platform/native.h"
#include "platform/windows/win32.h"

namespace kiln {
namespace {

thread_local std::atomic<int> unread_depth = 0;

}  // namespace

CallInProgress::CallInProgress() : depth_(unread_depth) {
  depth_.store(1, std::memory_order_relaxed);
}

ForksDelayed::ForksDelayed() = default;
ForksDelayed::~ForksDelayed() = default;

void precede_fork_handlers() {}

// Windows has no fork, but it ends all other threads before it runs the destructors of DLLs.
int fork_count() {
  static auto* const is_ending = reinterpret_cast<BOOLEAN (*)()>(
      find_symbol(GetModuleHandleW(L"ntdll.dll"), "RtlDllShutdownInProgress"));
  return is_ending != nullptr && is_ending() != 0 ? 1 : 0;
}

}  // namespace kiln
