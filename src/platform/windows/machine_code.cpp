#include "platform/machine_code.h"

#include "base/error.h"

namespace kiln {

// No compiler is opened here, so there are no objects.
MachineCode load_object(std::string_view /*object*/, std::string_view entry) {
  bug("{} was compiled on Windows", entry);
}

}  // namespace kiln
