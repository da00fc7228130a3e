#include <Eigen/Eigenvalues>
#include "backends/cpu/libraries/eigen/matrix.h"

namespace kiln::cpu {
namespace {

template <class Number>
int symmetric(const Operands& operands) {
  const Algebra& work = operands.work;
  const Eigen::SelfAdjointEigenSolver<Matrix<Number>> solver(
      operands.input<Number>(),
      work.count > 0 ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return 1;
  operands.write<double>(work.values, solver.eigenvalues());
  if (work.count > 0) operands.write<Number>(work.matrix, solver.eigenvectors());
  return 0;
}

template <class Solver>
int general(const Operands& operands) {
  const Algebra& work = operands.work;
  const bool wants_vectors = operands.at(work.right) != nullptr;
  const Solver solver(operands.input<typename Solver::Scalar>(), wants_vectors);
  if (solver.info() != Eigen::Success) return 1;
  operands.write<Complex>(work.values, solver.eigenvalues());
  if (wants_vectors) operands.write<Complex>(work.right, solver.eigenvectors());
  return 0;
}

}  // namespace

int symmetric_eigen(const Operands& operands) {
  return is_complex(operands.work.type) ? symmetric<Complex>(operands)
                                        : symmetric<double>(operands);
}

int general_eigen(const Operands& operands) {
  return is_complex(operands.work.type)
             ? general<Eigen::ComplexEigenSolver<Matrix<Complex>>>(operands)
             : general<Eigen::EigenSolver<Matrix<double>>>(operands);
}

}  // namespace kiln::cpu
