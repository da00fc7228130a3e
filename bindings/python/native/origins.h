// The line of the user's program that is running, for a profile.
#pragma once

#include "runtime/origin.h"

namespace kiln::python {

// That of the nearest frame outside Kiln and NumPy. Null unless the thread has the GIL.
const Origin* running_line();

}  // namespace kiln::python
