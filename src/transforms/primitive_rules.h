// The derivatives of the primitives, which serve every operation that is made of them.
#pragma once

#include "exec/tracing.h"

namespace kiln {

Tracer& primitive_rules();

}  // namespace kiln
