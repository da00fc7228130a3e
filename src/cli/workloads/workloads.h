// The benchmark's workloads, written as a user would write them: intermediates have names and are
// still alive when the result is evaluated. bench/ has the same ones for other libraries.
#pragma once

#include <arrayfire.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace bench {

using Arrays = std::vector<af::array>;
using Dims = std::vector<af::dim4>;
using Loop = std::function<void()>;

struct Sizes {
  dim_t cpu, gpu;
};

struct Workload {
  const char* name;
  Sizes sizes;
  // The inputs are f32, and random from 0.5 to 1.5.
  Dims (*input_dims)(dim_t size);
  // Launches the work, but need not wait for it.
  Arrays (*run)(const Arrays& inputs, dim_t size);
  // Unless null, it makes the real inputs from the random ones, before the timing.
  Arrays (*prepare)(const Arrays& inputs, dim_t size) = nullptr;
  // Unless null, it gives the same work in plain C++, on copies of the inputs.
  Loop (*plain_loop)(const Arrays& inputs) = nullptr;
};

std::span<const Workload> kernels();
std::span<const Workload> programs();
std::span<const Workload> images();
std::span<const Workload> loops();

// A name is a workload's, or one of those four.
std::vector<const Workload*> workloads_named(const std::string& name);

}  // namespace bench
