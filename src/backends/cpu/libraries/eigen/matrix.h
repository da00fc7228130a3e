// Eigen is slow to compile, so all the work is done in double precision.
#pragma once

#include <Eigen/Core>

#include "runtime/library_call.h"

namespace kiln::cpu {

using Complex = std::complex<double>;

template <class Number>
using Matrix = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic>;

// The parts of the work on one matrix.
class Operands {
 public:
  Operands(const Algebra& work, Index batch) : work(work), batch_(batch) {}

  const Algebra& work;

  void* at(const Algebra::Part& part) const { return part.of(batch_); }

  template <class Number>
  Matrix<Number> read(const Algebra::Part& part, Index rows, Index columns) const {
    Matrix<Number> matrix(rows, columns);
    const auto fill = [&](const auto* from) { std::copy_n(from, matrix.size(), matrix.data()); };
    is_double(work.type) ? fill(static_cast<Number*>(at(part)))
                         : fill(static_cast<Single<Number>*>(at(part)));
    return matrix;
  }

  template <class Number>
  Matrix<Number> input() const {
    return read<Number>(work.matrix, work.rows, work.columns);
  }

  template <class Number>
  void write(const Algebra::Part& part, const Matrix<Number>& matrix) const {
    const auto fill = [&](auto* to) { std::copy_n(matrix.data(), matrix.size(), to); };
    is_double(work.type) ? fill(static_cast<Number*>(at(part)))
                         : fill(static_cast<Single<Number>*>(at(part)));
  }

 private:
  template <class Number>
  using Single = std::conditional_t<std::is_same_v<Number, double>, float, std::complex<float>>;

  Index batch_;
};

int real_svd(const Operands& operands);
int complex_svd(const Operands& operands);
int symmetric_eigen(const Operands& operands);
int general_eigen(const Operands& operands);

}  // namespace kiln::cpu
