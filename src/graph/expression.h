// A tape's terms prepared for one device: each has estimates of what it costs, and long
// reductions with little else to run in parallel are split in two.
#pragma once

#include "device/device.h"
#include "graph/term.h"

namespace kiln {

// The elements that a kernel visits. A row is those that differ only along the reduced axes.
struct Frame {
  Shape shape;
  AxisSet reduced = 0;
  bool by_teams = false;  // Several lanes share each row.
  Index chunks = 1;       // Each row is reduced in this many parts.

  bool operator==(const Frame&) const = default;
  Index row_length() const;
  // One element for each part of each row. The parts lie along the first reduced axis.
  Shape rows_shape() const;
  // A short outer axis, such as an image's channels, all of which one lane could take; or `none`.
  int stack_axis(Style style) const;
  // Whether its kernel should know its sizes.
  bool is_specialized() const;
};

struct Item : Term {
  Frame frame;                // Of a reduction or a scan.
  int follows = ir::none;     // The reduction of whose results this is a function, one for one.
  int own_code = 0;           // Instructions, without those of its inputs.
  double code = 0;            // With them, if nothing were stored or shared.
  double cost = 0;            // The same for time, in simple instructions for each element.
  Index source_elements = 0;  // Of the largest array it is made from.
  int fast_axis = 0;          // The one along which its sources lie closest in memory.
  bool loops = false;         // Its own formula does.
};

const char* name_of(const Term& term);

// So few neighbours in memory, such as a pixel's colours, are best taken by one lane.
inline constexpr Index thin_extent = 4;

// The longest reduction that is computed afresh wherever one of its elements is needed.
inline constexpr Index longest_inner_loop = 64;

// The elements of a row that a team takes at once, if rows are split.
Index team_chunk_length(Style style);

// Whether one lane's walk along a row is written out rather than looped.
constexpr bool unrolls(Index length, double code) {
  return length <= 32 && static_cast<double>(length) * code <= 512;
}

class Expression {
 public:
  Expression(const std::vector<Term>& terms, const DeviceInfo& device);

  const DeviceInfo& device() const { return device_; }
  Style style() const { return device_.style; }
  int size() const { return static_cast<int>(items_.size()); }
  const Item& operator[](int position) const { return items_[position]; }

 private:
  int add(const Term& term, const Frame& frame);
  int add_reduction(Term term);
  Frame frame_of(const Term& term) const;
  void measure(Item& item) const;

  const DeviceInfo& device_;
  std::vector<Item> items_;
  int next_slot_;
};

}  // namespace kiln
