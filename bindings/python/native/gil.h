// Letting other Python threads run, and doing later what cannot be done just anywhere.
#pragma once

#include <functional>
#include <optional>

#include "exec/primitives.h"
#include "platform/fork.h"

namespace kiln::python {

bool has_gil();

// Releases the GIL for its lifetime, if the thread has it.
class Unlocked {
 public:
  explicit Unlocked(bool is_wanted = true);
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked();

 private:
  void* state_ = nullptr;
  std::optional<CallInProgress> call_;  // While it has the GIL, no other thread can fork.
  std::optional<OriginScope> origin_;
};

// Calls back into Python from within an Unlocked, or with the GIL.
void with_gil(const std::function<void()>& work);

// Runs Python's signal handlers if the main thread is in an Unlocked, and throws what they raise.
void handle_signals();

// While one lives, only Ctrl-C's own handler runs. Another might read the array that is changing.
class HandlersHeld {
 public:
  HandlersHeld();
  HandlersHeld(const HandlersHeld&) = delete;
  HandlersHeld& operator=(const HandlersHeld&) = delete;
  ~HandlersHeld();
};

template <class Work>
auto unlocked(const Work& work) {
  const Unlocked guard;
  return work();
}

// Whether one more lazy step on these arrays may start a kernel, to bound their expression.
bool may_launch(const Array& a, const Array* b = nullptr, const Array* c = nullptr);

// Another library's memory is let go under the graph's lock, and Kiln's on that library's threads.
// The work that follows is left here, by any thread.
void defer(std::function<void()> work);
// The thread has the GIL, and no other lock.
void run_deferred() noexcept;

}  // namespace kiln::python
