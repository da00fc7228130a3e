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

}  // namespace

bool multiply_by_vector(const Gemm& gemm) {
  const bool is_column = gemm.columns == 1;
  const Index count = is_column ? gemm.rows : gemm.columns;
  if (is_complex(gemm.type) || (!is_column && gemm.rows > 1) || gemm.depth > most_depth ||
      count * gemm.depth * gemm.batches > most_elements)
    return false;
  const Gemm::Matrix& matrix = is_column ? gemm.lhs : gemm.rhs;
  const Gemm::Matrix& vector = is_column ? gemm.rhs : gemm.lhs;
  const bool is_along = (matrix.form == MatrixForm::plain) != is_column;
  const Index step = (vector.form == MatrixForm::plain) == is_column ? 1 : vector.leading;
  const int size = size_of(gemm.type);
  const DType wide = widened(gemm.type);
  const int wide_size = size_of(wide);
  const ProductRoutines& products = routines().products;
  const MatrixVector loops = products.matrix_vector(gemm.type);
  // Long runs of each line are read fastest.
  const Index unit = is_along ? 4 : 512 / size;
  const Index wanted = gemm.batches * count * gemm.depth * size / bytes_per_task;
  const Index tasks =
      wanted < 2 ? 1 : std::min<Index>(wanted, is_along ? 4 * thread_count() : thread_count());
  const Index piece =
      tasks == 1 ? count : ceil_div(ceil_div(count, ceil_div(tasks, gemm.batches)), unit) * unit;
  const Index pieces = piece >= count ? 1 : ceil_div(count, piece);
  const auto take = [&](Index number) {
    const Index batch = pieces == 1 ? number : number / pieces;
    const Index first = (number - batch * pieces) * piece;
    const Index length = std::min(piece, count - first);
    const auto start = [&](const Gemm::Matrix& part, Index skipped) {
      return part.address.pointer() + (batch * part.batch_stride + skipped) * size;
    };
    const bool widens = step != 1 || gemm.type != wide;
    const bool is_few = !is_along && count < least_across && is_floating(wide);
    const bool narrows = gemm.result_type != wide;
    const Index room_bytes = ceil_div(gemm.depth * wide_size, 64) * 64;
    std::byte* room = widens || is_few || narrows
                          ? thread_scratch(2 * room_bytes + (narrows ? length * wide_size : 0))
                          : nullptr;
    const std::byte* factors = widens ? room : start(vector, 0);
    if (widens) loops.widen(room, start(vector, 0), step, gemm.depth);
    std::byte* result = gemm.out.address.pointer() +
                        (batch * gemm.out.batch_stride + first) * size_of(gemm.result_type);
    std::byte* sums = narrows ? room + 2 * room_bytes : result;
    if (is_few) {
      for (Index line = 0; line < count; ++line) {
        loops.widen(room + room_bytes, start(matrix, line), matrix.leading, gemm.depth);
        products.matrix_vector(wide).along(sums + line * wide_size, room + room_bytes, 0, factors,
                                           1, gemm.depth);
      }
    } else {
      (is_along ? loops.along : loops.across)(
          sums, start(matrix, first * (is_along ? matrix.leading : 1)), matrix.leading, factors,
          length, gemm.depth);
    }
    if (narrows) products.narrowing(wide, gemm.result_type)(result, sums, 1, length);
  };
  const Index total = gemm.batches * pieces;
  const Index shares = std::min(tasks, total);
  run_in_parallel(shares, [&](Index share) {
    const Index end = shares == 1 ? total : total * (share + 1) / shares;
    for (Index number = shares == 1 ? 0 : total * share / shares; number < end; ++number)
      take(number);
  });
  return true;
}

}  // namespace kiln::cpu
