// The derivatives of Fourier transforms, each of which is the adjoint of another.
#pragma once

#include "ops/derivation.h"
#include "ops/signal/fft.h"

namespace kiln::ops::traced {

Array fft(const Array& x, int rank, Direction direction);
Array fft_of_real(const Array& x, int rank);
Array real_inverse_fft(const Array& half, int rank, Index length);
Array median_filter(const Array& x, Index height, Index width, bool reflects);

}  // namespace kiln::ops::traced
