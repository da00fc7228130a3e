#include "backends/cpu/libraries/eigen/eigen.h"

#include <Eigen/QR>
#include "backends/cpu/libraries/eigen/matrix.h"

namespace kiln::cpu {
namespace {

template <class Number>
using View = Eigen::Ref<Matrix<Number>>;

// Eigen's own LU takes only square matrices, and its Cholesky does not say where it failed. Halving
// leaves nearly all the work to its products.
template <class Number>
void lu(Matrix<Number>& a, Index first, Index count, int32_t* pivots) {
  const Index below = a.rows() - first;
  if (count == 1) {
    Eigen::Index pivot = 0;
    // LAPACK's measure of a complex number, so that the same rows are picked.
    const auto size = [](Number x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); };
    a.col(first).tail(below).unaryExpr(size).maxCoeff(&pivot);
    pivots[first] = static_cast<int32_t>(first + pivot + 1);
    a.row(first).swap(a.row(first + pivot));
    if (const Number lead = a(first, first); lead != 0.0) a.col(first).tail(below - 1) /= lead;
    return;
  }
  const Index half = count / 2;
  const Index middle = first + half;
  lu(a, first, half, pivots);
  View<Number> top = a.block(first, middle, half, count - half);
  View<Number>(a.block(first, first, half, half))
      .template triangularView<Eigen::UnitLower>()
      .solveInPlace(top);
  a.block(middle, middle, below - half, count - half).noalias() -=
      a.block(middle, first, below - half, half) * top;
  lu(a, middle, count - half, pivots);
}

template <class Number>
int cholesky(Matrix<Number>& upper, Index first, Index count) {
  if (count == 1) {
    const double square = std::real(upper(first, first));
    upper(first, first) = square > 0 ? std::sqrt(square) : square;
    return square > 0 ? 0 : static_cast<int>(first + 1);
  }
  const Index half = count / 2;
  const Index middle = first + half;
  if (const int status = cholesky(upper, first, half)) return status;
  Matrix<Number> lower = upper.block(first, first, half, half).adjoint();
  View<Number> top = upper.block(first, middle, half, count - half);
  View<Number>(lower).template triangularView<Eigen::Lower>().solveInPlace(top);
  lower = top.adjoint();
  upper.block(middle, middle, count - half, count - half).noalias() -= lower * top;
  return cholesky(upper, middle, count - half);
}

template <class Number>
void substitute(View<Number> a, View<Number> b, bool is_upper, bool has_unit_diagonal) {
  if (has_unit_diagonal) a.diagonal().setOnes();
  is_upper ? a.template triangularView<Eigen::Upper>().solveInPlace(b)
           : a.template triangularView<Eigen::Lower>().solveInPlace(b);
}

template <class Number>
int factorize(const Operands& operands) {
  const Algebra& work = operands.work;
  const Index side = std::min(work.rows, work.columns);
  Matrix<Number> a = operands.input<Number>();
  int status = 0;
  if (work.kind == Algebra::substitute) {
    Matrix<Number> b = operands.read<Number>(work.right, work.rows, work.count);
    substitute<Number>(a, b, work.is_upper, work.has_unit_diagonal);
    operands.write(work.right, b);
    return 0;
  }
  if (work.kind == Algebra::apply_q || work.kind == Algebra::apply_q_adjoint) {
    Matrix<Number> b = operands.read<Number>(work.right, work.rows, work.count);
    const Eigen::Vector<Number, Eigen::Dynamic> scales =
        operands.read<Number>(work.values, side, 1);
    const auto q = Eigen::householderSequence(a, scales);
    work.kind == Algebra::apply_q ? b.applyOnTheLeft(q) : b.applyOnTheLeft(q.adjoint());
    operands.write(work.right, b);
    return 0;
  }
  if (work.kind == Algebra::lu) {
    lu(a, 0, side, static_cast<int32_t*>(operands.at(work.values)));
    Matrix<Number> lower = a.leftCols(side);
    if (work.columns > side)
      substitute<Number>(lower, a.rightCols(work.columns - side), false, true);
  } else if (work.kind == Algebra::cholesky) {
    Matrix<Number> factor = a;
    if (!work.is_upper) factor.adjointInPlace();
    status = cholesky(factor, 0, side);
    if (work.is_upper) a.template triangularView<Eigen::Upper>() = factor;
    if (!work.is_upper) a.template triangularView<Eigen::Lower>() = factor.adjoint();
  } else if (work.kind == Algebra::qr) {
    const Eigen::HouseholderQR<Matrix<Number>> qr(a);
    a = qr.matrixQR();
    operands.write<Number>(work.values, qr.hCoeffs().conjugate());
  } else {
    const Matrix<Number> reflectors = a.leftCols(work.count);
    const Eigen::Vector<Number, Eigen::Dynamic> scales =
        operands.read<Number>(work.values, work.count, 1);
    a.setIdentity();
    a.applyOnTheLeft(Eigen::householderSequence(reflectors, scales));
  }
  operands.write(work.matrix, a);
  return status;
}

}  // namespace

int run_with_eigen(const Algebra& work, Index batch) {
  const Operands operands(work, batch);
  const bool is_real = !is_complex(work.type);
  switch (work.kind) {
    case Algebra::svd: return is_real ? real_svd(operands) : complex_svd(operands);
    case Algebra::symmetric_eigen: return symmetric_eigen(operands);
    case Algebra::general_eigen: return general_eigen(operands);
    default: return is_real ? factorize<double>(operands) : factorize<Complex>(operands);
  }
}

}  // namespace kiln::cpu
