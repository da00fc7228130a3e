// The one function of libkiln_cub, which nvcc builds because CUB is a library of templates.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct kiln_cub_job {
  int key_bytes;
  int32_t count;
  void* keys;
  uint32_t* origins;  // May be null.
  void* spare_keys;
  uint32_t* spare_origins;
  void* work;  // If it is null, `work_bytes` is set and nothing is sorted.
  size_t work_bytes;
  void* stream;
};

// Gives null, or what went wrong. The stream's context must be current.
__attribute__((visibility("default"))) const char* kiln_cub_sort(kiln_cub_job* job);
}
