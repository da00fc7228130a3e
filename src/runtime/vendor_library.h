// Opens a vendor library, without which work is only slower.
#pragma once

#include "base/error.h"
#include "loader/library.h"
#include "platform/exit.h"
#include "platform/settings.h"
#include "runtime/device.h"

namespace kiln {

// Null if no copy is usable, after a line that says so. `work` is plural, such as "sorts".
template <class Imports>
const Imports* open_vendor_library(const char* work, const LibraryRequest& request) {
  const ExitDelayed exit;
  if (!settings().uses_vendor_libraries || exit.is_too_late()) return nullptr;
  const Recorded recorded({ActivityKind::load, request.purpose});
  try {
    return open_imports<Imports>(request);
  } catch (const Failure& failure) {
    note_slow_path(work, failure.what());
    return nullptr;
  }
}

}  // namespace kiln
