#include <algorithm>
#include <array>
#include <chrono>

#include "api/cpp/calls.h"

namespace af {
namespace {

constexpr long microseconds_per_second = 1'000'000;

thread_local timer last_start;

timer now() {
  const auto elapsed = std::chrono::steady_clock::now().time_since_epoch();
  const auto count = std::chrono::duration_cast<std::chrono::microseconds>(elapsed).count();
  return {{count / microseconds_per_second, count % microseconds_per_second}};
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
  const timeval end = now().val;
  return static_cast<double>(end.tv_sec - start.val.tv_sec) +
         static_cast<double>(end.tv_usec - start.val.tv_usec) / microseconds_per_second;
}

double timeit(void (*fn)()) {
  constexpr double batch_seconds = 0.05;
  seconds_per_call(fn, 1);  // The first call compiles.
  const int calls = static_cast<int>(std::clamp(batch_seconds / seconds_per_call(fn, 1), 3.0, 1e5));
  std::array<double, 10> times{};
  for (double& time : times) time = seconds_per_call(fn, calls);
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace af
