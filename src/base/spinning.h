#pragma once

namespace kiln {

// For each turn of a loop that waits for another thread.
inline void relax_processor() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

}  // namespace kiln
