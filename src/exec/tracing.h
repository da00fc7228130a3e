// Where arrays meet the transforms of src/transforms.
//
// A floating array is *traced* while it depends on an argument of a gradient that is being taken.
// Its elements can leave it in three ways, and none loses the trace in silence:
//   - into a node, or by assignment, of which the Tracer hears;
//   - into an operation that brings its own rule, and works under a NoGradScope;
//   - through its memory, which `layout_of` refuses to give. That stops every other kernel, library
//     call, pointer and read to the host.
#pragma once

#include "exec/batch.h"

namespace kiln {

// While one lives, its thread treats every array as a constant.
class NoGradScope {
 public:
  NoGradScope();
  NoGradScope(const NoGradScope&) = delete;
  NoGradScope& operator=(const NoGradScope&) = delete;
  ~NoGradScope();

  static bool is_on();
};

// Whether any of them is.
template <std::same_as<Array>... Arrays>
bool is_traced(const Arrays&... arrays) {
  return (arrays.node()->trace.load(std::memory_order_relaxed) | ...) != 0 && !NoGradScope::is_on();
}

[[noreturn]] void refuse_gradient(const Array& array, std::string_view operation);

// For an operation with no derivative, so that the error names it.
inline void require_untraced(const Array& array, const char* operation) {
  if (is_traced(array)) refuse_gradient(array, operation);
}

// For a read to the host, whose numbers no transform could follow.
inline void require_readable(const Array& array) {
  require_untraced(array, "reading to the host");
  if (is_batched(array)) require_unbatched(array, "reading to the host");
}

// A node with an operation that some other has had.
Array node_like(Device& device, DType type, const Shape& shape, Operation&& operation,
                std::span<const Array* const> inputs);

// A transform's rules for the primitives, which hand over to it when an operand is traced.
class Tracer {
 public:
  // `result` is a new map, gather, reduction or scan, which nothing else has seen yet.
  virtual Array made(Array result, const Operation& operation,
                     std::span<const Array* const> inputs) = 0;
  virtual Array view(const Array& x, const Shape& shape, const std::vector<AxisMap>& axes) = 0;
  virtual Array reshape(const Array& x, const Shape& shape) = 0;
  virtual Array moved_to(Device& device, const Array& x) = 0;
  virtual void overwrite(Array& target, std::span<const Slice> region, const Array& values) = 0;
  virtual void scatter(Array& target, const Array& offsets, const Array& values) = 0;

 protected:
  ~Tracer() = default;
};

// That of the transform that is tracing any of them, or null.
Tracer* tracer_of(std::span<const Array* const> arrays);
template <std::same_as<Array>... Arrays>
Tracer* tracer_of(const Arrays&... arrays) {
  return is_traced(arrays...) ? tracer_of(std::array{&arrays...}) : nullptr;
}

}  // namespace kiln
