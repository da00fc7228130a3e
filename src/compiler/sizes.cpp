#include "compiler/sizes.h"

#include <bit>

#include "base/error.h"

namespace kiln {

Size Sizes::extent(Index value) const {
  if (!are_general_ || value == 1) return value;
  const auto found = std::ranges::find(extents_, value);
  if (found == extents_.end()) bug("a general plan has no extent of {}", value);
  return {value, first_ + static_cast<int>(found - extents_.begin())};
}

Size Sizes::count(const Shape& shape, AxisSet axes) {
  Size total = 1;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (contains(axes, axis)) total = product(total, extent(shape[axis]));
  }
  return total;
}

Size Sizes::product(Size a, Size b) {
  return a == Size(1) ? b : b == Size(1) ? a : derived(Rule::product, a, b);
}

Size Sizes::ceil_quotient(Size a, Size b) {
  return b == Size(1) ? a : derived(Rule::ceil_quotient, a, b);
}

Index Sizes::Rule::apply(Index x, Index y) const {
  if (op == product) return x * y;
  if (op == ceil_quotient) return ceil_div(x, y);
  const auto divisor = static_cast<uint64_t>(x);
  const int bits = std::bit_width(divisor - 1);
  if (op == shift) return bits;
  return static_cast<Index>((((uint64_t{1} << bits) - divisor) << 32) / divisor + 1);
}

Size Sizes::derived(Rule::Op op, Size a, Size b) {
  const Rule rule = {op, a, b};
  const Index value = rule.apply(a.value, b.value);
  if (!a.varies() && !b.varies()) return value;
  const auto place = std::ranges::find(rules_, rule) - rules_.begin();
  if (place == std::ssize(rules_)) rules_.push_back(rule);
  return {value, first_ + static_cast<int>(std::ssize(extents_) + place)};
}

void Sizes::derive(std::vector<uint64_t>& values) const {
  for (const Rule& rule : rules_)
    values.push_back(rule.apply(value_of(rule.a, values), value_of(rule.b, values)));
}

}  // namespace kiln
