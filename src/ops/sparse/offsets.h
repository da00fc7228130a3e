// Between the offsets at which lines start, and the line of each entry. All are s32 and have
// rank 1.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// `lines` ascends. There is an offset for each of `count` lines, and one for the end.
Array offsets_of(const Array& lines, Index count);
Array lines_of(const Array& offsets, Index entries);
Array lengths_of(const Array& offsets);

}  // namespace kiln::ops
