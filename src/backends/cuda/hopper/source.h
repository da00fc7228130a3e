// The pieces from which kernels for Hopper's matrix units are put together.
#pragma once

#include <string>

#include "base/dtype.h"

namespace kiln::cuda::hopper {

inline constexpr int capability = 90;
// The first NVRTC and driver that know its instructions.
inline constexpr int first_version = 12000;
// All that a block can have.
inline constexpr int shared_bytes = 227 << 10;

// The text of the files beside this one.
extern const char* const primitives_text;
extern const char* const product_text;
extern const char* const attention_job_text;
extern const char* const attention_text;

// One wgmma instruction, which adds 32 bytes of depth to 64 rows of totals.
struct Multiplication {
  DType type;
  int columns;
  bool has_a_in_registers = false;
  bool a_along_depth = true, b_along_depth = true;  // 8-bit factors must.
};

// Defines `void name(totals, a, b, bool accumulates)`.
std::string function_for(const char* name, const Multiplication& instruction);

}  // namespace kiln::cuda::hopper
