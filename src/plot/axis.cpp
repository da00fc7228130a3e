#include "plot/axis.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "base/error.h"

namespace kiln::plot {
namespace {

// Allows for limits such as 0.1F, which lie just beside a round number.
constexpr double slack = 1e-5;

double magnitude(Range range) { return std::max(std::abs(range.first), std::abs(range.last)); }

// The least of 1, 2 or 5 times a power of ten that is no smaller.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least * (1 - slack)) return factor * power;
  }
  return 10 * power;
}

// A range too narrow for ticks grows around its middle.
Range widened(Range range) {
  constexpr double tiny = 1e-290;
  if (std::abs(range.span()) > std::max(magnitude(range) * 1e-13, tiny)) return range;
  const double margin = magnitude(range) > 10 * tiny ? magnitude(range) / 10 : 1;
  return {range.first - margin, range.first + margin};
}

Range rounded(Range range) {
  const double step = std::copysign(round_step(std::abs(range.span()) / 12), range.span());
  return {std::floor(range.first / step + slack) * step,
          std::ceil(range.last / step - slack) * step};
}

// Takes a conversion of a double from the start of what follows a %.
bool take_conversion(std::string_view& rest) {
  const auto take = [&](std::string_view letters, size_t most) {
    const size_t count = std::min({rest.find_first_not_of(letters), rest.size(), most});
    rest.remove_prefix(count);
    return count > 0;
  };
  take("-+ #0", 5);
  take("0123456789", 2);
  if (take(".", 1)) take("0123456789", 2);
  take("l", 1);
  return take("aAeEfFgG", 1);
}

}  // namespace

double bounded(double value) {
  return std::isfinite(value) ? std::clamp(value, -1e300, 1e300) : value;
}

LabelFormat::LabelFormat(std::string pattern, const char* name) : pattern_(std::move(pattern)) {
  int conversions = 0;
  for (std::string_view rest = pattern_; rest.find('%') != std::string_view::npos;) {
    rest.remove_prefix(rest.find('%') + 1);
    if (rest.starts_with('%')) {
      rest.remove_prefix(1);
    } else if (!take_conversion(rest) || ++conversions > 1) {
      fail(Error::argument,
           R"({} is "{}", but must be a format for one real number, such as "%.2f")", name,
           pattern_);
    }
  }
}

std::string LabelFormat::label(double value, double step, Range range) const {
  if (!pattern_.empty()) {
    std::array<char, 128> letters{};
    std::snprintf(letters.data(), letters.size(), pattern_.c_str(), value);
    return letters.data();
  }
  const auto exponent = [](double number) {
    return static_cast<int>(std::floor(std::log10(number) + slack));
  };
  const int highest = exponent(magnitude(range));
  if (highest > -4 && highest < 7) return text("{:.{}f}", value, std::max(0, -exponent(step)));
  return value == 0 ? "0" : text("{:.{}e}", value, std::max(0, highest - exponent(step)));
}

void ChartAxis::fix(Range range, bool is_exact) {
  limits_ = is_exact ? widened(range) : rounded(widened(range));
  is_fixed_ = true;
}

void ChartAxis::follow(Range data) {
  if (is_fixed_) return;
  const Range wanted = rounded(widened(data));
  const bool is_held = limits_ && limits_->first <= wanted.first && wanted.last <= limits_->last;
  if (!is_held || 3 * wanted.span() < limits_->span()) limits_ = wanted;
}

std::vector<Tick> ChartAxis::ticks(double most_parts) const {
  const Range range = limits();
  const double step = round_step(std::abs(range.span()) / std::clamp(most_parts, 2.0, 12.0));
  const auto [least, most] = std::minmax(range.first, range.last);
  std::vector<Tick> ticks;
  for (auto count = std::llround(std::ceil(least / step - slack)); count <= most / step + slack;
       ++count)
    ticks.push_back({range.share(count * step), format.label(count * step, step, range)});
  return ticks;
}

}  // namespace kiln::plot
