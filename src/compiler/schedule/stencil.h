// The kernel for a run of stencils (fusion/stencils.h).
#pragma once

#include "compiler/fusion/stencils.h"
#include "compiler/schedule/schedule.h"

namespace kiln {

Scheduled schedule_stencil(const Expression& expression, const Fusion& fusion,
                           const Stencil& stencil);

}  // namespace kiln
