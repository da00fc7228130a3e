#include "backends/cpu/libraries/eigen/svd.h"

namespace kiln::cpu {

int complex_svd(const Operands& operands) { return svd<Complex>(operands); }

}  // namespace kiln::cpu
