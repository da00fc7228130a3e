#include "backends/cpu/libraries/gemm_slices.h"

#include "base/interrupt.h"

namespace kiln::cpu {
namespace {

// In multiplications: about half a second on two cores.
constexpr double most_work = 0x1p34;
// A narrower panel would spend too much of its time packing the other factor.
constexpr Index least_side = 256;

}  // namespace

bool multiply_in_slices(const Gemm& gemm, const std::function<bool(const Gemm&)>& multiply) {
  const double work = static_cast<double>(gemm.rows * gemm.columns * gemm.batches) *
                      static_cast<double>(gemm.depth);
  const bool can_halve = gemm.batches > 1 || std::max(gemm.rows, gemm.columns) >= 2 * least_side;
  if (work <= most_work || !can_halve || !can_be_interrupted()) return multiply(gemm);

  Gemm first = gemm;
  Gemm second = gemm;
  const auto skip = [&](Gemm::Matrix& matrix, Index elements) {
    matrix.address.offset += elements * size_of(second.type_of(matrix));
  };
  const auto halve = [&](Index Gemm::*side, Index unit) {
    first.*side = ceil_div(gemm.*side, 2 * unit) * unit;
    second.*side -= first.*side;
    return first.*side;
  };
  if (gemm.batches > 1) {
    const Index done = halve(&Gemm::batches, 1);
    for (Gemm::Matrix* matrix : {&second.lhs, &second.rhs, &second.out})
      skip(*matrix, done * matrix->batch_stride);
  } else if (gemm.columns >= gemm.rows) {
    const Index done = halve(&Gemm::columns, least_side);
    skip(second.rhs, done * (gemm.rhs.form == MatrixForm::plain ? gemm.rhs.leading : 1));
    skip(second.out, done * gemm.out.leading);
  } else {
    const Index done = halve(&Gemm::rows, least_side);
    skip(second.lhs, done * (gemm.lhs.form == MatrixForm::plain ? 1 : gemm.lhs.leading));
    skip(second.out, done);
  }
  if (!multiply_in_slices(first, multiply)) return false;
  check_for_interrupt();
  return multiply_in_slices(second, multiply);
}

}  // namespace kiln::cpu
