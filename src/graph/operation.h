// The few kinds of node from which every operation is made.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "base/shape.h"
#include "graph/inputs.h"

namespace kiln {

struct Formula;
struct Generator;

enum class Kind : uint8_t {
  leaf,       // Elements in memory.
  constant,   // `values` holds the real and imaginary bits.
  generator,  // `values` holds its settings.
  map,        // A formula over inputs, whose axes of extent 1 stretch.
  view,       // The input at other coordinates.
  reshape,
  gather,   // Inputs: the array, and for each element of the result its position along `axes`.
  reduce,   // Inputs: the array and, to find a position, the label of each element.
  scan,     // Inputs: the array, what precedes each line and, if it restarts, where.
  store,    // Inputs: values and, if they scatter, their offsets. Writes to existing memory.
  call,     // One result of a routine (exec/call.h). It has run before any kernel is planned.
  product,  // Of two matrices in memory, on a device's matrix units (exec/product.h).
};

// Whether its elements owe nothing to the size or the order of other arrays.
constexpr bool is_source(Kind kind) {
  return kind == Kind::leaf || kind == Kind::generator || kind >= Kind::call;
}
constexpr bool moves_elements(Kind kind) { return kind == Kind::view || kind == Kind::reshape; }

enum class Combine : uint8_t { sum, product, min, max, last_min_label, first_max_label };

constexpr bool finds_label(Combine combine) { return combine >= Combine::last_min_label; }

// What a view reads outside its input.
enum class Border : uint8_t { none, zero, clamp, mirror, periodic };

// One coordinate of a view's input: `offset` plus up to two multiples of the view's coordinates.
struct AxisMap {
  struct Multiple {
    int axis = 0;
    Index factor = 0;
  };
  Index offset = 0;
  std::array<Multiple, 2> steps{};
  Border border = Border::none;

  static AxisMap from(int axis, Index offset = 0, Index factor = 1, Border border = Border::none) {
    return {offset, {{{axis, factor}, {}}}, border};
  }
  // A slice's offset is a kernel argument. That of a stencil shapes the kernel.
  bool is_movable() const { return border == Border::none && steps[1].factor == 0; }
};

struct Operation {
  Kind kind = Kind::leaf;
  Combine combine = Combine::sum;
  uint8_t fast_axis = 0;      // That of a reduction's or a scan's input, when it was called.
  bool starts_stage = false;  // A queued store that must wait for all threads of those before it.
  AxisSet axes = 0;
  uint8_t run = 0;  // If not 0, the neighbours that a thread of a reduction should take at once.
  // Of a product, or a call that is one: whether it takes each factor's transpose.
  std::optional<std::array<bool, 2>> transposes;
  const Formula* formula = nullptr;
  std::shared_ptr<const void> owner;  // Of the formula, or else the call.
  const Generator* generator = nullptr;
  std::array<uint64_t, 2> values{};
  std::vector<AxisMap> view;
  // Where a leaf or a store lies in its storage, in elements.
  Index offset = 0;
  Strides strides;
};

inline Index extent_of(const Shape& shape, int axis) {
  return axis < shape.size() ? shape[axis] : 1;
}

}  // namespace kiln
