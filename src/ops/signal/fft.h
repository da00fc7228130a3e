// Unscaled Fourier transforms over the first `rank` axes, from 1 to 3. The others are batches.
// Arrays are not empty, and are floats of at least 32 bits.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

enum class Direction { forward, inverse };

// The result is complex.
Array fft(const Array& x, int rank, Direction direction);
// Axis 0 keeps only its first half and one, since the rest mirrors that.
Array fft_of_real(const Array& x, int rank);
// The inverse of that, for a result of this length along axis 0. What no real signal's transform
// has, such as an imaginary part in the zero bin, is ignored.
Array real_inverse_fft(const Array& half, int rank, Index length);

// The least length from this one on that transforms quickly. It is even.
Index fast_length(Index least);

}  // namespace kiln::ops
