// Counts how often each label occurs.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// `labels` is unsigned, not empty, and has lines along axis 0. In the result that axis has one
// count for each label below `bins`. Other labels are passed over. Counts are u32, or s64 in longer
// lines.
Array bincount(const Array& labels, Index bins);

// The same over all of the labels, which are any integers and may be none. It gives a vector of s64
// counts, or else the totals of the weights, of which there is one for each label.
Array label_totals(const Array& labels, Index bins, const std::optional<Array>& weights);

}  // namespace kiln::ops
