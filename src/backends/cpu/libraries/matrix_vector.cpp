#include "backends/cpu/libraries/matrix_vector.h"

#include "backends/cpu/product_routines.h"
#include "backends/cpu/routines.h"
#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

constexpr Index bytes_per_task = 192 << 10;
// A longer sum would drift in single precision, and a larger product could not be interrupted.
constexpr Index most_depth = 1 << 15;
constexpr Index most_elements = Index{1} << 29;
// Across memory, fewer results than this fill no vector.
constexpr Index least_across = 8;

// Up to so many columns each pass over a stretch of a large matrix, which the first brings into
// the cache. That takes less time than packing it.
constexpr Index most_vectors = 4;
constexpr Index stretch_bytes = 64 << 10;

class VectorProduct {
 public:
  explicit VectorProduct(const Gemm& gemm)
      : gemm_(gemm),
        has_columns_(gemm.rows > 1 || gemm.columns == 1),
        matrix_(has_columns_ ? gemm.lhs : gemm.rhs),
        vector_(has_columns_ ? gemm.rhs : gemm.lhs),
        count_(has_columns_ ? gemm.rows : gemm.columns),
        vectors_(has_columns_ ? gemm.columns : 1),
        is_along_((matrix_.form == MatrixForm::plain) != has_columns_),
        size_(size_of(gemm.type_of(matrix_))),
        wide_(widened(gemm.type)) {}

  bool suits() const {
    const Index elements = count_ * gemm_.depth;
    return gemm_.depth <= most_depth && elements * gemm_.batches <= most_elements &&
           (vectors_ == 1 || (vectors_ <= most_vectors && is_along_ && gemm_.depth >= 256 &&
                              elements * size_ >= 4 * stretch_bytes));
  }

  void run() const {
    // Long runs of each line are read fastest.
    const Index unit = is_along_ ? 4 : 512 / size_;
    const Index wanted = gemm_.batches * count_ * gemm_.depth * size_ / bytes_per_task;
    const Index tasks =
        wanted < 2 ? 1 : std::min<Index>(wanted, is_along_ ? 4 * thread_count() : thread_count());
    const Index piece =
        tasks == 1 ? count_
                   : ceil_div(ceil_div(count_, ceil_div(tasks, gemm_.batches)), unit) * unit;
    const Index pieces = piece >= count_ ? 1 : ceil_div(count_, piece);
    const Index total = gemm_.batches * pieces;
    const Index shares = std::min(tasks, total);
    run_in_parallel(shares, [&](Index share) {
      const Index end = shares == 1 ? total : total * (share + 1) / shares;
      for (Index number = shares == 1 ? 0 : total * share / shares; number < end; ++number) {
        const Index batch = pieces == 1 ? number : number / pieces;
        const Index first = (number - batch * pieces) * piece;
        const Index last = std::min(first + piece, count_);
        const Index stretch =
            vectors_ == 1 ? piece : ceil_div(stretch_bytes, unit * gemm_.depth * size_) * unit;
        for (Index line = first; line < last; line += stretch) {
          for (Index vector = 0; vector < vectors_; ++vector)
            multiply(batch, vector, line, std::min(stretch, last - line));
        }
      }
    });
  }

 private:
  std::byte* start(const Gemm::Matrix& part, Index batch, Index skipped) const {
    return part.address.pointer() +
           (batch * part.batch_stride + skipped) * size_of(gemm_.type_of(part));
  }

  void multiply(Index batch, Index vector, Index first, Index length) const {
    const ProductRoutines& products = routines().products;
    const MatrixVector loops = products.matrix_vector(gemm_.type_of(matrix_), wide_);
    const Index wide_size = size_of(wide_);
    const bool lies_along = (vector_.form == MatrixForm::plain) == has_columns_;
    const bool widens = !lies_along || gemm_.type_of(vector_) != wide_;
    const bool is_few = !is_along_ && count_ < least_across && is_floating(wide_);
    const bool narrows = gemm_.result_type != wide_;
    const Index room_bytes = ceil_div(gemm_.depth * wide_size, 64) * 64;
    std::byte* room = widens || is_few || narrows
                          ? thread_scratch(2 * room_bytes + (narrows ? length * wide_size : 0))
                          : nullptr;
    const std::byte* factors = start(vector_, batch, vector * (lies_along ? vector_.leading : 1));
    if (widens) {
      products.matrix_vector(gemm_.type_of(vector_), wide_)
          .widen(room, factors, lies_along ? 1 : vector_.leading, gemm_.depth);
      factors = room;
    }
    std::byte* result = start(gemm_.out, batch, vector * gemm_.out.leading + first);
    std::byte* sums = narrows ? room + 2 * room_bytes : result;
    if (is_few) {
      for (Index line = 0; line < count_; ++line) {
        loops.widen(room + room_bytes, start(matrix_, batch, line), matrix_.leading, gemm_.depth);
        products.matrix_vector(wide_, wide_)
            .along(sums + line * wide_size, room + room_bytes, 0, factors, 1, gemm_.depth);
      }
    } else {
      (is_along_ ? loops.along : loops.across)(
          sums, start(matrix_, batch, first * (is_along_ ? matrix_.leading : 1)), matrix_.leading,
          factors, length, gemm_.depth);
    }
    if (narrows) products.narrowing(wide_, gemm_.result_type)(result, sums, 1, length);
  }

  const Gemm& gemm_;
  const bool has_columns_;  // Otherwise the vector is the left factor's one row.
  const Gemm::Matrix &matrix_, &vector_;
  const Index count_, vectors_;
  const bool is_along_;
  const Index size_;  // Of the matrix's elements.
  const DType wide_;
};

}  // namespace

bool multiply_by_vector(const Gemm& gemm) {
  const VectorProduct product(gemm);
  if (is_complex(gemm.type) || !product.suits()) return false;
  product.run();
  return true;
}

}  // namespace kiln::cpu
