// The CPU's inner loops, of which there is one set for each instruction set. Its interpreter runs
// them, and so does work that is too small for a kernel.
//
// A lane is 4 or 8 bytes wide. Narrow integers are held extended, narrow floats as their bits, and
// truth as 0 or -1. A single value is an int64_t: its lane, extended by the sign if the type has
// one.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ir/kernel.h"

namespace kiln::cpu {

// Loops run over whole chunks of lanes, and registers have room for that.
inline constexpr int chunk = 32;

// Lanes to read. A chunk starts at its first lane's number, masked.
struct Source {
  static constexpr int repeated = 0;
  static constexpr int consecutive = -1;

  const void* lanes;
  ptrdiff_t mask = consecutive;
};

// An instruction with one operand gets it twice.
using OnLanes = void (*)(void* out, const Source* operands, int count);

// One lanewise instruction.
struct Arithmetic {
  OnLanes on_lanes;
  int64_t (*on_one)(int64_t a, int64_t b);
  // Running totals along the lanes, for the instructions that combine. A lane that is its own
  // entry of `firsts`, which may be null, starts again.
  void (*scan)(void* out, const void* lanes, const int32_t* firsts, int count) = nullptr;
};

// Two instructions in one pass: outer(inner(a, b), c), or outer(c, inner(a, b)).
struct Pair {
  ir::Op inner;
  ir::Op outer;
  bool is_inner_first;
};

// Moves elements of one type between lanes and memory. A null mask means every lane.
struct Transfer {
  int64_t (*read_one)(const void* memory, int64_t index);
  void (*read)(void* lanes, const void* memory, int64_t first, int64_t step, int count);
  void (*write)(void* memory, int64_t first, int64_t step, const void* lanes, int count);
  void (*gather)(void* lanes, const void* memory, const void* indices, const int32_t* mask,
                 int count);
  void (*scatter)(void* memory, const void* indices, const void* lanes, const int32_t* mask,
                  int count);
};

// Transforms of lines of one length, a vector of lines at a time.
struct FourierLines {
  static constexpr int largest_radix = 37;

  // Distances count real numbers. They are between lines that lie along memory, and between the
  // points of lines that lie across it.
  struct Batch {
    const void* in;
    void* out;
    int64_t in_distance, out_distance;
    int lines;
    void* room;  // For one more vector of points than are transformed.
  };

  int length;
  bool is_real, is_inverse;
  // These two are for the complex transform, which has half of an even real length.
  const int* radices;
  const int* places;  // Where it leaves each bin.
  const void* roots;  // Of unity, for the whole length.
};

struct FourierLoops {
  using Loop = void (*)(const FourierLines& plan, const FourierLines::Batch& batch);
  int width;
  Loop along, across;
};

using Fill = void (*)(void* lanes, int64_t first, int64_t step, int count);

struct ProductRoutines;  // backends/cpu/product_routines.h

struct Routines {
  const char* name;
  int vector_bytes;  // For compiled kernels; 0 if the set lacks instructions that they need.
  Arithmetic (*arithmetic)(ir::Op op, DType operand, DType result);
  OnLanes (*pair)(Pair pair, DType type);  // Null if it has no such routine.
  Transfer (*transfer)(DType element, DType index);
  Fill fill_narrow, fill_wide;
  // A copy that bypasses the caches. The writer must fence before others read.
  void (*stream)(void* to, const void* from, size_t bytes);
  void (*fence)();
  const ProductRoutines& products;
  FourierLoops (*fourier_loops)(DType type);  // c32 or c64.
};

}  // namespace kiln::cpu
