// Moments. They are worked out and given in a floating type of at least 32 bits: f64 for 64-bit
// integers, and f32 for narrower ones.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

// Real, and they stretch to the elements. Without them each element counts once.
using Weights = std::optional<Array>;

DType moment_type(DType type);

Array mean(const Array& x, AxisSet axes, const Weights& weights = {});

// The squared distances from the mean, divided by their weight less `correction`. Complex distances
// are squared as they are, without a conjugate.
Array variance(const Array& x, AxisSet axes, int correction, const Weights& weights = {});

// The root of the variance. It is right wherever it fits, even if the variance does not.
Array deviation(const Array& x, AxisSet axes, double correction);

// The distances from the means are multiplied, and divided by their number less `correction`.
Array covariance(const Array& x, const Array& y, AxisSet axes, int correction);

// Pearson's, over all the elements. It waits for the result.
Array correlation(const Array& x, const Array& y);

}  // namespace kiln::ops
