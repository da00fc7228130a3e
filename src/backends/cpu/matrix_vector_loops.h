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

  // Of `lines` lines at once, which share the loads of the vector. Whatever the registers are, a
  // sum has two runs of 64 bytes of parts.
  template <int lines>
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
    int64_t at = 0;
    for (; at + int64_t{2} * run <= depth; at += int64_t{2} * run) {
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
      for (int64_t next = at; next < depth; ++next)
        rest += widened(matrix[line * leading + next]) * vector[next];
      out[line] = parts[0] + rest;
    }
  }

  static void sum_along(void* results, const void* elements, int64_t leading, const void* factors,
                        int64_t count, int64_t depth) {
    auto* out = static_cast<T*>(results);
    const auto* matrix = static_cast<const Source*>(elements);
    const auto* vector = static_cast<const T*>(factors);
    int64_t line = 0;
    for (; line + 4 <= count; line += 4)
      sum_lines<4>(out + line, matrix + line * leading, leading, vector, depth);
    for (; line < count; ++line)
      sum_lines<1>(out + line, matrix + line * leading, leading, vector, depth);
  }

  // Adds to each total what `terms` makes of a function that reads the matrix.
  template <class Terms>
  [[gnu::always_inline]] static void add_across(T* out, const Source* line, int64_t count,
                                                const Terms& terms) {
    int64_t at = 0;
    for (; at + width <= count; at += width)
      store(out + at, load(out + at) + terms([&](int64_t to) { return load(line + to + at); }));
    for (; at < count; ++at) out[at] += terms([&](int64_t to) { return widened(line[to + at]); });
  }

  static void sum_across(void* results, const void* elements, int64_t leading, const void* factors,
                         int64_t count, int64_t depth) {
    const auto* vector = static_cast<const T*>(factors);
    // Such a block of totals stays in the first cache.
    constexpr int64_t block = 16384 / sizeof(T);
    for (int64_t first = 0; first < count; first += block) {
      T* out = static_cast<T*>(results) + first;
      const Source* line = static_cast<const Source*>(elements) + first;
      const int64_t length = count - first < block ? count - first : block;
      for (int64_t at = 0; at < length; ++at) out[at] = 0;
      int64_t step = 0;
      for (; step + 4 <= depth; step += 4, line += 4 * leading) {
        const T a = vector[step], b = vector[step + 1], c = vector[step + 2], d = vector[step + 3];
        add_across(out, line, length, [&](const auto& read) {
          return (read(0) * a + read(leading) * b) +
                 (read(2 * leading) * c + read(3 * leading) * d);
        });
      }
      for (; step < depth; ++step, line += leading) {
        const T a = vector[step];
        add_across(out, line, length, [&](const auto& read) { return read(0) * a; });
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
