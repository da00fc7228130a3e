// How a range of work items is dealt into groups.
#pragma once

#include "kernels/writer.h"

namespace kiln::kernels {

struct WorkGrid {
  // Fails if the range does not suit the kernel or the device. Groups of Kiln's own choosing have
  // at most `most_threads`.
  WorkGrid(const Listing& listing, const kiln_range& range, const Device& device, int most_threads);

  Index group_count() const { return groups[0] * groups[1] * groups[2]; }
  // The global ids of a thread.
  Triple item_at(Index group_number, Index thread) const;

  Triple items{}, user_group{}, group{}, groups{};
};

}  // namespace kiln::kernels
