// The inner loops of an FFT, for routines.cpp to compile for each instruction set. Each lane of a
// vector has a line of its own, so all sets give the same bits, and no line affects another.
#pragma once

#include "backends/cpu/vectors.h"
#include "runtime/host_routines.h"

namespace kiln::cpu {
namespace {

template <class T>
struct FftLoops {
  using Vector = typename Vectors<T>::Vector;
  using Lanes = std::make_index_sequence<Vectors<T>::width>;
  static constexpr int width = Vectors<T>::width;

  struct Point {
    Vector real, imag;

    Point operator+(const Point& other) const { return {real + other.real, imag + other.imag}; }
    Point operator-(const Point& other) const { return {real - other.real, imag - other.imag}; }
    Point operator*(T factor) const { return {real * factor, imag * factor}; }
    Point times(const T* root) const {
      return {real * root[0] - imag * root[1], real * root[1] + imag * root[0]};
    }
    Point times_minus_i() const { return {imag, -real}; }
    Point conjugate() const { return {real, -imag}; }
    // An inverse transform is a forward one between two of these.
    Point swapped() const { return {imag, real}; }
  };

  template <size_t first, size_t... lane>
  static Vector zipped(Vector a, Vector b, std::index_sequence<lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (first + lane / 2 + lane % 2 * width)...);
  }
  template <size_t first, size_t... lane>
  static Vector unzipped(Vector a, Vector b, std::index_sequence<lane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (first + 2 * lane)...);
  }

  [[gnu::always_inline]] static void transpose(Vector (&square)[width]) {
#pragma GCC unroll 4
    for (int round = 1; round < width; round *= 2) {
      Vector next[width];
#pragma GCC unroll 8
      for (int row = 0; row < width / 2; ++row) {
        next[2 * row] = zipped<0>(square[row], square[row + width / 2], Lanes());
        next[2 * row + 1] = zipped<width / 2>(square[row], square[row + width / 2], Lanes());
      }
#pragma GCC unroll 16
      for (int row = 0; row < width; ++row) square[row] = next[row];
    }
  }

  // The transform of `radix` points. `roots` are that number's, `step` apart.
  template <int radix>
  [[gnu::always_inline]] static void butterfly(Point* x, int count, const T* roots, int64_t step) {
    if constexpr (radix == 2) {
      const Point sum = x[0] + x[1];
      x[1] = x[0] - x[1];
      x[0] = sum;
    } else if constexpr (radix == 4) {
      const Point even = x[0] + x[2], odd = x[1] + x[3];
      const Point low = x[0] - x[2], high = (x[1] - x[3]).times_minus_i();
      x[0] = even + odd;
      x[1] = low + high;
      x[2] = even - odd;
      x[3] = low - high;
    } else {
      constexpr int most = radix != 0 ? radix : FourierLines::largest_radix;
      const int pairs = count / 2;
      Point sums[most / 2], differences[most / 2];
      const Point first = x[0];
      for (int at = 0; at < pairs; ++at) {
        sums[at] = x[at + 1] + x[count - 1 - at];
        differences[at] = (x[count - 1 - at] - x[at + 1]).times_minus_i();
        x[0] = x[0] + sums[at];
      }
      for (int bin = 1; bin <= pairs; ++bin) {
        Point even = first + sums[0] * roots[2 * step * bin];
        Point odd = differences[0] * roots[2 * step * bin + 1];
        for (int at = 1, turn = bin; at < pairs; ++at) {
          turn += turn + bin < count ? bin : bin - count;
          even = even + sums[at] * roots[2 * step * turn];
          odd = odd + differences[at] * roots[2 * step * turn + 1];
        }
        x[bin] = even + odd;
        x[count - bin] = even - odd;
      }
    }
  }

