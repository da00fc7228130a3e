// The inner loops of products and of attention, of which there is one set for each instruction set.
// A factor is real and floating, or s8. Its sums have the widened type, or are singles.
#pragma once

#include <cstdint>

#include "base/dtype.h"

namespace kiln::cpu {

// Of `count` elements, which are `step` apart where they are read.
using Conversion = void (*)(void* to, const void* from, int64_t step, int64_t count);

// Each of `count` results is the sum of `depth` products of the vector with a line of the matrix.
// The lines lie along memory, or across it. The order of a sum depends on nothing else. The vector
// and the results have the type of the sums.
struct MatrixVector {
  using Loop = void (*)(void* out, const void* matrix, int64_t leading, const void* vector,
                        int64_t count, int64_t depth);
  Loop along, across;
  Conversion widen;
};

// The steps of a product of matrices. Narrow types, s8 too, are packed and added up as singles.
struct MatrixProduct {
  static constexpr int tile_columns = 6;

  // The left one's rows, or the right one's columns. One of the two distances is 1.
  struct Factor {
    const void* first;
    int64_t across;  // From one of those to the next.
    int64_t along;   // From one term of a sum to the next.
  };
  struct Tile {
    const void* lhs;  // Its rows are neighbours, and fill whole vectors.
    int64_t lhs_along;
    Factor rhs;
    void* out;
    int64_t leading;
    int rows, columns, depth;
    bool adds;         // To what `out` holds.
    const void* next;  // A line that will soon be needed.
  };

  int vector_rows, tile_rows;
  // Each tile's rows come together, for one step of the depth after another.
  void (*pack_rows)(void* packed, Factor lhs, int rows, int depth);
  // Those of one tile.
  Factor (*pack_columns)(void* packed, Factor rhs, int columns, int depth);
  void (*multiply)(const Tile& tile);

  // The distance between the steps of a packed tile.
  int packed_along(int rows) const { return (rows + vector_rows - 1) / vector_rows * vector_rows; }
};

// Steps of a softmax that is taken a block of scores at a time, and of its gradient.
struct SoftmaxLoops {
  // Rows of scores are a multiple of this long, and a row's total is kept in so many parts.
  static constexpr int unit = 16;

  // Each has this many rows, of which those of `greatest` have one number.
  struct Block {
    void *scores, *greatest, *totals, *sums;
    int rows;
    int64_t count, leading;  // Of the scores.
    int64_t sum_count;
  };
  // Scores become exp(score - greatest). The totals and the sums follow any rise in the greatest.
  void (*weigh)(const Block& block);
  // A row's scores become its weights, and their gradients the scores'. `log_sums` are the row's
  // pair, and `mean` is the sum of the weights times their gradients.
  void (*differentiate)(void* scores, void* gradients, int64_t count, const void* log_sums,
                        double mean);
  void (*add)(void* scores, const void* offsets, int64_t count);
  void (*fill_unless)(void* scores, const void* truths, int64_t count, double fill);
};

struct ProductRoutines {
  MatrixVector (*matrix_vector)(DType type, DType sums);
  MatrixProduct (*matrix_product)(DType type);
  // From the type of the sums. Null if there is none.
  Conversion (*narrowing)(DType from, DType to);
  SoftmaxLoops (*softmax)(DType type);  // f32 or f64.
};

extern const ProductRoutines baseline_products, avx2_products, avx512_products;

}  // namespace kiln::cpu
