// Where each part of a launch reads and writes, so that the parts of several can be interleaved.
//
// A launch's groups walk through its *rows* in order. A *block* is the fewest groups that take a
// whole number of rows, and a *slab* is the rows that share their slowest coordinate.
#pragma once

#include <vector>

#include "base/shape.h"

namespace kiln {

struct Range {
  Index begin = 0, end = 0;

  bool is_empty() const { return begin >= end; }
  Index size() const { return std::max<Index>(end - begin, 0); }
  Range operator&(Range other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const Range&) const = default;
};

struct Footprint {
  // Slab `s` of these keeps within `bytes` of a buffer, moved on by `s * pitch`.
  struct Access {
    uint64_t buffer;
    bool is_written;
    Range slabs;
    Range bytes;
    Index pitch;  // Never negative.

    Range bytes_of(Range some_slabs) const;
    Range slabs_at(Range some_bytes) const;
  };

  Index slabs = 0;
  Index rows_per_slab = 0;
  Index rows_per_block = 0;
  Index groups_per_block = 0;
  std::vector<Access> accesses;

  Index blocks() const { return ceil_div(slabs * rows_per_slab, rows_per_block); }
  Range slabs_of(Range some_blocks) const;
  Range blocks_of(Range some_slabs) const;
  // It widens an access that is nearly the same, as a stencil's are.
  void add(const Access& access);
  // Of the memory that it walks through, gaps included.
  Index swept_bytes() const;
};

}  // namespace kiln
