// FFTs through FFTW's interface, from MKL or FFTW itself. Kiln shares the lines among its threads.
#pragma once

#include "runtime/library_call.h"

namespace kiln::cpu {

void open_fftw();
// False if neither library is installed, or a line is too long for it.
bool transform_with_fftw(const Fft& fft);

}  // namespace kiln::cpu
