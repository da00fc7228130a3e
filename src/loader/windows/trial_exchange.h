// The memory that the engine shares with kiln-trial.exe, which is its child.
#pragma once

#include "platform/windows/win32.h"

namespace kiln {

struct TrialExchange {
  enum State { not_started, started, passed, failed };

  // The child loads this DLL, and passes the exchange to the function at `entry`.
  wchar_t engine[win32::longest_text];
  // Functions are counted from the engine's start, which may be elsewhere in the child.
  uintptr_t entry;
  uintptr_t trial;  // 0 for none.
  wchar_t library[win32::longest_text];
  char note[4096];
  State state;
};

}  // namespace kiln
