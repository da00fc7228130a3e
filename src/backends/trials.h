// How each library that the devices open is exercised before it is trusted.
#pragma once

#include "loader/trial.h"

namespace kiln::cpu {
extern const Trial blas_trial, fftw_trial, llvm_trial;
}

namespace kiln::cuda {
extern const Trial driver_trial, nvrtc_trial, cudnn_trial;
}

namespace kiln::opencl {
extern const Trial driver_trial;
}
