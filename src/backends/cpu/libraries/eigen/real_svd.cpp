#include "backends/cpu/libraries/eigen/svd.h"

namespace kiln::cpu {

int real_svd(const Operands& operands) { return svd<double>(operands); }

}  // namespace kiln::cpu
