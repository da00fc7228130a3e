// Times what Kiln costs apart from its kernels, on the back end that KILN_BACKEND names.
#include <arrayfire.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

namespace {

// The median time of one call, in seconds, over batches that end before the device is waited for.
template <class Work>
double seconds_for(
    int batch, const Work& work, const std::function<void()>& tidy = [] {}) {
  std::vector<double> times;
  for (double spent = 0; spent < 0.4 || times.size() < 7; spent += times.back()) {
    af::sync();
    const auto start = std::chrono::steady_clock::now();
    for (int turn = 0; turn < batch; ++turn) work(turn);
    times.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    tidy();
  }
  std::ranges::sort(times);
  return times[times.size() / 2] / batch;
}

void time_calls() {
  constexpr int batch = 200;
  af::array a = af::randu(64);
  af::array b = af::randu(64);
  af::eval(a, b);
  const auto report = [](const char* name, const auto& work) {
    std::printf("%-40s %8.0f ns\n", name, 1e9 * seconds_for(batch, work));
  };
  std::vector<af::array> kept;
  kept.reserve(batch);
  std::printf("%-40s %8.0f ns\n", "build a + b",
              1e9 * seconds_for(
                        batch, [&](int) { kept.push_back(a + b); }, [&] { kept.clear(); }));
  report("build a + b, and release it", [&](int) { const af::array sum = a + b; });
  report("build and evaluate a * b + a", [&](int) { (a * b + a).eval(); });
  report("read one element", [&](int turn) { a(turn % 64).scalar<float>(); });
  report("write one element", [&](int turn) { a(turn % 64) = 1; });
}

void time_transfers() {
  constexpr size_t count = 1 << 26;
  constexpr size_t bytes = count * sizeof(float);
  af::array x = af::constant(0, count);
  std::vector<float> plain(count);
  auto* pinned = af::pinned<float>(count);
  for (float* host : {plain.data(), pinned}) {
    const double up = seconds_for(1, [&](int) {
      x.write(host, bytes);
      af::sync();
    });
    const double down = seconds_for(1, [&](int) { x.host(host); });
    std::printf("256 MiB from and to %-20s %8.1f GB/s %8.1f GB/s\n",
                host == pinned ? "pinned memory" : "plain memory", bytes / up / 1e9,
                bytes / down / 1e9);
  }
  af::freePinned(pinned);
}

}  // namespace

int main() {
  time_calls();
  time_transfers();
}
