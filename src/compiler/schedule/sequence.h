// The schedule of small stores that depend on each other, such as those of an array's borders. One
// work-group does them all, in order, with barriers between them.
#pragma once

#include "compiler/schedule/schedule.h"

namespace kiln {

// One work-group would take longer over a larger store than a launch does.
inline constexpr Index most_elements_in_sequence = 2048;

bool is_sequence(const Expression& expression);
// Of every group. They are maps.
Scheduled schedule_sequence(const Expression& expression, const Fusion& fusion, int max_threads);

}  // namespace kiln
