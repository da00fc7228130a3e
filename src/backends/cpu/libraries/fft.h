// FFTs, an axis at a time. Kiln's own loops take many short lines side by side, and FFTW the rest.
#pragma once

#include "runtime/library_call.h"

namespace kiln::cpu {

// False if it needs FFTW and cannot have it.
bool transform_by_axes(const Fft& fft);

}  // namespace kiln::cpu
