#include "gil.h"

#include <nanobind/nanobind.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "exec/bounds.h"
#include "platform/settings.h"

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

// The stable ABI has no PyGILState_Check, so nanobind's back end calls it.
bool holds_gil() { return NB_CALL(gil_check)(); }

thread_local int handler_holds = 0;
// That of the Unlocked which has let the GIL go.
thread_local std::optional<CallInProgress>* unlocked_call = nullptr;

void take_gil(void* state) {
  try {
    PyEval_RestoreThread(static_cast<PyThreadState*>(state));
  } catch (...) {
    // Python ends a daemon thread that wants the GIL during exit by unwinding it, which would abort
    // the process. It sleeps until the end instead, as Python has it do from 3.14 on.
    for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

bool has_usual_interrupt_handler() {
  const auto signal = nanobind::module_::import_("signal");
  return signal.attr("getsignal")(SIGINT).is(signal.attr("default_int_handler"));
}

}  // namespace

bool has_gil() { return !is_finalizing() && holds_gil(); }

Unlocked::Unlocked(bool is_wanted) {
  if (!is_wanted || !has_gil()) return;
  if (is_profiling()) origin_.emplace(find_origin());
  call_.emplace();
  if (unlocked_call == nullptr) unlocked_call = &call_;
  state_ = PyEval_SaveThread();
}

Unlocked::~Unlocked() {
  if (state_ == nullptr) return;
  if (unlocked_call == &call_) unlocked_call = nullptr;
  call_.reset();
  take_gil(state_);
}

void with_gil(const std::function<void()>& work) {
  if (holds_gil()) return work();
  // A fork that has the GIL would wait for this call.
  std::optional<CallInProgress>* const call = std::exchange(unlocked_call, nullptr);
  call->reset();
  take_gil(PyGILState_GetThisThreadState());
  const auto give_back = [](std::optional<CallInProgress>* own) {
    unlocked_call = own;
    PyEval_SaveThread();
  };
  const std::unique_ptr<std::optional<CallInProgress>, decltype(give_back)> guard(call);
  const OriginScope own_lines(nullptr);
  work();
  call->emplace();
}

void handle_signals() {
  // Handlers run on the main thread alone. Another would only wait for the GIL in mid-call, while a
  // fork that holds the GIL waits for that call.
  if (syscall(SYS_gettid) != getpid()) return;
  if (is_finalizing() || holds_gil()) return;
  PyThreadState* state = PyGILState_GetThisThreadState();
  if (state == nullptr) return;
  take_gil(state);
  const auto give_back = [](PyThreadState* /*same*/) { PyEval_SaveThread(); };
  const std::unique_ptr<PyThreadState, decltype(give_back)> guard(state);
  if (handler_holds == 0) {
    if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
  } else if (PyOS_InterruptOccurred() != 0) {
    if (has_usual_interrupt_handler()) {
      PyErr_SetNone(PyExc_KeyboardInterrupt);
      throw nanobind::python_error();
    }
    PyErr_SetInterrupt();
  }
}

HandlersHeld::HandlersHeld() { ++handler_holds; }
HandlersHeld::~HandlersHeld() { --handler_holds; }

bool may_launch(const Array& a, const Array* b, const Array* c) {
  return is_near_node_limit({&a, b, c});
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
