#include "backends/cpu/libraries/product.h"

#include <numeric>

#include "backends/cpu/product_routines.h"
#include "backends/cpu/routines.h"
#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

using Factor = MatrixProduct::Factor;

constexpr int tile_columns = MatrixProduct::tile_columns;
// So many products of s8 still add up exactly in a single.
constexpr Index most_block_depth = 384;
// Of a block's column.
constexpr Index most_block_bytes = 1024;
// In multiplications.
constexpr Index work_per_task = 1 << 19;
// Each task packs the left factor afresh, which fewer columns would not repay.
constexpr Index least_task_columns = 96;
// A narrow result is added up apart, for which a task has this much room.
constexpr Index most_narrowed_columns = 384;
constexpr Index least_part_depth = 2 * most_block_depth;
constexpr Index most_partial_results = 1 << 18;

Index rounded_up(Index count, Index unit) { return ceil_div(count, unit) * unit; }

// The size of about equal parts, of which there are this many at most.
Index part_of(Index whole, Index parts, Index unit) {
  return rounded_up(ceil_div(whole, parts), unit);
}

Conversion narrowing_of(const Gemm& gemm) {
  return routines().products.narrowing(widened(gemm.type), gemm.result_type);
}

class Product {
 public:
  Product(const Gemm& gemm, int most_threads)
      : gemm_(gemm),
        loops_(routines().products.matrix_product(gemm.type_of(gemm.lhs))),
        pack_columns_(routines().products.matrix_product(gemm.type_of(gemm.rhs)).pack_columns),
        rhs_size_(size_of(gemm.type_of(gemm.rhs))),
        sum_size_(size_of(widened(gemm.type))),
        depth_(part_of(gemm.depth, ceil_div(gemm.depth, most_block_depth), 1)) {
    const double work = static_cast<double>(gemm.rows * gemm.columns * gemm.batches) *
                        static_cast<double>(gemm.depth);
    shares_ = static_cast<Index>(
        std::clamp(work / work_per_task, 1.0, most_threads > 1 ? 8.0 * most_threads : 1));
    const Index threads = std::min<Index>(shares_, most_threads);
    rows_ = part_of(gemm.rows, ceil_div(gemm.rows * sum_size_, most_block_bytes), loops_.tile_rows);
    const Index blocks = gemm.batches * ceil_div(gemm.rows, rows_);
    // With few blocks, every thread gets a share of each.
    Index parts =
        blocks % threads == 0 || blocks >= 4 * threads ? 1 : threads / std::gcd(blocks, threads);
    parts = std::clamp<Index>(gemm.columns / least_task_columns, 1, parts);
    if (blocks * parts < threads)
      rows_ = std::min(
          rows_, part_of(gemm.rows, ceil_div(threads, gemm.batches * parts), loops_.tile_rows));
    if (narrows()) parts = std::max(parts, ceil_div(gemm.columns, most_narrowed_columns));
    columns_ = part_of(gemm.columns, parts, tile_columns);
  }

  void run() const {
    const Index down = ceil_div(gemm_.rows, rows_);
    const Index across = ceil_div(gemm_.columns, columns_);
    const Index blocks = down * across * gemm_.batches;
    const Index tasks = std::min(blocks, shares_);
    run_in_parallel(tasks, [&](Index task) {
      for (Index block = blocks * task / tasks; block < blocks * (task + 1) / tasks; ++block)
        multiply_block(block / (down * across), block % down * rows_,
                       block / down % across * columns_);
    });
  }

 private:
  bool narrows() const { return gemm_.result_type != widened(gemm_.type); }

  // `lines` are the rows of the left factor, or the columns of the right.
  Factor factor_at(const Gemm::Matrix& matrix, bool are_lines_adjacent, Index batch, Index line,
                   Index step) const {
    const Index across = are_lines_adjacent ? 1 : matrix.leading;
    const Index along = are_lines_adjacent ? matrix.leading : 1;
    return {
        matrix.address.pointer() + (batch * matrix.batch_stride + line * across + step * along) *
                                       size_of(gemm_.type_of(matrix)),
        across, along};
  }

  // The tile's sums are singles, which hold no more than one block's exactly.
  void multiply_integers(MatrixProduct::Tile tile) const {
    constexpr Index most_rows = 64;
    std::array<float, most_rows * tile_columns> sums;
    auto* out = static_cast<uint32_t*>(std::exchange(tile.out, sums.data()));
    const Index leading = std::exchange(tile.leading, most_rows);
    const uint32_t kept = std::exchange(tile.adds, false) ? UINT32_MAX : 0;
    loops_.multiply(tile);
    const int rows = tile.rows;
    for (int column = 0; column < tile.columns; ++column, out += leading) {
      for (int row = 0; row < rows; ++row)
        out[row] = (out[row] & kept) + static_cast<int32_t>(sums[column * most_rows + row]);
    }
  }

