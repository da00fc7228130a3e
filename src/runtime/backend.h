// The back ends' names. `backends/registry.cpp` has a row for each, which opens it.
#pragma once

#include <array>
#include <bit>

namespace kiln {

// The values are those of af_backend.
enum class Backend { cpu = 1, cuda = 2, opencl = 4 };

struct BackendNames {
  const char* name;  // For messages.
  const char* key;   // As KILN_BACKEND and Python spell it.
};

inline constexpr std::array<BackendNames, 3> backend_names = {
    {{"CPU", "cpu"}, {"CUDA", "cuda"}, {"OpenCL", "opencl"}}};

// Its row in a table of back ends.
constexpr size_t row_of(Backend backend) {
  return std::countr_zero(static_cast<unsigned>(backend));
}
constexpr const char* describe(Backend backend) { return backend_names.at(row_of(backend)).name; }
constexpr const char* key_of(Backend backend) { return backend_names.at(row_of(backend)).key; }

}  // namespace kiln
