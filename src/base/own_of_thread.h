#pragma once

#include <cxxabi.h>

#include <utility>

namespace kiln {

// The calling thread's own T. Unlike a thread_local, it is made again if a later destructor asks.
template <class T>
T& own_of_thread() {
  thread_local T* own = nullptr;
  if (own == nullptr) {
    own = new T;
    static char in_this_library = 0;
    abi::__cxa_thread_atexit([](void*) { delete std::exchange(own, nullptr); }, nullptr,
                             &in_this_library);
  }
  return *own;
}

}  // namespace kiln