  void multiply_block(Index batch, Index first_row, Index first_column) const {
    const auto rows = static_cast<int>(std::min(rows_, gemm_.rows - first_row));
    const Index columns = std::min(columns_, gemm_.columns - first_column);
    std::byte* packed_rows = thread_scratch(
        ((rows_ + tile_columns) * depth_ + (narrows() ? rows_ * columns : 0)) * sum_size_);
    std::byte* packed_columns = packed_rows + rows_ * depth_ * sum_size_;
    const Index result_size = size_of(gemm_.result_type);
    std::byte* result =
        gemm_.out.address.pointer() +
        (batch * gemm_.out.batch_stride + first_column * gemm_.out.leading + first_row) *
            result_size;
    std::byte* sums = narrows() ? packed_columns + tile_columns * depth_ * sum_size_ : result;
    MatrixProduct::Tile tile = {.leading = narrows() ? rows_ : gemm_.out.leading};
    for (Index step = 0; step < gemm_.depth; step += depth_) {
      tile.depth = static_cast<int>(std::min(depth_, gemm_.depth - step));
      tile.adds = step > 0;
      loops_.pack_rows(
          packed_rows,
          factor_at(gemm_.lhs, gemm_.lhs.form == MatrixForm::plain, batch, first_row, step), rows,
          tile.depth);
      for (Index column = 0; column < columns; column += tile_columns) {
        tile.columns = static_cast<int>(std::min<Index>(tile_columns, columns - column));
        const Factor given = factor_at(gemm_.rhs, gemm_.rhs.form != MatrixForm::plain, batch,
                                       first_column + column, step);
        const bool suits = given.along == 1 && rhs_size_ == sum_size_;
        tile.rhs = suits ? given : pack_columns_(packed_columns, given, tile.columns, tile.depth);
        for (int row = 0, number = 0; row < rows; row += loops_.tile_rows, ++number) {
          tile.rows = std::min(loops_.tile_rows, rows - row);
          tile.lhs = packed_rows + Index{row} * tile.depth * sum_size_;
          tile.lhs_along =
              tile.rows == loops_.tile_rows ? tile.rows : loops_.packed_along(tile.rows);
          tile.out = sums + (column * tile.leading + row) * sum_size_;
          tile.next = static_cast<const std::byte*>(given.first) +
                      (tile_columns + number) * given.across * rhs_size_;
          gemm_.type == DType::s8 ? multiply_integers(tile) : loops_.multiply(tile);
        }
      }
    }
    if (!narrows()) return;
    const Conversion narrow = narrowing_of(gemm_);
    for (Index column = 0; column < columns; ++column)
      narrow(result + column * gemm_.out.leading * result_size, sums + column * rows_ * sum_size_,
             1, rows);
  }

  const Gemm& gemm_;
  MatrixProduct loops_;
  decltype(MatrixProduct::pack_columns) pack_columns_;
  Index rhs_size_;
  Index sum_size_;
  // Of a block.
  Index depth_;
  Index rows_ = 0;
  Index columns_ = 0;
  Index shares_ = 1;
};

// A small result of long sums is cut along those, into parts that depend on the sizes alone.
template <class Number>
void multiply_in_parts(const Gemm& gemm) {
  const Index elements = gemm.rows * gemm.columns;
  const Index wanted = std::min(gemm.depth / least_part_depth, most_partial_results / elements);
  const Index depth = ceil_div(gemm.depth, wanted);
  const Index parts = ceil_div(gemm.depth, depth);
  std::vector<Number> partial(parts * elements);
  run_in_parallel(parts, [&](Index part) {
    Gemm own = gemm;
    own.depth = std::min(depth, gemm.depth - part * depth);
    const auto skip = [&](Gemm::Matrix& matrix, bool is_along) {
      matrix.address.offset +=
          part * depth * (is_along ? 1 : matrix.leading) * size_of(own.type_of(matrix));
    };
    skip(own.lhs, gemm.lhs.form != MatrixForm::plain);
    skip(own.rhs, gemm.rhs.form == MatrixForm::plain);
    own.result_type = widened(gemm.type);
    own.out = {{&partial[part * elements]}, gemm.rows};
    Product(own, 1).run();
  });
  for (Index part = 1; part < parts; ++part)
    std::transform(partial.data(), partial.data() + elements, &partial[part * elements],
                   partial.data(), std::plus());
  for (Index column = 0; column < gemm.columns; ++column) {
    narrowing_of(gemm)(
        gemm.out.address.pointer() + column * gemm.out.leading * size_of(gemm.result_type),
        &partial[column * gemm.rows], 1, gemm.rows);
  }
}

}  // namespace

bool has_product_loops(const Gemm& gemm) {
  return (is_real_floating(gemm.type) || gemm.type == DType::s8) && narrowing_of(gemm) != nullptr;
}

bool multiply_matrices(const Gemm& gemm) {
  if (is_complex(gemm.type)) return false;
  if (gemm.batches > 1 || gemm.depth < 4 * least_part_depth ||
      16 * gemm.rows * gemm.columns > most_partial_results) {
    Product(gemm, thread_count()).run();
  } else if (gemm.type == DType::s8) {
    multiply_in_parts<uint32_t>(gemm);
  } else {
    gemm.type == DType::f64 ? multiply_in_parts<double>(gemm) : multiply_in_parts<float>(gemm);
  }
  return true;
}

}  // namespace kiln::cpu
