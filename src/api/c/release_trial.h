#pragma once

#include "loader/trial.h"

namespace kiln::api {

// Leaves as its note which release of ArrayFire a library is.
extern const Trial release_trial;

}  // namespace kiln::api
