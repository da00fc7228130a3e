// kiln._core.Stream, on which kiln.random is built.
#pragma once

#include "arguments.h"

namespace kiln::python {

void bind_random(nb::module_& module);

}  // namespace kiln::python
