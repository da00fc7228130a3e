// Where the graph meets gradients, which src/ops/gradient works out.
//
// A floating array is *traced* while it depends on an argument of a gradient that is being taken.
// Its elements can leave it in three ways, and none loses the trace in silence:
//   - into a node, or by assignment, of which the Tracer hears;
//   - into an operation that brings its own rule, and works under a Pause;
//   - through its memory, which `layout_of` refuses to give. That stops every other kernel, tuned
//     routine, pointer and read to the host.
#pragma once

#include "graph/update.h"

namespace kiln {

// While one lives, its thread treats every array as a constant.
class Pause {
 public:
  Pause();
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause();

  static bool is_on();
};

// Whether any of them is.
template <std::same_as<Array>... Arrays>
bool is_traced(const Arrays&... arrays) {
  return (arrays.node()->trace.load(std::memory_order_relaxed) | ...) != 0 && !Pause::is_on();
}

inline constexpr const char* reading_to_host = "reading to the host";

[[noreturn]] void refuse_gradient(const Array& array, std::string_view operation);

// For an operation with no derivative, so that the error names it.
inline void require_untraced(const Array& array, const char* operation) {
  if (is_traced(array)) refuse_gradient(array, operation);
}

// The graph hands its primitives over to this when an operand is traced.
class Tracer {
 public:
  // `result` is a new map, gather, reduction or scan, which nothing else has seen yet.
  virtual Array made(Array result, std::span<const Array* const> inputs) = 0;
  virtual Array view(const Array& x, const Shape& shape, const std::vector<AxisMap>& axes) = 0;
  virtual Array reshape(const Array& x, const Shape& shape) = 0;
  virtual Array moved_to(Device& device, const Array& x) = 0;
  virtual void overwrite(Array& target, std::span<const Slice> region, const Array& values) = 0;
  virtual void scatter(Array& target, const Array& offsets, const Array& values) = 0;
  // This memory may be about to change, so whatever a gradient needs of it must move out.
  virtual void vacate(const Storage& storage) = 0;

 protected:
  ~Tracer() = default;
};

// Null until the first gradient is taken.
Tracer* tracer();
void set_tracer(Tracer& tracer);

}  // namespace kiln