  // One step of decimation in frequency, on each run of `length` among `total` points.
  template <int radix>
  static void split(const FourierLines& plan, Point* points, int total, int length, int any_radix) {
    const int count = radix != 0 ? radix : any_radix;
    const int part = length / count;
    const int64_t step = plan.length / length;
    const auto* roots = static_cast<const T*>(plan.roots);
    for (Point* run = points; run < points + total; run += length) {
      for (int at = 0; at < part; ++at) {
        Point x[radix != 0 ? radix : FourierLines::largest_radix];
        for (int own = 0; own < count; ++own) x[own] = run[at + own * part];
        butterfly<radix>(x, count, roots, step * part);
        run[at] = x[0];
        for (int own = 1; own < count; ++own)
          run[at + own * part] = at == 0 ? x[own] : x[own].times(roots + 2 * step * at * own);
      }
    }
  }

  // Depth first, until the runs fit the nearest cache. The results lie at `plan.places`.
  static void transform(const FourierLines& plan, Point* points, int total, const int* radix) {
    constexpr int longest_in_cache = (32 << 10) / sizeof(Point);
    for (int length = total; length > 1; length /= *radix++) {
      if (length < total && total > longest_in_cache) {
        for (int first = 0; first < total; first += length)
          transform(plan, points + first, length, radix);
        return;
      }
      const auto step = *radix == 4   ? split<4>
                        : *radix == 2 ? split<2>
                        : *radix == 3 ? split<3>
                        : *radix == 5 ? split<5>
                                      : split<0>;
      step(plan, points, total, length, *radix);
    }
  }

  // These two move `numbers` reals of each line, which lie along memory, through squares.
  template <class Put>
  static void read_along(const T* first, int64_t distance, int lines, int numbers, const Put& put) {
    for (int start = 0; start < numbers; start += width) {
      Vector square[width];
      const int count = numbers - start < width ? numbers - start : width;
      if (lines == width && count == width) {
#pragma GCC unroll 16
        for (int line = 0; line < width; ++line)
          square[line] = Vectors<T>::load(first + line * distance + start);
        transpose(square);
#pragma GCC unroll 16
        for (int at = 0; at < width; ++at) put(start + at, square[at]);
        continue;
      }
      for (int at = start; at < start + count; ++at) {
        Vector column{};
        for (int line = 0; line < lines; ++line) column[line] = first[line * distance + at];
        put(at, column);
      }
    }
  }

  template <class Get>
  static void write_along(T* first, int64_t distance, int lines, int numbers, const Get& get) {
    for (int start = 0; start < numbers; start += width) {
      Vector square[width];
      const int count = numbers - start < width ? numbers - start : width;
      if (lines == width && count == width) {
#pragma GCC unroll 16
        for (int at = 0; at < width; ++at) square[at] = get(start + at);
        transpose(square);
#pragma GCC unroll 16
        for (int line = 0; line < width; ++line)
          Vectors<T>::store(first + line * distance + start, square[line]);
        continue;
      }
      for (int at = start; at < start + count; ++at) {
        const Vector column = get(at);
        for (int line = 0; line < lines; ++line) first[line * distance + at] = column[line];
      }
    }
  }

  static void across(const FourierLines& plan, const FourierLines::Batch& batch) {
    auto* points = static_cast<Point*>(batch.room);
    const size_t bytes = batch.lines * sizeof(T) * 2;
    const auto copy = [&](void* to, const void* from) {
      bytes == sizeof(Point) ? std::memcpy(to, from, sizeof(Point)) : std::memcpy(to, from, bytes);
    };
    for (int at = 0; at < plan.length; ++at) {
      Point pairs{};
      const T* from = static_cast<const T*>(batch.in) + at * batch.in_distance;
      // No prefetcher follows such long strides.
      for (const int line : {0, width}) __builtin_prefetch(from + 2 * width + line, 0, 2);
      copy(&pairs, from);
      const Point point = {unzipped<0>(pairs.real, pairs.imag, Lanes()),
                           unzipped<1>(pairs.real, pairs.imag, Lanes())};
      points[at] = plan.is_inverse ? point.swapped() : point;
    }
    transform(plan, points, plan.length, plan.radices);
    for (int at = 0; at < plan.length; ++at) {
      const Point point =
          plan.is_inverse ? points[plan.places[at]].swapped() : points[plan.places[at]];
      const Point pairs = {zipped<0>(point.real, point.imag, Lanes()),
                           zipped<width / 2>(point.real, point.imag, Lanes())};
      copy(static_cast<T*>(batch.out) + at * batch.out_distance, &pairs);
    }
  }

