// For product_routines.cpp. All instruction sets that have a fused multiply-add give the same bits.
#pragma once

#include "backends/cpu/maths.h"
#include "backends/cpu/product_routines.h"
#include "backends/cpu/vectors.h"

namespace kiln::cpu {
namespace {

template <class T>
struct RunningSoftmax : Vectors<T> {
  using typename Vectors<T>::Vector;
  using Vectors<T>::load;
  using Vectors<T>::width;
  static constexpr int unit = SoftmaxLoops::unit;
  static constexpr T lowest = -std::numeric_limits<T>::infinity();

  // Of a number that is not positive. What would be subnormal, and so slow to work with, is 0.
  [[gnu::always_inline]] static T odds_of(T x) {
    constexpr T least = (2 - maths::Format<T>::bias) * std::numbers::ln2_v<T>;
    const auto [scale, fraction] = maths::split_exponential<T>(x, maths::scaling<T, 0>);
    return x < least ? 0 : maths::fused(scale, fraction, scale);
  }

  // NaN is passed over.
  template <class Number>
  [[gnu::always_inline]] static Number greater(Number x, Number so_far) {
    return x > so_far ? x : so_far;
  }

  template <int distance = width / 2, size_t... lane>
  [[gnu::always_inline]] static T greatest_lane(Vector x, std::index_sequence<lane...> lanes) {
    if constexpr (distance == 0) {
      return x[0];
    } else {
      return greatest_lane<distance / 2>(
          greater<Vector>(__builtin_shufflevector(x, x, (lane ^ distance)...), x), lanes);
    }
  }

  [[gnu::always_inline]] static T greatest_of(const T* scores, int64_t count, T so_far) {
    Vector even = so_far - Vector();
    Vector odd = even;
    int64_t at = 0;
    for (; at + 2 * width <= count; at += 2 * width) {
      even = greater(load(scores + at), even);
      odd = greater(load(scores + at + width), odd);
    }
    if (at < count) even = greater(load(scores + at), even);
    return greatest_lane(greater(even, odd), std::make_index_sequence<width>());
  }

  static void weigh(const SoftmaxLoops::Block& given) {
    const SoftmaxLoops::Block block = given;
    auto* greatest = static_cast<T*>(block.greatest);
    // The rows' chains of dependent steps overlap.
    T before[unit] = {};
    T after[unit] = {};
    for (int row = 0; row < block.rows; ++row) {
      before[row] = greatest[row];
      after[row] = greatest[row] = greatest_of(static_cast<T*>(block.scores) + row * block.leading,
                                               block.count, greatest[row]);
    }
    T factors[unit];
#pragma GCC unroll 1
    for (int row = 0; row < unit; ++row) {
      after[row] = after[row] == lowest ? 0 : after[row];
      factors[row] = odds_of(before[row] - after[row]);
    }
    for (int row = 0; row < block.rows; ++row) {
      T* __restrict scores = static_cast<T*>(block.scores) + row * block.leading;
      T* __restrict totals = static_cast<T*>(block.totals) + row * unit;
      T* __restrict sums = static_cast<T*>(block.sums) + row * block.sum_count;
      const T most = after[row];
      const T factor = factors[row];
      for (int64_t at = 0; at < block.count; ++at) scores[at] = odds_of(scores[at] - most);
      for (int part = 0; part < unit; part += width) {
        Vector total = {};
        for (int64_t at = part; at < block.count; at += unit) total += load(scores + at);
        Vectors<T>::store(totals + part, Vectors<T>::fused(load(totals + part), factor, total));
      }
      for (int64_t at = 0; at < block.sum_count; at += width)
        Vectors<T>::store(sums + at, load(sums + at) * factor);
    }
  }

  static void differentiate(void* scores, void* gradients, int64_t count, const void* log_sums,
                            double mean) {
    T* __restrict weights = static_cast<T*>(scores);
    T* __restrict slopes = static_cast<T*>(gradients);
    const auto* pair = static_cast<const T*>(log_sums);
    const bool is_blind = pair[0] == lowest;
    const T greatest = is_blind ? 0 : pair[0];
    const T log_sum = is_blind ? 0 : pair[1];
    const T centre = is_blind ? 0 : static_cast<T>(mean);
    for (int64_t at = 0; at < count; ++at) {
      weights[at] = odds_of(weights[at] - greatest - log_sum);
      slopes[at] = weights[at] * (slopes[at] - centre);
    }
  }

  static void add(void* scores, const void* offsets, int64_t count) {
    T* __restrict out = static_cast<T*>(scores);
    for (int64_t at = 0; at < count; ++at) out[at] += static_cast<const T*>(offsets)[at];
  }

  static void fill_unless(void* scores, const void* truths, int64_t count, double fill) {
    T* __restrict out = static_cast<T*>(scores);
    const auto other = static_cast<T>(fill);
    for (int64_t at = 0; at < count; ++at) {
      const T own = out[at];
      out[at] = static_cast<const uint8_t*>(truths)[at] != 0 ? own : other;
    }
  }

  static SoftmaxLoops all() { return {weigh, differentiate, add, fill_unless}; }
};

}  // namespace
}  // namespace kiln::cpu
