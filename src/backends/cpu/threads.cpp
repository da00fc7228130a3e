#include "backends/cpu/threads.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

#include "base/own_of_thread.h"
#include "platform/fork.h"
#include "platform/settings.h"
#include "platform/system.h"

namespace kiln::cpu {
namespace {

// Kernels come in bursts, and waking a sleeping thread takes longer than many of them run.
constexpr std::chrono::microseconds spin_time{200};
constexpr int looks_per_yield = 500;

void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

class Workers {
 public:
  const int forks = fork_count();

  void start(int count) {
    try {
      for (int worker = 0; worker < count; ++worker) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error& error) {
      if (debugging(Debug::launches)) note("fewer threads than wanted: {}", error.what());
    }
  }

  void share(Index tasks, const std::function<void(Index)>& body) {
    body_ = &body;
    failure_ = nullptr;
    unfinished_ = tasks;
    tasks_ = tasks;
    unclaimed_ = tasks;
    wake(work_arrived_);
    work();
    wait_until(work_done_, [&] { return unfinished_ == 0; });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct Signal {
    std::condition_variable condition;
    std::atomic<int> sleepers = 0;
  };

  void wake(Signal& signal) {
    if (signal.sleepers == 0) return;
    const std::lock_guard lock(mutex_);
    signal.condition.notify_all();
  }

  template <class Predicate>
  void wait_until(Signal& signal, const Predicate& ready) {
    const auto deadline = std::chrono::steady_clock::now() + spin_time;
    while (std::chrono::steady_clock::now() < deadline) {
      // In a sandbox a yield can take longer than a task.
      for (int look = 0; look < looks_per_yield; ++look) {
        if (ready()) return;
        relax();
      }
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    ++signal.sleepers;
    signal.condition.wait(lock, ready);
    --signal.sleepers;
  }

  // A claimed task keeps its job alive, so a late thread never reads a finished one.
  void work() {
    for (Index left = unclaimed_; left > 0; left = unclaimed_) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      try {
        (*body_)(tasks_ - left);
      } catch (...) {
        const std::lock_guard lock(mutex_);
        failure_ = std::current_exception();
      }
      if (--unfinished_ == 0) wake(work_done_);
    }
  }

  [[noreturn]] void serve() {
    for (;;) {
      wait_until(work_arrived_, [&] { return unclaimed_ > 0; });
      work();
    }
  }

  std::mutex mutex_;
  Signal work_arrived_, work_done_;
  const std::function<void(Index)>* body_ = nullptr;
  std::exception_ptr failure_;
  Index tasks_ = 0;
  std::atomic<Index> unclaimed_ = 0, unfinished_ = 0;
};

}  // namespace

int thread_count() {
  static const int count = settings().threads > 0 ? settings().threads : usable_processors();
  return count;
}

std::byte* thread_scratch(size_t bytes) {
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  auto& lines = own_of_thread<std::vector<Line>>();
  if (lines.size() * sizeof(Line) <= bytes) lines.resize(bytes / sizeof(Line) + 1);
  return reinterpret_cast<std::byte*>(lines.data());
}

void copy_in_parallel(void* to, const void* from, size_t bytes) {
  constexpr Index piece = Index{256} << 10;
  const auto total = static_cast<Index>(bytes);
  run_in_parallel(ceil_div(total, piece), [&](Index task) {
    std::memcpy(static_cast<std::byte*>(to) + task * piece,
                static_cast<const std::byte*>(from) + task * piece,
                std::min(piece, total - task * piece));
  });
}

void detail::share(Index tasks, const std::function<void(Index)>& body) {
  static auto* const turn = new std::mutex;
  static Workers* workers = nullptr;
  const std::unique_lock lock(*turn, std::try_to_lock);
  if (!lock || thread_count() == 1) {
    for (Index task = 0; task < tasks; ++task) body(task);
    return;
  }
  if (workers == nullptr || workers->forks != fork_count()) {
    workers = new Workers;
    workers->start(thread_count() - 1);
  }
  workers->share(tasks, body);
}

}  // namespace kiln::cpu