  // Even and odd samples are transformed as the parts of one line of half the length. This turns
  // that spectrum into theirs together, or twice the other way.
  template <class Place>
  static void untangle(const FourierLines& plan, Point* points, const Place& place) {
    const int half = plan.length / 2;
    for (int bin = 0; 2 * bin <= half; ++bin) {
      const T* root = static_cast<const T*>(plan.roots) + 2 * bin;
      const T turn[] = {plan.is_inverse ? -root[0] : root[0], root[1]};
      const Point own = points[place(bin)];
      const Point mirror = points[place(half - bin)].conjugate();
      const T scale = plan.is_inverse ? 1 : 0.5;
      const Point even = (own + mirror) * scale;
      const Point gap = (own - mirror).times_minus_i() * scale;
      const Point odd = bin == 0 ? gap * turn[0] : gap.times(turn);
      points[place(bin)] = even + odd;
      points[place(half - bin)] = (even - odd).conjugate();
    }
  }

  static void along(const FourierLines& plan, const FourierLines::Batch& batch) {
    auto* points = static_cast<Point*>(batch.room);
    auto* numbers = static_cast<Vector*>(batch.room);
    const int length = plan.length;
    const bool is_halved = plan.is_real && length % 2 == 0;
    const int count = is_halved ? length / 2 : length;
    const int bins = plan.is_real ? length / 2 + 1 : length;
    const bool reads_reals = plan.is_real && !plan.is_inverse;
    const bool writes_reals = plan.is_real && plan.is_inverse;
    const int spread = reads_reals && !is_halved ? 2 : 1;
    if (spread == 2) std::memset(batch.room, 0, count * sizeof(Point));
    const int flip = plan.is_inverse && !plan.is_real ? 1 : 0;
    read_along(static_cast<const T*>(batch.in), batch.in_distance, batch.lines,
               reads_reals ? length : 2 * bins,
               [&](int at, Vector column) { numbers[at * spread ^ flip] = column; });
    if (writes_reals) {
      points[0].imag = Vector{};
      if (is_halved) points[count].imag = Vector{};
      if (is_halved) untangle(plan, points, [](int bin) { return bin; });
      for (int bin = bins; bin < count; ++bin) points[bin] = points[length - bin].conjugate();
      for (int at = 0; at < count; ++at) points[at] = points[at].swapped();
    }
    transform(plan, points, count, plan.radices);
    if (reads_reals && is_halved) {
      points[count] = points[0];
      untangle(plan, points, [&](int bin) { return plan.places[bin]; });
      points[0].imag = points[count].imag = Vector{};
    }
    const int shift = writes_reals && !is_halved ? 0 : 1;
    const int swap = plan.is_inverse ? 1 : 0;
    write_along(static_cast<T*>(batch.out), batch.out_distance, batch.lines,
                writes_reals ? length : 2 * bins, [&](int at) {
                  return numbers[2 * plan.places[at >> shift] + ((at & shift) ^ swap)];
                });
  }
};

FourierLoops fourier_loops(DType type) {
  if (type == DType::c32)
    return {FftLoops<float>::width, FftLoops<float>::along, FftLoops<float>::across};
  return {FftLoops<double>::width, FftLoops<double>::along, FftLoops<double>::across};
}

}  // namespace
}  // namespace kiln::cpu
