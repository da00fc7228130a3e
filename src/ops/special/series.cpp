#include "ops/special/series.h"

#include <cmath>
#include <numbers>
#include <utility>

namespace kiln::ops::special {

Fit::Fit(Wide low, Wide high, const std::function<Wide(Wide)>& function)
    : centre_(static_cast<double>((low + high) / 2)),
      scale_(static_cast<double>(2 / (high - low))) {
  constexpr int nodes = 64;
  const auto cosine = [](int term, int node) {
    return std::cos(std::numbers::pi_v<Wide> * (term * (2 * node + 1) % (4 * nodes)) / (2 * nodes));
  };
  std::array<Wide, nodes> values{};
  for (int node = 0; node < nodes; ++node)
    values[node] = function(centre_ + cosine(1, node) / scale_);
  for (int term = 0; term < nodes; ++term) {
    Wide total = 0;
    for (int node = 0; node < nodes; ++node) total += values[node] * cosine(term, node);
    coefficients_.push_back(static_cast<double>(total * (term == 0 ? 1 : 2) / nodes));
  }
}

// Clenshaw's recurrence.
Value Fit::operator()(Value x) const {
  const double negligible = epsilon(x) / 8 * std::abs(coefficients_[0]);
  size_t count = 2;
  while (count + 1 < coefficients_.size() &&
         std::abs(coefficients_[count]) + std::abs(coefficients_[count + 1]) > negligible)
    ++count;
  const Value t = (x - centre_) * scale_;
  Value nearer = like(x, coefficients_[count - 1]);
  Value further = like(x, 0);
  for (size_t term = count - 2; term > 0; --term)
    further = std::exchange(nearer, multiply_add(t + t, nearer, coefficients_[term] - further));
  return multiply_add(t, nearer, coefficients_[0] - further);
}

Value polynomial(Value x, std::span<const double> coefficients) {
  Value total = like(x, coefficients.back());
  for (size_t term = coefficients.size() - 1; term-- > 0;)
    total = multiply_add(total, x, like(x, coefficients[term]));
  return total;
}

Cases::Cases(Value model)
    : result_(model.builder->variable(like(model, 0))),
      is_open_(model.builder->integer(1, DType::b8)) {}

Cases& Cases::when(Value condition, const std::function<Value()>& value) {
  condition.builder->when(is_open_ & condition, [&] { result_.set(value()); });
  is_open_ = is_open_ & !condition;
  return *this;
}

Value Cases::otherwise(const std::function<Value()>& value) {
  result_.slot.builder->when(is_open_, [&] { result_.set(value()); });
  return result_.get();
}

Value log_one_plus(Value x) {
  const Value sum = 1 + x;
  const Value lost = (x - (sum - 1)) / sum;
  return log(sum) + select(is_nan(lost), 0, lost);
}

// With w = x / (2 + x), log(1 + x) is 2 (w + w^3 / 3 + w^5 / 5 + …).
Value log_deficit(Value x) {
  std::vector<double> odd_reciprocals;
  for (int n = 3; n < (x.type() == DType::f64 ? 36 : 18); n += 2)
    odd_reciprocals.push_back(1.0 / n);
  const Value share = 1 / (2 + x);
  const Value w = x * share;
  return share - 2 * w * share * share * polynomial(w * w, odd_reciprocals);
}

Value stirling_tail(Value z, int terms) {
  std::vector<double> coefficients;
  for (int n = 1; n <= terms; ++n)
    coefficients.push_back(static_cast<double>(bernoulli.at(n - 1) / (2 * n * (2 * n - 1))));
  const Value inverse = 1 / z;
  return inverse * polynomial(inverse * inverse, coefficients);
}

}  // namespace kiln::ops::special
