#include <cub/device/device_radix_sort.cuh>

#include "backends/cuda/cub/module.h"

namespace {

constexpr int threads = 256;

__global__ void count_up(uint32_t* out, uint32_t count) {
  const uint32_t at = blockIdx.x * threads + threadIdx.x;
  if (at < count) out[at] = at;
}

template <class T>
cudaError_t bring_back(cub::DoubleBuffer<T> buffer, const kiln_cub_job& job) {
  if (buffer.selector == 0) return cudaSuccess;
  return cudaMemcpyAsync(buffer.Alternate(), buffer.Current(), job.count * sizeof(T),
                         cudaMemcpyDeviceToDevice, static_cast<cudaStream_t>(job.stream));
}

template <class Key>
cudaError_t sort(kiln_cub_job& job) {
  constexpr int bits = 8 * sizeof(Key);
  const auto stream = static_cast<cudaStream_t>(job.stream);
  cub::DoubleBuffer<Key> keys(static_cast<Key*>(job.keys), static_cast<Key*>(job.spare_keys));
  cub::DoubleBuffer<uint32_t> origins(job.origins, job.spare_origins);
  cudaError_t status = cudaSuccess;
  if (job.origins == nullptr) {
    status =
        cub::DeviceRadixSort::SortKeys(job.work, job.work_bytes, keys, job.count, 0, bits, stream);
  } else {
    if (job.work != nullptr)
      count_up<<<(job.count - 1) / threads + 1, threads, 0, stream>>>(job.origins, job.count);
    status = cub::DeviceRadixSort::SortPairs(job.work, job.work_bytes, keys, origins, job.count, 0,
                                             bits, stream);
  }
  if (status == cudaSuccess) status = bring_back(keys, job);
  return status == cudaSuccess ? bring_back(origins, job) : status;
}

}  // namespace

const char* kiln_cub_sort(kiln_cub_job* job) {
  const cudaError_t status = job->key_bytes == 4 ? sort<uint32_t>(*job) : sort<uint64_t>(*job);
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}
