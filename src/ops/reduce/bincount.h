// Counts how often each label occurs.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// `labels` is unsigned, not empty, and has lines along axis 0. In the result that axis has one
// count for each label below `bins`. Other labels are passed over. Counts are u32, or s64 in longer
// lines.
Array bincount(const Array& labels, Index bins);

}  // namespace kiln::ops
