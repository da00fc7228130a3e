// A pipeline from pinned memory, beside its copies alone and its kernels alone, on the back end
// that KILN_BACKEND names.
#include <arrayfire.h>
#include <kiln/stream.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <functional>
#include <vector>

namespace {

constexpr dim_t length = 4'000'037;
constexpr int chunks = 48;

double milliseconds_for(const std::function<void(dim_t first)>& work) {
  std::vector<double> times;
  for (int run = 0; run < 7; ++run) {
    af::sync();
    const auto start = std::chrono::steady_clock::now();
    for (int chunk = 0; chunk < chunks; ++chunk) work(chunk * length);
    af::sync();
    times.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

af::array iterated(af::array x, int steps) {
  for (int step = 0; step < steps; ++step) x = af::sin(x) * 0.9F + 0.1F;
  x.eval();
  return x;
}

bool is_right(const float* in, const float* out, int steps) {
  for (dim_t at = 0; at < length * chunks; at += 9973) {
    double x = in[at];
    for (int step = 0; step < steps; ++step) x = std::sin(x) * 0.9 + 0.1;
    if (!(std::abs(out[at] - x) < 1e-5)) return false;
  }
  return true;
}

}  // namespace

int main() {
  auto* in = af::pinned<float>(length * chunks);
  auto* out = af::pinned<float>(length * chunks);
  for (dim_t at = 0; at < length * chunks; ++at) in[at] = static_cast<float>(at % 1009) / 500;
  const af::array resident(length, in);
  std::printf("%s\n%d chunks of %.0f MB, in ms\n", af::infoString(), chunks, length * 4 / 1e6);
  std::printf("steps  one stream  up alone  up and down  kernels  pipeline  over the slower\n");
  for (const int steps : {4, 40, 80, 240}) {
    const double serial = milliseconds_for(
        [&](dim_t at) { iterated(af::array(length, in + at), steps).host(out + at); });
    const double computing = milliseconds_for([&](dim_t) { iterated(resident, steps); });
    const kiln::stream sending;
    const kiln::stream fetching;
    const double up = milliseconds_for([&](dim_t at) { sending.upload(length, in + at); });
    const double copying = milliseconds_for([&](dim_t at) {
      sending.upload(length, in + at);
      fetching.download(resident, out + at);
    });
    const double pipeline = milliseconds_for([&](dim_t at) {
      fetching.download(iterated(sending.upload(length, in + at), steps), out + at);
    });
    if (!is_right(in, out, steps)) return std::puts("the pipeline's results are wrong"), 1;
    std::printf("%5d  %10.1f  %8.1f  %11.1f  %7.1f  %8.1f  %15.2f\n", steps, serial, up, copying,
                computing, pipeline, pipeline / std::max(copying, computing));
  }
  af::freePinned(in);
  af::freePinned(out);
}
