#pragma once

#include <cxxabi.h>

namespace kiln {

// The calling thread's own T. Unlike a thread_local, it is made again if a later destructor asks.
template <class T>
T& own_of_thread() {
  thread_local T* own = nullptr;
  if (own == nullptr) {
    own = new T;
    static char in_this_library = 0;
    // MinGW may have forgotten `own` by then, so the object is handed over too.
    const auto destroy = [](void* object) {
      own = nullptr;
      delete static_cast<T*>(object);
    };
    abi::__cxa_thread_atexit(destroy, own, &in_this_library);
  }
  return *own;
}

}  // namespace kiln
