// Chooses and describes the launches of attention.cu.
#pragma once

#include <compare>

#include "backends/cuda/function.h"
#include "runtime/attention.h"

namespace kiln::cuda::hopper {

struct AttentionKernel {
  enum Pass { forward, of_queries, of_keys };

  Pass pass;
  DType type;
  std::optional<DType> mask_type;
  int width;
  int groups;  // Warpgroups that multiply.
  int step;    // The rows that are streamed at a time.
  int slots, buffers;

  auto operator<=>(const AttentionKernel&) const = default;
  std::string source() const;
  Signature signature() const;
};

struct AttentionLaunch {
  AttentionKernel kernel;
  Index groups;
  std::vector<uint64_t> arguments;
};

// None if the kernels cannot take it.
std::vector<AttentionLaunch> launches_for(const Attention& work, int processors);

}  // namespace kiln::cuda::hopper
