#include "backends/cpu/libraries/fft.h"

#include <complex>
#include <numbers>

#include "backends/cpu/libraries/fftw.h"
#include "backends/cpu/routines.h"
#include "runtime/fft_plans.h"
#include "runtime/host_threads.h"

namespace kiln::cpu {
namespace {

// A vector of such lines fits the second cache.
constexpr Index longest_line = 8192;
// With fewer, most lanes would idle.
constexpr Index least_lines = 4;
constexpr Index points_per_task = 1 << 12;

// Empty if a factor is too large.
std::vector<int> radices_of(Index length) {
  std::vector<int> radices;
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (int factor = 2; factor <= FourierLines::largest_radix; ++factor) {
    for (; length % factor == 0; length /= factor) radices.push_back(factor);
  }
  // The last step has no roots to multiply by.
  std::ranges::reverse(radices);
  radices.push_back(1);
  return length == 1 ? radices : std::vector<int>();
}

// exp(-2 pi i `turn` / `length`), from the first eighth of the circle so that symmetries are exact.
std::complex<double> root_of(Index turn, Index length) {
  if (2 * turn > length) return std::conj(root_of(length - turn, length));
  if (4 * turn > length) return -std::conj(root_of(length - 2 * turn, 2 * length));
  if (8 * turn > length) {
    const std::complex<double> rest = root_of(length - 4 * turn, 4 * length);
    return {-rest.imag(), -rest.real()};
  }
  return std::polar(
      1.0, -2 * std::numbers::pi * static_cast<double>(turn) / static_cast<double>(length));
}

struct Tables {
  Tables(Index length, Index points) : radices(radices_of(points)) {
    for (Index turn = 0; turn < length; ++turn) {
      doubles.push_back(root_of(turn, length));
      singles.emplace_back(doubles.back());
    }
    for (Index bin = 0; bin < points; ++bin) {
      Index place = 0;
      for (Index rest = bin; const int radix : radices) {
        place = place * radix + rest % radix;
        rest /= radix;
      }
      places.push_back(static_cast<int>(place));
    }
    places.push_back(static_cast<int>(points));
  }

  std::vector<int> radices, places;
  std::vector<std::complex<double>> doubles;
  std::vector<std::complex<float>> singles;
};

bool suits_own_loops(const FftPass& pass) {
  return pass.length <= longest_line &&
         (pass.inner == 1 ? pass.outer : pass.inner) >= least_lines &&
         !radices_of(pass.length).empty();
}

void transform_side_by_side(const FftPass& pass) {
  const Index length = pass.length;
  const bool is_along = pass.inner == 1;
  const Index neighbours = is_along ? pass.outer : pass.inner;
  const bool is_real = pass.kind == Fft::from_real || pass.kind == Fft::to_real;
  const Index points = is_real && length % 2 == 0 ? length / 2 : length;
  static auto* const known = new FftPlans<Tables>;
  const auto tables = known->find_or_make({length, points},
                                          [&] { return std::make_shared<Tables>(length, points); });
  const void* roots = tables->singles.data();
  if (is_double(pass.type)) roots = tables->doubles.data();
  const FourierLines plan = {static_cast<int>(length),
                             is_real,
                             pass.kind == Fft::inverse || pass.kind == Fft::to_real,
                             tables->radices.data(),
                             tables->places.data(),
                             roots};
  const FourierLoops loops = routines().fourier_loops(pass.type);
  const Index spectrum = 2 * (is_real ? length / 2 + 1 : length);
  const Index in_distance = !is_along                     ? 2 * pass.inner
                            : pass.kind == Fft::from_real ? length
                                                          : spectrum;
  const Index out_distance = !is_along                   ? 2 * pass.inner
                             : pass.kind == Fft::to_real ? length
                                                         : spectrum;
  const Index size = size_of(real_type(pass.type));
  const Index per_slab = ceil_div(neighbours, loops.width);
  run_in_ranges(
      per_slab * (is_along ? 1 : pass.outer), points_per_task / (points * loops.width),
      [&](Index first, Index last) {
        std::byte* room = thread_scratch((points + 1) * 2 * size * loops.width);
        for (Index number = first; number < last; ++number) {
          const Index line = number % per_slab * loops.width;
          const auto start = [&](Index distance) {
            return size *
                   (is_along ? line * distance : number / per_slab * distance * length + 2 * line);
          };
          (is_along ? loops.along : loops.across)(
              plan, {pass.in + start(in_distance), pass.out + start(out_distance), in_distance,
                     out_distance,
                     static_cast<int>(std::min<Index>(loops.width, neighbours - line)), room});
        }
      });
}

}  // namespace

bool transform_by_axes(const Fft& fft) {
  const bool is_real = fft.kind == Fft::from_real || fft.kind == Fft::to_real;
  const Shape stored = is_real ? with_extent(fft.extents, 0, fft.extents[0] / 2 + 1) : fft.extents;
  const Strides strides = dense_strides(stored);
  std::vector<FftPass> passes;
  const auto add = [&](int axis, Fft::Kind kind, Address in, Address out) {
    const Index outer = element_count(stored) / strides[axis] / stored[axis] * fft.batches;
    passes.push_back(
        {fft.type, kind, fft.extents[axis], strides[axis], outer, in.pointer(), out.pointer()});
  };
  const bool is_forward = fft.kind == Fft::forward || fft.kind == Fft::from_real;
  const Address spectrum = fft.kind == Fft::to_real ? fft.in : fft.out;
  if (fft.kind != Fft::to_real) add(0, fft.kind, fft.in, fft.out);
  for (int axis = 1; axis < stored.size(); ++axis)
    add(axis, is_forward ? Fft::forward : Fft::inverse, spectrum, spectrum);
  if (fft.kind == Fft::to_real) add(0, fft.kind, fft.in, fft.out);
  const auto is_possible = [](const FftPass& pass) {
    return suits_own_loops(pass) || suits_fftw(pass);
  };
  if (!std::ranges::all_of(passes, is_possible)) return false;
  for (const FftPass& pass : passes)
    suits_own_loops(pass) ? transform_side_by_side(pass) : transform_with_fftw(pass);
  return true;
}

}  // namespace kiln::cpu
