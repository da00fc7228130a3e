// Undoes the blur of one image by a known point-spread function. Both are f32, or both f64.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

Array landweber(const Array& image, const Array& spread, Index iterations, double relaxation);
Array richardson_lucy(const Array& image, const Array& spread, Index iterations);

enum class Damping { tikhonov, wiener };
Array inverse_filter(const Array& image, const Array& spread, Damping damping, double gamma);

}  // namespace kiln::ops
