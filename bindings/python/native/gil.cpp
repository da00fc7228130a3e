#include "gil.h"

#include <Python.h>

#include <thread>

#include "base/settings.h"
#include "graph/bounds.h"

namespace kiln::python {
namespace {

struct Deferred {
  std::mutex mutex;
  std::vector<std::function<void()>> work;
};

Deferred& deferred() {
  static auto* const instance = new Deferred;
  return *instance;
}

std::atomic<bool> has_deferred = false;

bool is_finalizing() { return Py_IsInitialized() == 0; }

}  // namespace

Unlocked::Unlocked(bool is_wanted) {
  if (!is_wanted || is_finalizing() || PyGILState_Check() == 0) return;
  call_.emplace();
  state_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  if (state_ == nullptr) return;
  call_.reset();
  try {
    PyEval_RestoreThread(static_cast<PyThreadState*>(state_));
  } catch (...) {
    // Python ends a daemon thread that wants the GIL during exit by unwinding it, which would abort
    // the process. It sleeps until the end instead, as Python has it do from 3.14 on.
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

bool may_launch(const Array& a, const Array* b, const Array* c) {
  int weight = 0;
  for (const Array* x : {&a, b, c}) {
    if (x != nullptr) weight += x->node()->weight.load(std::memory_order_relaxed);
  }
  return 2 * weight > node_limit(a.device());
}

void defer(std::function<void()> work) {
  const std::lock_guard lock(deferred().mutex);
  deferred().work.push_back(std::move(work));
  has_deferred = true;
}

void run_deferred() noexcept {
  while (has_deferred.load(std::memory_order_relaxed)) {
    std::vector<std::function<void()>> work;
    {
      const std::lock_guard lock(deferred().mutex);
      work.swap(deferred().work);
      has_deferred = false;
    }
    for (const auto& step : work) {
      try {
        step();
      } catch (const std::exception& error) {
        note("shared memory was released after a failure: {}", error.what());
      }
    }
  }
}

}  // namespace kiln::python
