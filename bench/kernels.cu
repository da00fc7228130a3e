// Times the kernels of examples/kernels.h beside the same algorithms in CUDA C++, and compares
// their results. With another back end than CUDA it times Kiln's alone.
#include <af/cuda.h>
#include <arrayfire.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "../examples/kernels.h"

namespace {

using kernels::bins;
using kernels::tile;

__global__ void mandelbrot(float left, float top, float step, int most_turns, int* out) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const float real = __fadd_rn(left, __fmul_rn(step, column));
  const float imag = __fadd_rn(top, __fmul_rn(step, row));
  float x = 0;
  float y = 0;
  int turns = 0;
  for (; turns < most_turns && x * x + y * y <= 4; ++turns) {
    const float next_x = x * x + (real - y * y);
    y = (x + x) * y + imag;
    x = next_x;
  }
  out[column + row * gridDim.x * blockDim.x] = turns;
}

__global__ void gravity(const float* __restrict__ places, const float* __restrict__ masses,
                        int count, float softening, float* __restrict__ pulls) {
  __shared__ float4 near[tile];
  const int own = blockIdx.x * tile + threadIdx.x;
  const float3 here = {places[own], places[own + count], places[own + 2 * count]};
  float3 pull = {};
  for (int first = 0; first < count; first += tile) {
    const int other = first + threadIdx.x;
    near[threadIdx.x] = {places[other], places[other + count], places[other + 2 * count],
                         masses[other]};
    __syncthreads();
    for (int body = 0; body < tile; ++body) {
      const float4 there = near[body];
      const float3 gap = {there.x - here.x, there.y - here.y, there.z - here.z};
      const float closeness = rsqrtf(softening + gap.x * gap.x + gap.y * gap.y + gap.z * gap.z);
      const float strength = there.w * closeness * closeness * closeness;
      pull = {pull.x + gap.x * strength, pull.y + gap.y * strength, pull.z + gap.z * strength};
    }
    __syncthreads();
  }
  pulls[own] = pull.x;
  pulls[own + count] = pull.y;
  pulls[own + 2 * count] = pull.z;
}

__global__ void histogram(const unsigned char* __restrict__ bytes, int count, unsigned* counts) {
  __shared__ unsigned own[bins];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int at = blockIdx.x * bins + threadIdx.x; at < count; at += gridDim.x * bins)
    atomicAdd(&own[bytes[at]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

// The median of 15 runs, after one more.
template <class Work>
double milliseconds(const Work& work) {
  std::array<double, 16> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    af::sync();
    time =
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin() + 1, times.end());
  return times[8];
}

template <class T, class Ours, class Theirs>
void compare(const char* name, af::array result, const Ours& ours, const Theirs& theirs) {
  af::array other = result.copy();
  const double own_time = milliseconds([&] { ours(result); });
  std::printf("%-12s Kiln %9.4f ms", name, own_time);
  if (af::getActiveBackend() == AF_BACKEND_CUDA) {
    T* const out = other.device<T>();
    const cudaStream_t stream = afcu::getStream(af::getDevice());
    const double time = milliseconds([&] { theirs(stream, out); });
    other.unlock();
    const af::array error = af::abs(result.as(f64) - other.as(f64));
    std::printf("   CUDA C++ %9.4f ms   ratio %.2f   mean difference %.1e", time, own_time / time,
                af::sum<double>(error) / af::sum<double>(af::abs(other.as(f64))));
  }
  std::puts("");
}

}  // namespace

int main() {
  const int side = 2048;
  compare<int>(
      "mandelbrot", af::constant(0, side, side, s32),
      [](af::array& out) {
        out = kernels::mandelbrot({side, side}, -2, -1.5F, 3.0F / side, 1000);
      },
      [](cudaStream_t stream, int* out) {
        mandelbrot<<<dim3(side / 32, side / 8), dim3(32, 8), 0, stream>>>(-2, -1.5F, 3.0F / side,
                                                                          1000, out);
      });

  const int bodies = af::getActiveBackend() == AF_BACKEND_CPU ? 8192 : 65536;
  const af::array places = af::randn(bodies, 3);
  const af::array masses = af::randu(bodies);
  compare<float>(
      "n_body", af::constant(0, bodies, 3),
      [&](af::array& out) {
        kernels::gravity(kiln::Range(bodies).in_groups_of(tile), places, masses, 0.01F, out);
      },
      [&](cudaStream_t stream, float* out) {
        gravity<<<bodies / tile, tile, 0, stream>>>(places.device<float>(), masses.device<float>(),
                                                    bodies, 0.01F, out);
      });

  const int count = af::getActiveBackend() == AF_BACKEND_CPU ? 1 << 24 : 1 << 28;
  const int groups = 2048;
  const af::array bytes = af::randu(count, u8);
  compare<unsigned>(
      "histogram", af::constant(0, bins, u32),
      [&](af::array& out) {
        kernels::histogram(kiln::Range(groups * bins).in_groups_of(bins), bytes, out);
      },
      [&](cudaStream_t stream, unsigned* out) {
        histogram<<<groups, bins, 0, stream>>>(bytes.device<unsigned char>(), count, out);
      });
}
