// The inner loops of a matrix product, for routines.cpp to compile for each instruction set. All
// that have a fused multiply-add give the same bits.
#pragma once

#include <cstring>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

#include "base/half.h"
#include "runtime/host_routines.h"

namespace kiln::cpu {

// A tile of totals fills most of the registers.
#if defined(__AVX512F__)
static constexpr int register_bytes = 64, tile_vectors = 4;
#elif defined(__AVX2__)
static constexpr int register_bytes = 32, tile_vectors = 2;
#elif defined(__ARM_NEON)
static constexpr int register_bytes = 16, tile_vectors = 4;
#else
static constexpr int register_bytes = 16, tile_vectors = 2;
#endif

namespace {

template <class T>
struct ProductLoops {
  typedef T Vector __attribute__((vector_size(register_bytes)));  // NOLINT(modernize-use-using)
  static constexpr int width = register_bytes / sizeof(T);
  static constexpr int tile_rows = tile_vectors * width;
  static constexpr int tile_columns = MatrixProduct::tile_columns;

  [[gnu::always_inline]] static Vector load(const T* from) {
    Vector vector;
    std::memcpy(&vector, from, sizeof vector);
    return vector;
  }

  [[gnu::always_inline]] static Vector load(const uint16_t* halves) {
#ifdef __AVX512F__
    return _mm512_maskz_cvtph_ps(0xffff,
                                 _mm256_loadu_si256(reinterpret_cast<const __m256i*>(halves)));
#else
    Vector vector;
    for (int lane = 0; lane < width; ++lane) vector[lane] = half_to_float(halves[lane]);
    return vector;
#endif
  }

  static T widened(T x) { return x; }
  static T widened(uint16_t half) { return half_to_float(half); }

  [[gnu::always_inline]] static void store(T* to, Vector vector) {
    std::memcpy(to, &vector, sizeof vector);
  }

  [[gnu::always_inline]] static Vector fused(Vector a, T b, Vector c) {
    const Vector factor = b - Vector();
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4)
      return _mm512_fmadd_ps(a, factor, c);
    else
      return _mm512_fmadd_pd(a, factor, c);
#elif defined(__AVX2__)
    if constexpr (sizeof(T) == 4)
      return _mm256_fmadd_ps(a, factor, c);
    else
      return _mm256_fmadd_pd(a, factor, c);
#elif defined(__ARM_NEON)
    if constexpr (sizeof(T) == 4)
      return vfmaq_f32(c, a, factor);
    else
      return vfmaq_f64(c, a, factor);
#else
    return a * factor + c;
#endif
  }

  template <int first, size_t... lane>
  [[gnu::always_inline]] static Vector zipped(Vector a, Vector b, std::index_sequence<lane...>) {
    return __builtin_shufflevector(a, b, (first + lane / 2 + lane % 2 * width)...);
  }

  template <class Source>
  static void transpose_square(T* to, int64_t to_step, const Source* from, int64_t from_step) {
    constexpr auto lanes = std::make_index_sequence<width>();
    Vector rows[width];
    for (int row = 0; row < width; ++row) rows[row] = load(from + row * from_step);
#pragma GCC unroll 4
    for (int round = 1; round < width; round *= 2) {
      Vector next[width];
      for (int row = 0; row < width / 2; ++row) {
        next[2 * row] = zipped<0>(rows[row], rows[row + width / 2], lanes);
        next[2 * row + 1] = zipped<width / 2>(rows[row], rows[row + width / 2], lanes);
      }
      for (int row = 0; row < width; ++row) rows[row] = next[row];
    }
    for (int row = 0; row < width; ++row) store(to + row * to_step, rows[row]);
  }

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
        for (int step = 0; step < whole_depth; step += width)
          transpose_square(to + step * span + row, span, start + row * lhs.across + step,
                           lhs.across);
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
    std::memset(to + columns * depth, 0, sizeof(T) * (tile_columns - columns) * depth);
    for (int column = 0; column < columns; ++column, from += rhs.across, to += depth) {
      int step = 0;
      for (; rhs.along == 1 && step + width <= depth; step += width)
        store(to + step, load(from + step));
      for (; step < depth; ++step) to[step] = widened(from[step * rhs.along]);
    }
    return {packed, depth, 1};
  }

  template <int vectors>
  static void multiply_tile(const MatrixProduct::Tile& tile) {
    Vector totals[tile_columns][vectors] = {};
    const auto* lhs = static_cast<const T*>(tile.lhs);
    const auto* rhs = static_cast<const T*>(tile.rhs.first);
    auto* out = static_cast<T*>(tile.out);
    const int64_t across = tile.rhs.across;
    const int64_t along = tile.rhs.along;
    for (int column = 0; column < tile.columns; ++column) {
      for (int part = 0; part < vectors; ++part)
        __builtin_prefetch(out + column * tile.leading + part * width, 1);
    }
    const auto* next = static_cast<const char*>(tile.next);
#pragma GCC unroll 2
    for (int step = tile.depth; step > 0; --step, lhs += vectors * width, rhs += along) {
      __builtin_prefetch(next += sizeof(T), 0, 2);
#pragma GCC unroll 6
      for (int column = 0; column < tile_columns; ++column) {
#pragma GCC unroll 4
        for (int part = 0; part < vectors; ++part)
          totals[column][part] =
              fused(load(lhs + part * width), rhs[column * across], totals[column][part]);
      }
    }
    const bool is_whole = tile.rows == vectors * width && tile.columns == tile_columns;
    T edge[tile_columns][vectors * width];
#pragma GCC unroll 6
    for (int column = 0; column < tile_columns; ++column) {
#pragma GCC unroll 4
      for (int part = 0; part < vectors; ++part) {
        T* to = (is_whole ? out + column * tile.leading : edge[column]) + part * width;
        store(to, is_whole && tile.adds ? load(to) + totals[column][part] : totals[column][part]);
      }
    }
    for (int column = 0; !is_whole && column < tile.columns; ++column, out += tile.leading) {
      for (int row = 0; row < tile.rows; ++row)
        out[row] = tile.adds ? out[row] + edge[column][row] : edge[column][row];
    }
  }

  template <int vectors = tile_vectors>
  static void multiply(const MatrixProduct::Tile& tile) {
    if constexpr (vectors > 1) {
      if (tile.rows <= (vectors - 1) * width) return multiply<vectors - 1>(tile);
    }
    multiply_tile<vectors>(tile);
  }

  template <class Source>
  static MatrixProduct of() {
    return {tile_rows, pack_rows<Source>, pack_columns<Source>, multiply<>};
  }
};

}  // namespace

static inline MatrixProduct matrix_product(DType type) {
  if (type == DType::f64) return ProductLoops<double>::of<double>();
  return type == DType::f32 ? ProductLoops<float>::of<float>()
                            : ProductLoops<float>::of<uint16_t>();
}

}  // namespace kiln::cpu
