// For routines.cpp, which compiles them for each instruction set. All give the same bits.
#pragma once

#include <cstring>

#include "backends/cpu/routines.h"

namespace kiln::cpu {

// Of `lines` lines at once, which share the loads of the vector.
template <class T, int lines>
static inline void sum_lines(T* out, const T* matrix, int64_t leading, const T* vector,
                             int64_t depth) {
  typedef T Vector __attribute__((vector_size(64)));  // NOLINT(modernize-use-using)
  constexpr int width = sizeof(Vector) / sizeof(T);
  Vector totals[lines][2] = {};
  const auto add = [&](int which, int64_t at) __attribute__((always_inline)) {
    Vector factors;
    std::memcpy(&factors, vector + at, sizeof(Vector));
    for (int line = 0; line < lines; ++line) {
      Vector elements;
      std::memcpy(&elements, matrix + line * leading + at, sizeof(Vector));
      totals[line][which] += elements * factors;
    }
  };
  int64_t at = 0;
  for (; at + int64_t{2} * width <= depth; at += int64_t{2} * width) {
    add(0, at);
    add(1, at + width);
  }
  if (at + width <= depth) {
    add(0, at);
    at += width;
  }
  for (int line = 0; line < lines; ++line) {
    T parts[width];
    const Vector both = totals[line][0] + totals[line][1];
    std::memcpy(parts, &both, sizeof(Vector));
#pragma GCC unroll 4
    for (int half = width / 2; half > 0; half /= 2) {
      for (int part = 0; part < half; ++part) parts[part] += parts[part + half];
    }
    T rest = 0;
    for (int64_t next = at; next < depth; ++next)
      rest += matrix[line * leading + next] * vector[next];
    out[line] = parts[0] + rest;
  }
}

template <class T>
static void sum_along(void* results, const void* elements, int64_t leading, const void* factors,
                      int64_t count, int64_t depth) {
  auto* out = static_cast<T*>(results);
  const auto* matrix = static_cast<const T*>(elements);
  const auto* vector = static_cast<const T*>(factors);
  int64_t line = 0;
  for (; line + 4 <= count; line += 4)
    sum_lines<T, 4>(out + line, matrix + line * leading, leading, vector, depth);
  for (; line < count; ++line)
    sum_lines<T, 1>(out + line, matrix + line * leading, leading, vector, depth);
}

template <class T>
static void sum_across(void* results, const void* elements, int64_t leading, const void* factors,
                       int64_t count, int64_t depth) {
  const auto* vector = static_cast<const T*>(factors);
  // Such a block of totals stays in the first cache.
  constexpr int64_t block = 16384 / sizeof(T);
  for (int64_t first = 0; first < count; first += block) {
    T* __restrict out = static_cast<T*>(results) + first;
    const T* __restrict line = static_cast<const T*>(elements) + first;
    const int64_t length = count - first < block ? count - first : block;
    for (int64_t at = 0; at < length; ++at) out[at] = 0;
    int64_t step = 0;
    for (; step + 4 <= depth; step += 4, line += 4 * leading) {
      const T a = vector[step], b = vector[step + 1], c = vector[step + 2], d = vector[step + 3];
      for (int64_t at = 0; at < length; ++at) {
        out[at] += (line[at] * a + line[leading + at] * b) +
                   (line[2 * leading + at] * c + line[3 * leading + at] * d);
      }
    }
    for (; step < depth; ++step, line += leading) {
      for (int64_t at = 0; at < length; ++at) out[at] += line[at] * vector[step];
    }
  }
}

static inline MatrixVector matrix_vector(DType type) {
  if (type == DType::f32) return {sum_along<float>, sum_across<float>};
  return {sum_along<double>, sum_across<double>};
}

}  // namespace kiln::cpu
