// The sizes that a plan's kernels are given. An exact plan knows them all. A general one serves a
// whole class (size_class.h), so each launch works them out from its extents.
#pragma once

#include <span>
#include <vector>

#include "base/shape.h"
#include "ir/kernel.h"

namespace kiln {

// No array of a general plan has this many elements.
inline constexpr Index general_limit = Index{1} << 28;

struct Size {
  Size(Index value, int position = ir::none) : value(value), position(position) {}

  Index value;   // If it varies, that of the launch for which the plan was made.
  int position;  // If it varies, among a launch's values.

  bool varies() const { return position != ir::none; }
  Index most() const { return varies() ? general_limit : value; }
  bool operator==(const Size&) const = default;
};

class Sizes {
 public:
  Sizes() = default;
  // They all differ, and a launch has them in its values from `first` on, as its last.
  Sizes(std::span<const Index> extents, int first)
      : are_general_(true), extents_(extents.begin(), extents.end()), first_(first) {}

  bool are_general() const { return are_general_; }
  Size extent(Index value) const;
  // The product of the extents along these axes.
  Size count(const Shape& shape, AxisSet axes = every_axis);
  Size product(Size a, Size b);
  Size ceil_quotient(Size a, Size b);
  // Granlund and Montgomery's, with which a multiplication divides any number below 2^31.
  Size multiplier_for(Size divisor) { return derived(Rule::multiplier, divisor, 0); }
  Size shift_for(Size divisor) { return derived(Rule::shift, divisor, 0); }

  // Adds all that have been asked for to a launch's values.
  void derive(std::vector<uint64_t>& values) const;

 private:
  struct Rule {
    enum Op : uint8_t { product, ceil_quotient, multiplier, shift } op;
    Size a, b;

    Index apply(Index x, Index y) const;
    bool operator==(const Rule&) const = default;
  };

  Size derived(Rule::Op op, Size a, Size b);

  bool are_general_ = false;
  std::vector<Index> extents_;
  int first_ = 0;
  std::vector<Rule> rules_;
};

inline Index value_of(Size size, std::span<const uint64_t> values) {
  return size.varies() ? static_cast<Index>(values[size.position]) : size.value;
}

}  // namespace kiln
