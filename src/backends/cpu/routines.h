#pragma once

#include "runtime/host_routines.h"

namespace kiln::cpu {

// The best set this processor runs, or the one KILN_CPU_ISA names.
const Routines& routines();

extern const Routines baseline_routines, avx2_routines, avx512_routines;

}  // namespace kiln::cpu
