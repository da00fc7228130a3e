// What the readers of ELF and PE files share. Their failures follow the file's name.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/error.h"

namespace kiln::inspection {

// No real library has more, and a damaged one must not keep us reading.
constexpr size_t most_libraries = 256;
constexpr size_t longest_name = 4096;

inline void limit(uint64_t count, size_t most, const char* what) {
  if (count > most) fail(Error::load_library, "is damaged: it has over {} {}", most, what);
}

inline void require_size(uint64_t size, uint64_t needed) {
  if (needed > size) {
    fail(Error::load_library,
         "is truncated: it has {} bytes and needs at least {}. Install it again", size, needed);
  }
}

}  // namespace kiln::inspection
