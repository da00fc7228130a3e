// What stands behind the af_array of a dense array.
#pragma once

#include "api/c/arguments.h"

namespace kiln::api {

// What the results of one call share.
struct Call {
  std::atomic<bool> is_used = false;
};

struct Handle : Held {
  using Held::Held;

  // It came from slicing and has not been changed since. The graph cannot tell, if the slice is
  // lazy or has all the elements.
  bool is_view = false;
  std::atomic<bool> is_uncounted = false;  // Then its array means nothing yet (uncounted.h).
  std::shared_ptr<Call> call;              // If the call had several results.
};

// Null unless it is a live dense array's. It may be uncounted.
Handle* find_handle(af_array handle);

inline Handle& handle_of(af_array handle, const char* name = "arr") {
  return static_cast<Handle&>(held(handle, name));
}

inline af_array wrap(Array array, bool is_view) {
  af_array handle = wrap(std::move(array));
  if (is_view) handle_of(handle).is_view = true;
  return handle;
}

}  // namespace kiln::api
