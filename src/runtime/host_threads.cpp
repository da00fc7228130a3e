#include "runtime/host_threads.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

#include "base/own_of_thread.h"
#include "base/spinning.h"
#include "platform/fork.h"
#include "platform/settings.h"
#include "platform/system.h"

namespace kiln::cpu {
namespace {

// Kernels come in bursts, and waking a sleeping thread takes longer than many of them run.
constexpr std::chrono::microseconds spin_time{200};
constexpr int looks_per_yield = 500;

// Each thread starts on its own stretch of the tasks, and so meets the data that the last kernel
// left in its cache. Then it takes what others have not reached, from their far ends.
class Workers {
 public:
  const int forks = fork_count();

  explicit Workers(int threads) : stretches_(threads) {}

  void start() {
    try {
      for (size_t own = 1; own < stretches_.size(); ++own)
        std::thread([this, own] { serve(own); }).detach();
    } catch (const std::system_error& error) {
      if (debugging(Debug::launches)) note("fewer threads than wanted: {}", error.what());
    }
  }

  void share(Index tasks, const std::function<void(Index)>& body) {
    body_ = &body;
    failure_ = nullptr;
    unfinished_ = tasks;
    const Index threads = std::min(std::ssize(stretches_), tasks);
    for (Index own = 0; own < threads; ++own) {
      stretches_[own].tasks.store({static_cast<uint32_t>(tasks * own / threads),
                                   static_cast<uint32_t>(tasks * (own + 1) / threads)},
                                  std::memory_order_release);
    }
    job_ = {job_.load().number + 1, static_cast<uint32_t>(threads)};
    wake(work_arrived_);
    work(0, threads);
    wait_until(work_done_, [&] { return unfinished_ == 0; });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  struct alignas(8) Tasks {
    uint32_t begin, end;
  };
  struct alignas(128) Stretch {
    std::atomic<Tasks> tasks = Tasks{};
  };
  struct alignas(8) Job {
    uint32_t number, threads;
  };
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
        relax_processor();
      }
      std::this_thread::yield();
    }
    std::unique_lock lock(mutex_);
    ++signal.sleepers;
    signal.condition.wait(lock, ready);
    --signal.sleepers;
  }

  // A claimed task keeps its job alive, so a late thread never reads a finished one.
  void work(size_t own, size_t threads) {
    Index done = 0;
    for (size_t turn = 0; turn < threads; ++turn) {
      std::atomic<Tasks>& stretch = stretches_[(own + turn) % threads].tasks;
      for (Tasks left = stretch; left.begin < left.end; left = stretch) {
        const Tasks rest =
            turn == 0 ? Tasks{left.begin + 1, left.end} : Tasks{left.begin, left.end - 1};
        if (!stretch.compare_exchange_weak(left, rest)) continue;
        try {
          (*body_)(turn == 0 ? left.begin : rest.end);
        } catch (...) {
          const std::lock_guard lock(mutex_);
          failure_ = std::current_exception();
        }
        ++done;
      }
    }
    if (done > 0 && unfinished_.fetch_sub(done) == done) wake(work_done_);
  }

  [[noreturn]] void serve(size_t own) {
    for (Job seen{};;) {
      wait_until(work_arrived_, [&] { return job_.load().number != seen.number; });
      seen = job_;
      if (own < seen.threads) work(own, seen.threads);
    }
  }

  std::vector<Stretch> stretches_;
  std::mutex mutex_;
  Signal work_arrived_, work_done_;
  const std::function<void(Index)>* body_ = nullptr;
  std::exception_ptr failure_;
  alignas(128) std::atomic<Job> job_ = Job{};
  alignas(128) std::atomic<Index> unfinished_ = 0;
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
  if (!lock || thread_count() == 1 || tasks > UINT32_MAX) {
    for (Index task = 0; task < tasks; ++task) body(task);
    return;
  }
  if (workers == nullptr || workers->forks != fork_count()) {
    workers = new Workers(thread_count());
    workers->start();
  }
  workers->share(tasks, body);
}

}  // namespace kiln::cpu
