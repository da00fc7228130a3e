// An axis of a chart: its limits, and the numbers written along it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace kiln::plot {

// Brings a finite number near enough to 0 that no sum of a few overflows.
double bounded(double value);

// `last` may be the lesser.
struct Range {
  double first = 0;
  double last = 1;

  double span() const { return last - first; }
  // 0 at the first, and 1 at the last.
  double share(double value) const { return (value - first) / span(); }
};

class LabelFormat {
 public:
  LabelFormat() = default;
  // Fails unless the pattern is empty, or a printf format for one double.
  LabelFormat(std::string pattern, const char* name);

  // Without a pattern, it has the digits needed to tell apart ticks on this range.
  std::string label(double value, double step, Range range) const;

 private:
  std::string pattern_;
};

struct Tick {
  double share;
  std::string label;
};

class ChartAxis {
 public:
  std::string title;
  LabelFormat format;

  void fix(Range range, bool is_exact);
  // Unless the limits are fixed, makes them hold the data. They change seldom, so that a moving
  // chart stands still.
  void follow(Range data);
  Range limits() const { return limits_.value_or(Range()); }
  // At round numbers, which divide it into at most so many parts.
  std::vector<Tick> ticks(double most_parts) const;

 private:
  std::optional<Range> limits_;
  bool is_fixed_ = false;
};

using Axes = std::array<ChartAxis, 3>;

}  // namespace kiln::plot
