// For product_routines.cpp. All instruction sets give the same bits.
#pragma once

#include "backends/cpu/product_routines.h"
#include "backends/cpu/vectors.h"

namespace kiln::cpu {
namespace {

template <class T, class Source>
struct MatrixVectorLoops : Vectors<T> {
  using typename Vectors<T>::Vector;
  using Vectors<T>::load;
  using Vectors<T>::store;
  using Vectors<T>::widened;
  using Vectors<T>::width;

  static constexpr int64_t cache_line = 64 / sizeof(Source);

  // Processors foresee one long run through memory, but not several short ones side by side.
  static bool is_worth_prefetching(int64_t elements) { return elements >= 1024 * cache_line; }

  // Of `lines` lines at once, which share the loads of the vector. Whatever the registers are, a
  // sum has two runs of 64 bytes of parts.
  template <int lines, bool prefetches>
  static void sum_lines(T* out, const Source* matrix, int64_t leading, const T* vector,
                        int64_t depth) {
    constexpr int vectors = 64 / register_bytes;
    constexpr int run = vectors * width;
    Vector totals[lines][2][vectors] = {};
    const auto add = [&](int which, int64_t at) __attribute__((always_inline)) {
      for (int part = 0; part < vectors; ++part, at += width) {
        const Vector factors = load(vector + at);
        for (int line = 0; line < lines; ++line)
          totals[line][which][part] += load(matrix + line * leading + at) * factors;
      }
    };
    // What follows is asked for in the order of memory, if it has no gaps.
    const bool is_dense = leading == depth;
    const Source* next = matrix + lines * leading + (is_dense ? int64_t{64} * cache_line : 0);
    const int64_t next_line = is_dense ? 2 * run : leading;
    const int64_t next_step = int64_t{2} * run * (is_dense ? lines : 1);
    int64_t at = 0;
    for (; at + int64_t{2} * run <= depth; at += int64_t{2} * run, next += next_step) {
      for (int line = 0; prefetches && line < lines; ++line) {
        for (int part = 0; part < 2 * run; part += cache_line)
          __builtin_prefetch(next + line * next_line + part);
      }
      add(0, at);
      add(1, at + run);
    }
    if (at + run <= depth) {
      add(0, at);
      at += run;
    }
    for (int line = 0; line < lines; ++line) {
      T parts[run];
      for (int part = 0; part < vectors; ++part)
        store(parts + part * width, totals[line][0][part] + totals[line][1][part]);
#pragma GCC unroll 4
      for (int half = run / 2; half > 0; half /= 2) {
        for (int part = 0; part < half; ++part) parts[part] += parts[part + half];
      }
      T rest = 0;
      for (int64_t step = at; step < depth; ++step)
        rest += widened(matrix[line * leading + step]) * vector[step];
      out[line] = parts[0] + rest;
    }
  }

  static void sum_along(void* results, const void* elements, int64_t leading, const void* factors,
                        int64_t count, int64_t depth) {
    auto* out = static_cast<T*>(results);
    const auto* matrix = static_cast<const Source*>(elements);
    const auto* vector = static_cast<const T*>(factors);
    int64_t line = 0;
    const auto sum_four =
        is_worth_prefetching(count * depth) ? sum_lines<4, true> : sum_lines<4, false>;
    for (; line + 4 <= count; line += 4)
      sum_four(out + line, matrix + line * leading, leading, vector, depth);
    for (; line < count; ++line)
      sum_lines<1, false>(out + line, matrix + line * leading, leading, vector, depth);
  }

  // Adds to each total what `terms` makes of a function that reads the matrix.
  template <class Terms>
  [[gnu::always_inline]] static void add_across(T* out, const Source* line, int64_t count,
                                                int64_t ahead, const Terms& terms) {
    int64_t at = 0;
    const auto read = [&](int64_t to) {
      if (sizeof(Source) < 4) __builtin_prefetch(line + to + at + ahead);
      return load(line + to + at);
    };
    for (; at + width <= count; at += width) store(out + at, load(out + at) + terms(read));
    for (; at < count; ++at) out[at] += terms([&](int64_t to) { return widened(line[to + at]); });
  }

  static void sum_across(void* results, const void* elements, int64_t leading, const void* factors,
                         int64_t count, int64_t depth) {
    const auto* vector = static_cast<const T*>(factors);
    // Such a block of totals stays in the first cache.
    constexpr int64_t block = 16384 / sizeof(T);
    // Narrow lines are over before the processor has noticed them.
    const int64_t ahead = 12 * leading;
    for (int64_t first = 0; first < count; first += block) {
      T* out = static_cast<T*>(results) + first;
      const Source* line = static_cast<const Source*>(elements) + first;
      const int64_t length = count - first < block ? count - first : block;
      for (int64_t at = 0; at < length; ++at) out[at] = 0;
      int64_t step = 0;
      for (; step + 4 <= depth; step += 4, line += 4 * leading) {
        const T a = vector[step], b = vector[step + 1], c = vector[step + 2], d = vector[step + 3];
        add_across(out, line, length, ahead, [&](const auto& read) {
          return (read(0) * a + read(leading) * b) +
                 (read(2 * leading) * c + read(3 * leading) * d);
        });
      }
      for (; step < depth; ++step, line += leading) {
        const T a = vector[step];
        add_across(out, line, length, 0, [&](const auto& read) { return read(0) * a; });
      }
    }
  }

  static void widen(void* results, const void* elements, int64_t step, int64_t count) {
    auto* to = static_cast<T*>(results);
    const auto* from = static_cast<const Source*>(elements);
    int64_t at = 0;
    for (; step == 1 && at + width <= count; at += width) store(to + at, load(from + at));
    for (; at < count; ++at) to[at] = widened(from[at * step]);
  }

  static MatrixVector all() { return {sum_along, sum_across, widen}; }
};

}  // namespace
}  // namespace kiln::cpu
