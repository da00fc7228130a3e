#include "runtime/library_call.h"

#include <cmath>

#include "base/text.h"
#include "runtime/attention.h"

namespace kiln {
namespace {

MemoryAccess reading(Address address) { return {address.memory, false}; }
MemoryAccess writing(Address address) { return {address.memory, true}; }

template <class... Counts>
double product_of(Counts... counts) {
  return (static_cast<double>(counts) * ...);
}

}  // namespace

std::string lapack_name(const char* pattern, DType type, const char* letters) {
  return text(pattern, letters[static_cast<int>(type)], is_complex(type) ? "un" : "or",
              is_complex(type) ? "he" : "sy");
}

CallSummary summary_of(const Algebra& work) {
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
  return {text("{} of {} {}[{} {}]", names.at(work.kind), work.batches, work.type, work.rows,
               work.columns),
          {writing(work.matrix.address), writing(work.values.address), writing(work.left.address),
           writing(work.right.address), writing(work.statuses.address)}};
}

CallSummary summary_of(const Fft& fft) {
  const Index points = element_count(fft.extents);
  const Index halves = fft.kind == Fft::from_real || fft.kind == Fft::to_real ? 1 : 2;
  return {text("FFT of {} {}{}", fft.batches, fft.type, fft.extents),
          {{fft.in.memory, fft.kind == Fft::to_real}, writing(fft.out)},
          {halves * points * fft.batches * size_of(fft.type),
           2.5 * product_of(halves, points, fft.batches, std::log2(points)), real_type(fft.type)}};
}

CallSummary summary_of(const SparseProduct& product) {
  const Index elements = product.entries + (product.rows + product.columns) * product.vectors;
  return {text("sparse product of {} {} entries and {} vectors", product.entries, product.type,
               product.vectors),
          {reading(product.offsets), reading(product.indices), reading(product.values),
           reading(product.in), writing(product.out)},
          {elements * size_of(product.type) + 4 * (product.entries + product.rows)}};
}

CallSummary summary_of(const Recurrence& recurrence) {
  return {text("recurrence along {} {}[{}]", recurrence.lines, recurrence.type, recurrence.length),
          {reading(recurrence.factors), reading(recurrence.in), writing(recurrence.out)},
          {2 * recurrence.lines * recurrence.length * size_of(recurrence.type)}};
}

CallSummary summary_of(const Correlation& work) {
  constexpr std::array names = {"NN convolution", "NN data gradient", "NN filter gradient"};
  const Index outputs = element_count(work.output.shape);
  const Index weights = element_count(work.filter.shape);
  return {text("{} of {}{} and {}", names.at(work.kind), work.type, work.signal.shape,
               work.filter.shape),
          {{work.signal.address.memory, work.kind == Correlation::signal_gradient},
           {work.filter.address.memory, work.kind == Correlation::filter_gradient},
           {work.output.address.memory, work.kind == Correlation::forward}},
          {(element_count(work.signal.shape) + weights + outputs) * size_of(work.type),
           product_of(2, outputs, weights / work.filter.shape[3]), work.type}};
}

CallSummary summary_of(const Attention& work) {
  const bool is_backward = work.is_backward();
  const Index rows = (work.queries * work.heads + work.keys * work.key_heads) * work.batches;
  double scores = 0;
  // The band's share is taken from a few queries.
  constexpr Index samples = 16;
  for (Index sample = 0; sample < samples; ++sample) {
    const Index query = (2 * sample + 1) * work.queries / (2 * samples);
    const Index seen = std::min(query + work.band.highest + 1, work.keys) -
                       std::max<Index>(query + work.band.lowest, 0);
    scores +=
        product_of(std::max<Index>(seen, 0), work.queries, work.heads, work.batches) / samples;
  }
  const Index widths = work.width + work.value_width;
  return {text("attention{} of {} {}[{} {} {}]", is_backward ? " gradient" : "",
               work.heads * work.batches, work.type, work.queries, work.keys, work.width),
          {reading(work.query.address),
           reading(work.key.address),
           reading(work.value.address),
           reading(work.mask.address),
           reading(work.tiles.address),
           reading(work.out_gradient.address),
           {work.out.address.memory, !is_backward},
           {work.log_sums.memory, !is_backward},
           writing(work.query_gradient.address),
           writing(work.key_gradient.address),
           writing(work.value_gradient.address),
           writing(work.room)},
          {(is_backward ? 2 : 1) * rows * widths * size_of(work.type),
           product_of(is_backward ? 5 : 2, scores, widths), work.type}};
}

CallSummary summary_of(const Gemm& gemm) {
  const auto bytes = [&](const Gemm::Matrix& matrix, Index elements) {
    return elements * (matrix.batch_stride == 0 ? 1 : gemm.batches) * size_of(gemm.type_of(matrix));
  };
  return {
      text("gemm of {} {}[{} {} {}]", gemm.batches, gemm.type, gemm.rows, gemm.depth, gemm.columns),
      {reading(gemm.lhs.address), reading(gemm.rhs.address), writing(gemm.out.address)},
      {bytes(gemm.lhs, gemm.rows * gemm.depth) + bytes(gemm.rhs, gemm.depth * gemm.columns) +
           bytes(gemm.out, gemm.rows * gemm.columns),
       product_of(is_complex(gemm.type) ? 8 : 2, gemm.rows, gemm.depth, gemm.columns, gemm.batches),
       real_type(gemm.type)}};
}

CallSummary summary_of(const Sort& sort) {
  return {text("sort of {} {}[{}]", sort.lines, sort.type, sort.length),
          {writing(sort.keys), writing(sort.origins)}};
}

}  // namespace kiln
