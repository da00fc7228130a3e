// How an operation says what one element of its result is.
#pragma once

#include <bit>
#include <memory>
#include <span>

#include "ir/builder.h"

namespace kiln {

class Indexer;
struct AffineIndex;

// One traced element. `imag` exists only if it is complex.
struct Number {
  ir::Value real;
  ir::Value imag;

  Number(ir::Value real_part = {}, ir::Value imag_part = {}) : real(real_part), imag(imag_part) {}
  bool is_complex() const { return imag.exists(); }
};

// An element as a function of the same element of each operand. Narrow floats arrive as f32, and
// the result is cast to the array's type. b8 operands arrive as truth values.
struct Formula {
  const char* name;
  Number (*trace)(std::span<const Number> operands, DType result);
  // In place of `trace`, for a user's own function.
  const std::function<Number(std::span<const Number> operands)>* closure = nullptr;
  // A formula that does not last for ever has an owner, which its nodes keep alive, and an odd
  // serial number, since another may get its address.
  const std::weak_ptr<const void>* owner = nullptr;
  uint64_t serial = 0;
  // A b8 operand may also arrive as the u8 that it holds, and a u8 result goes into b8 as it is.
  bool keeps_bytes = false;

  uint64_t identity() const { return serial != 0 ? serial : std::bit_cast<uintptr_t>(this); }
};

// Gives its one operand, so it casts, broadcasts and copies.
extern const Formula identity_formula;

// An element as a function of its position in column-major order, and two u64 settings.
struct Generator {
  const char* name;
  int cost;  // In instructions for each element.
  // Elements this far apart share work if one thread computes them. 0 if none do.
  int shared_distance;
  Number (*trace)(Indexer& indexer, const AffineIndex& position,
                  std::span<const ir::Value> settings, DType result);
};

// Traces a formula, with the conversions described above.
Number trace(const Formula& formula, std::span<Number> operands, DType result);
Number converted(Number number, DType type);

}  // namespace kiln
