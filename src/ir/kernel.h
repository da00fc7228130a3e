// The kernel language. A kernel is a list of instructions that every thread of every work-group
// runs.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/dtype.h"

namespace kiln::ir {

// Values have any real type. Arithmetic needs 32 bits or more; narrower types are only loaded,
// stored, selected and cast. b8 is a truth value and never lies in memory.
enum class Op : uint8_t {
  constant,  // `immediate` holds the bits.
  argument,  // `immediate` is the position among the kernel's parameters.
  thread,
  group,

  // Integers wrap, x / 0 is 0, x % 0 is x, and shifts count modulo the width. Nothing traps.
  add,
  sub,
  mul,
  div,
  rem,  // Takes the dividend's sign.
  min,  // min and max ignore NaN.
  max,
  mul_high,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  less,
  less_equal,
  equal,
  not_equal,
  select,
  multiply_add,  // a * b + c on floats, rounded once if the processor can.
  cast,          // Floats saturate into integers, and NaN becomes 0.
  bit_cast,

  // The C library's functions of the same names, on f32 and f64.
  fabs,
  sqrt,
  rsqrt,  // 1 / sqrt, to within 2 ulp.
  cbrt,
  floor,
  ceil,
  trunc,
  round,
  exp,
  expm1,
  log,
  log1p,
  log2,
  log10,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  tgamma,
  lgamma,
  pow,
  atan2,
  hypot,
  remainder,
  copysign,

  // Operands: index, guard, then any values. `immediate` names the memory. A thread whose guard is
  // false touches nothing and reads 0. With `width` > 1 the index is a multiple of it.
  load,
  component,  // Element `immediate` of a wide load.
  store,
  atomic,  // Applies `combine` to a 32-bit integer in memory, or adds to an f32. Gives the old
           // value.
  // Only as an atomic's `combine`. The second stores its second value if it finds the first.
  exchange,
  compare_exchange,
  barrier,

  // Across threads, by `combine`. Every thread of the group must reach them.
  reduce,  // Over each aligned subgroup of `immediate` threads, all of which get the result.
  scan,    // Inclusive, over the group. A second operand names the first thread of each one's run.

  variable,
  get,
  set,
  stop,    // The launch has failed, so this thread and any others may end here.
  branch,  // Up to the matching `end`, only threads whose operand is true run.
  loop,    // Repeats up to the matching `end`.
  leave,   // Threads whose operand is true leave the loop. It stands directly in the loop's body.
  end,
};

const char* describe(Op op);
constexpr bool is_comparison(Op op) { return op >= Op::less && op <= Op::not_equal; }
constexpr bool is_associative(Op op) {
  return op == Op::add || op == Op::mul || op == Op::min || op == Op::max;
}
constexpr bool is_maths(Op op) { return op >= Op::fabs && op <= Op::copysign; }
// Whether the result depends only on the same thread of the operands.
constexpr bool is_elementwise(Op op) { return op >= Op::add && op <= Op::copysign; }

inline constexpr int none = -1;
inline constexpr int max_width = 4;
// A load, unlike a store, may take 16 bytes of a narrow type.
constexpr int max_load_width(DType type) {
  return size_of(type) < 4 ? 16 / size_of(type) : max_width;
}

struct Instruction {
  Op op;
  DType type = DType::b8;
  uint8_t width = 1;
  Op combine = Op::add;
  // Positions of earlier instructions, or `none`.
  std::array<int, 2 + max_width> operands = {none, none, none, none, none, none};
  uint64_t immediate = 0;

  bool operator==(const Instruction&) const = default;
};

bool has_result(const Instruction& instruction);

struct Parameter {
  DType type;
  bool is_pointer;
};

struct Memory {
  DType type;
  int parameter = none;  // `none` for work-group or private memory.
  int length = 0;        // Of those.
  // What a kernel only reads must not change while it runs.
  bool writable = false;
  bool is_private = false;  // Each thread has its own.
};

// A matrix product, of which each work-group finds a tile in its memory when it starts. Tiles are
// numbered in column-major order, and then by batch.
struct Product {
  // The kernel's last parameters, all s64, describe each factor in turn: its buffer, its offset,
  // four extents, and the strides of the last three. A batch axis of extent 1 stretches.
  static constexpr int parameters_per_factor = 9;

  DType type;                            // Of the factors.
  std::array<bool, 2> lies_along_depth;  // Whether the first of those axes is the one summed over.
  int rows, columns;                     // Of a tile.
  int pitch;                             // Between its columns.
  int memory;                            // That holds it, in the result's type.
};

struct Kernel {
  std::string name;  // A C identifier.
  int threads = 1;   // In each work-group. With a reduction or a scan, a power of two.
  std::vector<Parameter> parameters;
  std::vector<Memory> memories;
  std::vector<Instruction> code;
  std::optional<Product> product;  // Only for a target that has matrix units.
};

// A readable listing. Two kernels with the same listing are the same kernel.
std::string describe(const Kernel& kernel);

// Reports a malformed kernel as a bug.
void verify(const Kernel& kernel);

void remove_dead_code(Kernel& kernel);

// Drops the scalar parameters that nothing reads. Returns the old positions of those that stay.
std::vector<int> remove_unused_parameters(Kernel& kernel);

}  // namespace kiln::ir
