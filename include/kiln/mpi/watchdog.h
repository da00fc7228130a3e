// Part of <kiln/mpi.h>. MPI waits for ever for a host that has gone silent, so a thread times the
// waits. Polling non-blocking collectives would not do: some MPIs refuse them CUDA memory.
#pragma once

#include <kiln/mpi/errors.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <thread>

namespace kiln {
namespace mpi {
namespace detail {

inline long long timeout_seconds() {
  const char* value = std::getenv("KILN_MPI_TIMEOUT");
  const std::string setting = value != nullptr ? value : "";
  if (setting.empty()) return 0;  // A slow rank looks like a lost one, and its job must not end.
  if (setting.size() > 9 || setting.find_first_not_of("0123456789") != std::string::npos) {
    fail(AF_ERR_ARG, "KILN_MPI_TIMEOUT is \"" + setting +
                         "\", but must be a whole number of seconds, from 0 to 999999999");
  }
  return std::stoll(setting);
}

class Watchdog {
 public:
  // It is never destroyed, since its thread outlives main.
  static Watchdog& instance() {
    static Watchdog* const only = new Watchdog;
    return *only;
  }

  void start(const Timeout* key, const char* what) {
    const std::lock_guard<std::mutex> lock(mutex_);
    waits_[key] = Wait{what, 0};
  }

  void stop(const Timeout* key) {
    const std::lock_guard<std::mutex> lock(mutex_);
    waits_.erase(key);
  }

 private:
  enum : int { ticks_per_second = 10, quiet_seconds = 180 };

  // Time is counted in ticks, so that none passes while the job is suspended.
  struct Wait {
    std::string what;
    long long ticks;
  };

  Watchdog() : limit_(timeout_seconds()) {
    const int number = rank(MPI_COMM_WORLD);
    char host[MPI_MAX_PROCESSOR_NAME] = {};
    int length = 0;
    succeed(MPI_Get_processor_name(host, &length));
    name_ = "rank " + std::to_string(number) + " on " + host;
    std::thread([this] { watch(); }).detach();
  }

  [[noreturn]] void watch() {
    const long long last_tick = limit_ * ticks_per_second;
    const long long warning_tick = limit_ > 0 ? last_tick / 10 : quiet_seconds * ticks_per_second;
    for (;;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1000 / ticks_per_second));
      const std::lock_guard<std::mutex> lock(mutex_);
      for (auto& entry : waits_) {
        Wait& wait = entry.second;
        // The first tick may come at once.
        const long long waited = wait.ticks++;
        if (waited == warning_tick) warn(wait);
        if (limit_ > 0 && waited == last_tick) give_up(wait);
      }
    }
  }

  void warn(const Wait& wait) const {
    if (limit_ == 0) {
      std::fprintf(stderr,
                   "kiln: %s has waited %d s in %s. Another rank is slow or stuck, or its host is "
                   "lost. KILN_MPI_TIMEOUT would end such a wait\n",
                   name_.c_str(), static_cast<int>(quiet_seconds), wait.what.c_str());
      return;
    }
    std::fprintf(stderr,
                 "kiln: %s has waited %g s in %s, and will give up at %lld s (KILN_MPI_TIMEOUT)\n",
                 name_.c_str(), static_cast<double>(limit_) / 10, wait.what.c_str(), limit_);
  }

  // A collective cannot be cancelled, and only the waiting thread may call MPI_Abort.
  [[noreturn]] void give_up(const Wait& wait) const {
    std::fprintf(stderr,
                 "kiln: %s gave up after %lld s in %s. Another rank is stuck, or its host is lost. "
                 "If it is only slow, raise KILN_MPI_TIMEOUT\n",
                 name_.c_str(), limit_, wait.what.c_str());
    std::fflush(stdout);
    std::_Exit(EXIT_FAILURE);
  }

  const long long limit_;
  std::string name_;
  std::mutex mutex_;
  std::map<const Timeout*, Wait> waits_;
};

}  // namespace detail

inline Timeout::Timeout(const char* what) {
  if (what == nullptr) detail::fail(AF_ERR_ARG, "what is null, but must name the wait");
  detail::Watchdog::instance().start(this, what);
}

inline Timeout::~Timeout() { detail::Watchdog::instance().stop(this); }

}  // namespace mpi
}  // namespace kiln
