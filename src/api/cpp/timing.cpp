#include <algorithm>
#include <array>
#include <chrono>

#include "api/cpp/calls.h"

namespace af {
namespace {

constexpr long long microseconds_per_second = 1'000'000;

thread_local timer last_start;

timer now() {
  const auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
  const auto count = std::chrono::duration_cast<std::chrono::microseconds>(elapsed).count();
#ifdef _WIN32
  return {count};
#else
  return {{count / microseconds_per_second, count % microseconds_per_second}};
#endif
}

long long microseconds_of(timer moment) {
#ifdef _WIN32
  return moment.val;
#else
  return moment.val.tv_sec * microseconds_per_second + moment.val.tv_usec;
#endif
}

double seconds_per_call(void (*fn)(), int calls) {
  const timer start = now();
  for (int call = 0; call < calls; ++call) fn();
  sync();
  return timer::stop(start) / calls;
}

}  // namespace

timer timer::start() { return last_start = now(); }
double timer::stop() { return stop(last_start); }

double timer::stop(timer start) {
  return static_cast<double>(microseconds_of(now()) - microseconds_of(start)) /
         microseconds_per_second;
}

double timeit(void (*fn)()) {
  constexpr double batch_seconds = 0.05;
  seconds_per_call(calls::not_null(fn, "timeit: fn"), 1);  // The first call compiles.
  const int calls = static_cast<int>(std::clamp(batch_seconds / seconds_per_call(fn, 1), 3.0, 1e5));
  std::array<double, 10> times{};
  for (double& time : times) time = seconds_per_call(fn, calls);
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace af
