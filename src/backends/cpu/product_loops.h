// The inner loops of a matrix product, for product_routines.cpp. All instruction sets that have a
// fused multiply-add give the same bits.
#pragma once

#include "backends/cpu/product_routines.h"
#include "backends/cpu/vectors.h"

namespace kiln::cpu {

// A tile of totals fills most of the registers.
#if defined(__AVX512F__) || defined(__ARM_NEON)
static constexpr int tile_vectors = 4;
#else
static constexpr int tile_vectors = 2;
#endif

namespace {

template <class T>
struct ProductLoops : Vectors<T> {
  using typename Vectors<T>::Vector;
  using Vectors<T>::fused;
  using Vectors<T>::load;
  using Vectors<T>::store;
  using Vectors<T>::transpose_square;
  using Vectors<T>::widened;
  using Vectors<T>::width;
  static constexpr int tile_rows = tile_vectors * width;
  static constexpr int tile_columns = MatrixProduct::tile_columns;

  template <class Source>
  static void pack_rows(void* packed, MatrixProduct::Factor lhs, int rows, int depth) {
    const auto* from = static_cast<const Source*>(lhs.first);
    for (int first = 0; first < rows; first += tile_rows) {
      const int own = rows - first < tile_rows ? rows - first : tile_rows;
      const int span = (own + width - 1) / width * width;
      const int whole_rows = own / width * width;
      const int whole_depth = lhs.across == 1 ? depth : depth / width * width;
      T* to = static_cast<T*>(packed) + int64_t{first} * depth;
      const Source* start = from + first * lhs.across;
      for (int step = 0; step < depth && lhs.across == 1; ++step) {
        for (int row = 0; row < whole_rows; row += width)
          store(to + step * span + row, load(start + step * lhs.along + row));
      }
      for (int row = 0; row < whole_rows && lhs.across != 1; row += width) {
        for (int step = 0; step < whole_depth; step += width) {
          const Source* square = start + row * lhs.across + step;
          // Processors do not foresee so many short runs.
          for (int next = width; next < 2 * width && step * sizeof(Source) % 64 == 0; ++next)
            __builtin_prefetch(square + next * lhs.across, 0, 2);
          transpose_square(to + step * span + row, span, square, lhs.across);
        }
      }
      for (int step = whole_rows == span ? whole_depth : 0; step < depth; ++step) {
        if (whole_rows < span) store(to + step * span + whole_rows, Vector());
        for (int row = step < whole_depth ? whole_rows : 0; row < own; ++row)
          to[step * span + row] = widened(start[row * lhs.across + step * lhs.along]);
      }
    }
  }

  template <class Source>
  static MatrixProduct::Factor pack_columns(void* packed, MatrixProduct::Factor rhs, int columns,
                                            int depth) {
    const auto* from = static_cast<const Source*>(rhs.first);
    auto* to = static_cast<T*>(packed);
    if (rhs.along != 1 && columns == tile_columns) {
      for (int step = 0; step < depth; ++step) {
        __builtin_prefetch(from + step * rhs.along + 3 * tile_columns, 0, 2);
        for (int column = 0; column < tile_columns; ++column)
          to[step * tile_columns + column] = widened(from[step * rhs.along + column]);
      }
      return {packed, 1, tile_columns};
    }
    for (int column = 0; column < columns; ++column, from += rhs.across, to += depth) {
      int step = 0;
      for (; rhs.along == 1 && step + width <= depth; step += width)
        store(to + step, load(from + step));
      for (; step < depth; ++step) to[step] = widened(from[step * rhs.along]);
    }
    return {packed, depth, 1};
  }

  template <int vectors, int columns>
  static void multiply_tile(const MatrixProduct::Tile& tile) {
    Vector totals[columns][vectors] = {};
    const auto* lhs = static_cast<const T*>(tile.lhs);
    const auto* rhs = static_cast<const T*>(tile.rhs.first);
    auto* out = static_cast<T*>(tile.out);
    const int64_t lhs_along = tile.lhs_along;
    const int64_t across = tile.rhs.across;
    const int64_t along = tile.rhs.along;
    const int64_t leading = tile.leading;
    const bool adds = tile.adds;
    for (int column = 0; column < columns; ++column) {
      for (int part = 0; part < vectors; ++part)
        __builtin_prefetch(out + column * leading + part * width, 1);
    }
    const auto* next = static_cast<const char*>(tile.next);
#pragma GCC unroll 2
    for (int step = tile.depth; step > 0; --step, lhs += lhs_along, rhs += along) {
      __builtin_prefetch(next += sizeof(T), 0, 2);
#pragma GCC unroll 6
      for (int column = 0; column < columns; ++column) {
#pragma GCC unroll 4
        for (int part = 0; part < vectors; ++part)
          totals[column][part] =
              fused(load(lhs + part * width), rhs[column * across], totals[column][part]);
      }
    }
    const auto store_all = [&](T * first, int64_t distance, auto is_added)
        __attribute__((always_inline)) {
#pragma GCC unroll 6
      for (int column = 0; column < columns; ++column) {
#pragma GCC unroll 4
        for (int part = 0; part < vectors; ++part) {
          T* to = first + column * distance + part * width;
          store(to, is_added ? load(to) + totals[column][part] : totals[column][part]);
        }
      }
    };
    const bool is_whole = tile.rows == vectors * width;
    if (is_whole && adds) return store_all(out, leading, std::true_type());
    T edge[columns * vectors * width];
    store_all(is_whole ? out : edge, is_whole ? leading : vectors * width, std::false_type());
    if (!is_whole) store_edge(tile, edge, vectors * width);
  }

  [[gnu::noinline]] static void store_edge(const MatrixProduct::Tile& tile, const T* edge,
                                           int span) {
    auto* out = static_cast<T*>(tile.out);
    for (int column = 0; column < tile.columns; ++column, out += tile.leading, edge += span) {
      for (int row = 0; row < tile.rows; ++row)
        out[row] = tile.adds ? out[row] + edge[row] : edge[row];
    }
  }

  template <size_t... size>
  [[gnu::always_inline]] static void multiply_any(const MatrixProduct::Tile& tile,
                                                  std::index_sequence<size...>) {
    static constexpr void (*sizes[])(const MatrixProduct::Tile&) = {
        multiply_tile<size / tile_columns + 1, size % tile_columns + 1>...};
    sizes[(tile.rows - 1) / width * tile_columns + tile.columns - 1](tile);
  }

  static void multiply(const MatrixProduct::Tile& tile) {
    multiply_any(tile, std::make_index_sequence<size_t{tile_vectors} * tile_columns>());
  }

  template <class Source>
  static MatrixProduct of() {
    return {width, tile_rows, pack_rows<Source>, pack_columns<Source>, multiply};
  }
};

}  // namespace
}  // namespace kiln::cpu
