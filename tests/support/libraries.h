// For the tests of the engine, which may be skipped only if a library is not there at all.
#pragma once

#include <algorithm>

#include "loader/library.h"

// Whether copies of it were found, and none would do.
inline bool was_rejected(std::string_view purpose) {
  return std::ranges::any_of(kiln::library_records(), [&](const kiln::LibraryRecord& record) {
    return record.purpose.starts_with(purpose) && record.path.empty() && !record.rejections.empty();
  });
}
