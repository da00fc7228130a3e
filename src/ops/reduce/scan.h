// Running totals, and totals of runs. Results have at least 32 bits. The least and the greatest
// pass over NaN, and order complex numbers by magnitude.
#pragma once

#include "ops/maths/maths.h"

namespace kiln::ops {

// Where it is true, a total starts again. It is b8, and may stretch along the other axes.
using Restarts = std::optional<Array>;

// Each total includes its own element.
Array cumulative(Combine combine, const Array& x, int axis, const Restarts& restarts = {});
// Each total stops short of its own element.
Array cumulative_before(Combine combine, const Array& x, int axis, const Restarts& restarts = {});

// Whether each key differs from the one before it. The first always does.
Array run_starts(const Array& keys, int axis);

struct Runs {
  Array keys;  // Of rank 1.
  Array totals;
};
// One total for each run of equal keys. There is one key for each position along the axis. It waits
// for the number of runs.
Runs reduce_runs(Combine combine, const Array& keys, const Array& x, int axis);

// Between each element and the one before it, `times` over. Each time leaves one fewer, if any.
Array differences(Array x, int axis, Index times,
                  Array (*subtract)(const Array&, const Array&) = operator-);

}  // namespace kiln::ops
