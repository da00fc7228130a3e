#include <Eigen/SVD>
#include "backends/cpu/libraries/eigen/matrix.h"

namespace kiln::cpu {
namespace {

template <class Number>
int svd(const Operands& operands) {
  const Algebra& work = operands.work;
  const bool wants_vectors = operands.at(work.left) != nullptr;
  const unsigned left = work.count == work.rows ? Eigen::ComputeFullU : Eigen::ComputeThinU;
  const Eigen::BDCSVD<Matrix<Number>> parts(operands.input<Number>(),
                                            wants_vectors ? left | Eigen::ComputeThinV : 0);
  if (parts.info() != Eigen::Success) return 1;
  operands.write<double>(work.values, parts.singularValues());
  if (!wants_vectors) return 0;
  operands.write<Number>(work.left, parts.matrixU());
  operands.write<Number>(work.right, parts.matrixV().adjoint());
  return 0;
}

}  // namespace

int real_svd(const Operands& operands) { return svd<double>(operands); }
int complex_svd(const Operands& operands) { return svd<Complex>(operands); }

}  // namespace kiln::cpu
