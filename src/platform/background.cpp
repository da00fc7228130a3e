#include "platform/background.h"

#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

#include "platform/exit.h"
#include "platform/fork.h"
#include "platform/system.h"

namespace kiln {
namespace {

// Its threads end as soon as there is nothing to do.
class Jobs {
 public:
  const int forks = fork_count();

  void add(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    waiting_.push_back(std::move(job));
    if (threads_ == most_threads_) return;
    ++threads_;
    try {
      // Under the lock, since MinGW frees a thread's state twice if it ends before it is detached.
      std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {
      lock.unlock();
      serve();
    }
  }

 private:
  void serve() {
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      if (waiting_.empty()) {
        --threads_;
        return;
      }
      std::function<void()> job = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      job();
      job = nullptr;
    }
  }

  const int most_threads_ = usable_processors();
  std::mutex mutex_;
  std::deque<std::function<void()>> waiting_;
  int threads_ = 0;
};

}  // namespace

void run_in_background(std::function<void()> job) {
  static std::atomic<Jobs*> current = nullptr;
  Jobs* jobs = current;
  if (jobs == nullptr || jobs->forks != fork_count()) {
    auto fresh = std::make_unique<Jobs>();
    precede_exit_handlers();
    if (current.compare_exchange_strong(jobs, fresh.get())) jobs = fresh.release();
  }
  jobs->add(std::move(job));
}

}  // namespace kiln
