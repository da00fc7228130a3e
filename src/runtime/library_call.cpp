#include "runtime/library_call.h"

#include "base/text.h"
#include "runtime/attention.h"

namespace kiln {

std::string lapack_name(const char* pattern, DType type, const char* letters) {
  return text(pattern, letters[static_cast<int>(type)], is_complex(type) ? "un" : "or",
              is_complex(type) ? "he" : "sy");
}

std::string describe(const Algebra& work) {
  constexpr std::array names = {"LU",
                                "Cholesky",
                                "QR",
                                "Q",
                                "substitution",
                                "SVD",
                                "symmetric eigenproblem",
                                "eigenproblem",
                                "product with Q",
                                "product with Q's adjoint"};
  return text("{} of {} {}[{} {}]", names.at(work.kind), work.batches, work.type, work.rows,
              work.columns);
}

std::string describe(const Fft& fft) {
  return text("FFT of {} {}{}", fft.batches, fft.type, fft.extents);
}

std::string describe(const SparseProduct& product) {
  return text("sparse product of {} {} entries and {} vectors", product.entries, product.type,
              product.vectors);
}

std::string describe(const Recurrence& recurrence) {
  return text("recurrence along {} {}[{}]", recurrence.lines, recurrence.type, recurrence.length);
}

std::string describe(const Correlation& work) {
  constexpr std::array names = {"NN convolution", "NN data gradient", "NN filter gradient"};
  return text("{} of {}{} and {}", names.at(work.kind), work.type, work.signal.shape,
              work.filter.shape);
}

std::string describe(const Attention& work) {
  return text("attention{} of {} {}[{} {} {}]", work.is_backward() ? " gradient" : "",
              work.heads * work.batches, work.type, work.queries, work.keys, work.width);
}

std::string describe(const Gemm& gemm) {
  return text("gemm of {} {}[{} {} {}]", gemm.batches, gemm.type, gemm.rows, gemm.depth,
              gemm.columns);
}

std::string describe(const Sort& sort) {
  return text("sort of {} {}[{}]", sort.lines, sort.type, sort.length);
}

}  // namespace kiln
