// FFTs through FFTW's interface, from MKL or FFTW itself. Kiln shares the lines among its threads.
#pragma once

#include "runtime/library_call.h"

namespace kiln::cpu {

// Transforms along one axis. Neighbours in a line are `inner` elements apart.
struct FftPass {
  DType type;
  Fft::Kind kind;
  Index length, inner, outer;
  const std::byte* in;
  std::byte* out;
};

void open_fftw();
// False if neither library is installed, or a line is too long for it.
bool suits_fftw(const FftPass& pass);
void transform_with_fftw(const FftPass& pass);

}  // namespace kiln::cpu
