#include "compiler/codegen/affine_index.h"

#include <numeric>

namespace kiln {

AffineIndex::AffineIndex(ir::Value value, Index least, Index most) : low(least), high(most) {
  if (least == most) {
    constant = least;
  } else {
    parts.push_back({value, 1, least, most});
  }
}

Index AffineIndex::alignment() const {
  Index common = 0;
  for (const Part& part : parts) common = std::gcd(common, part.factor);
  return common;
}

bool AffineIndex::has_same_parts(const AffineIndex& other) const {
  return std::ranges::equal(parts, other.parts, [](const Part& a, const Part& b) {
    return a.value.id == b.value.id && a.factor == b.factor;
  });
}

AffineIndex within(AffineIndex position, Index low, Index high) {
  if (position.is_constant()) return position.constant;
  Index least = position.constant;
  Index most = position.constant;
  for (const AffineIndex::Part& part : position.parts) {
    least += part.factor * (part.factor > 0 ? part.low : part.high);
    most += part.factor * (part.factor > 0 ? part.high : part.low);
  }
  least = std::max({least, low, position.low});
  most = std::min({most, high, position.high});
  const Index step = position.alignment();
  position.low = position.constant - floor_div(position.constant - least, step) * step;
  position.high = position.constant + floor_div(most - position.constant, step) * step;
  // With no value left the guard is never true, and any position will do.
  if (position.low > position.high) return std::clamp(position.low, low, std::max(low, high));
  return position.low == position.high ? position.low : position;
}

AffineIndex operator+(const AffineIndex& a, const AffineIndex& b) {
  AffineIndex sum = a;
  sum.constant += b.constant;
  sum.low += b.low;
  sum.high += b.high;
  for (const AffineIndex::Part& part : b.parts) {
    const auto place = std::ranges::find_if(
        sum.parts, [&](const AffineIndex::Part& known) { return known.value.id >= part.value.id; });
    if (place == sum.parts.end() || place->value.id != part.value.id) {
      sum.parts.insert(place, part);
    } else if (place->factor == -part.factor) {
      sum.parts.erase(place);
    } else {
      place->factor += part.factor;
    }
  }
  return within(sum, sum.low, sum.high);
}

AffineIndex operator*(const AffineIndex& a, Index factor) {
  if (factor == 0) return 0;
  AffineIndex product = a;
  for (AffineIndex::Part& part : product.parts) part.factor *= factor;
  product.constant *= factor;
  product.low = factor * (factor > 0 ? a.low : a.high);
  product.high = factor * (factor > 0 ? a.high : a.low);
  return product;
}

}  // namespace kiln
