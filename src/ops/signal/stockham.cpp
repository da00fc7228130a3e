#include "ops/signal/stockham.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "exec/launch.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

using ir::Value;
using Numbers = std::vector<Number>;

constexpr double full_turn = 2 * std::numbers::pi;

Number unit_at(Value angle) { return {apply(ir::Op::cos, angle), apply(ir::Op::sin, angle)}; }

// Turns it clockwise by `part` of `whole` turns.
Number turned(const Number& z, size_t part, size_t whole) {
  part %= whole;
  if (part == 0) return z;
  if (4 * part == whole) return {z.imag, -z.real};
  const double angle = -full_turn * static_cast<double>(part) / static_cast<double>(whole);
  return z * Number(like(z.real, std::cos(angle)), like(z.real, std::sin(angle)));
}

// The forward transform of a few numbers, written out.
Numbers small_dft(const Numbers& in) {
  const size_t count = in.size();
  Numbers out(count, in[0]);
  if (count % 2 != 0) {
    for (size_t at = 0; at < count; ++at) {
      for (size_t from = 1; from < count; ++from)
        out[at] = out[at] + turned(in[from], at * from, count);
    }
    return out;
  }
  std::array<Numbers, 2> halves;
  for (size_t from = 0; from < count; ++from) halves[from % 2].push_back(in[from]);
  const Numbers even = small_dft(halves[0]);
  const Numbers odd = small_dft(halves[1]);
  for (size_t at = 0; at < count / 2; ++at) {
    const Number other = turned(odd[at], at, count);
    out[at] = even[at] + other;
    out[at + count / 2] = even[at] - other;
  }
  return out;
}

// Every fourth power is worked out afresh, since products of products would lose digits.
void twiddle(Numbers& numbers, Value angle) {
  const Number unit = unit_at(angle);
  const std::array low = {Number(), unit, unit * unit, unit * unit * unit};
  for (size_t power = 1; power < numbers.size(); ++power) {
    if (power % 4 != 0) numbers[power] = numbers[power] * low[power % 4];
    if (power >= 4) numbers[power] = numbers[power] * unit_at(angle * (power - power % 4));
  }
}

// Each thread has neighbouring results. They change hands so that neighbouring threads store them.
void store_exchanged(ir::Builder& builder, Elements out, Numbers results, Value total) {
  const int radix = static_cast<int>(results.size());
  const int pitch = radix | 1;
  const Value thread = builder.thread();
  const ir::MemoryId room = builder.shared(real_type(out.type()), builder.threads() * pitch);
  for (const auto part : {&Number::real, &Number::imag}) {
    builder.barrier();
    for (int step = 0; step < radix; ++step)
      builder.store(room, thread * pitch + step, results[step].*part);
    builder.barrier();
    for (int step = 0; step < radix; ++step) {
      const Value at = cast(thread + step * builder.threads(), DType::u32);
      results[step].*part = builder.load(room, cast(at / radix * pitch + at % radix, DType::s32));
    }
  }
  const Value first = cast(builder.group(), total.type()) * (builder.threads() * radix) +
                      cast(thread, total.type());
  for (int step = 0; step < radix; ++step) {
    const Value place = first + step * builder.threads();
    out.store(place, results[step], place < total * radix);
  }
}

enum AffineIndex { later, first_pass, first_along_memory };

// Joins `radix` transforms of length `done` into one. Neighbours in a line are `inner` apart, and
// the inputs of a thread `gap`. The inverse is the conjugate of the conjugate's transform.
void write_pass(ir::Builder& builder, Elements in, Elements out, Value total, Value gap,
                Value inner, Value done, Value sign, Index radix, Index position) {
  const DType real = real_type(in.type());
  const Value own = global_thread(builder, in.index_type());
  const Value is_inside = own < total;
  const Value in_slab = own % gap;
  const Value slab_start = (own - in_slab) * radix;
  const auto mirrored = [&](const Number& z) { return Number(z.real, z.imag * cast(sign, real)); };
  Numbers numbers;
  for (Index step = 0; step < radix; ++step)
    numbers.push_back(mirrored(in.load(slab_start + in_slab + step * gap, is_inside)));
  const Value spread = inner * done;
  const Value low = in_slab % spread;
  if (position == later)
    twiddle(numbers,
            cast(low / inner, real) / cast(done, real) * (-full_turn / static_cast<double>(radix)));
  numbers = small_dft(numbers);
  std::ranges::transform(numbers, numbers.begin(), mirrored);
  if (position == first_along_memory) return store_exchanged(builder, out, numbers, total);
  for (Index step = 0; step < radix; ++step)
    out.store(slab_start + (in_slab - low) * radix + low + step * spread, numbers[step], is_inside);
}

// Nothing if the length has a large prime factor.
std::optional<std::vector<Index>> radices_of(Index length, DType type) {
  std::vector<Index> radices;
  for (const Index radix : {16, 8, 4, 2, 3, 5, 7, 11, 13}) {
    if (radix == 16 && is_double(type)) continue;  // It would not fit a group's memory.
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return length == 1 ? std::optional(radices) : std::nullopt;
}

// exp(sign * pi i n² / length), with the whole turns taken out while n² is still exact.
Array chirp(const Array& positions, Index length, DType type, double sign) {
  const auto formula = [](Number at, Number period, Number scale) {
    const Value square = cast(at.real, DType::u64) * cast(at.real, DType::u64) % period.real;
    const Value nearest =
        cast(square - select(2 * square > period.real, period.real, 0), DType::s64);
    return unit_at(cast(nearest, scale.real.type()) * scale.real);
  };
  Device& device = positions.device();
  return elementwise(
      "chirp", type, formula, positions,
      constant(device, Scalar::of_integer(2 * length, DType::u64), {}),
      constant(device,
               Scalar::of(sign * std::numbers::pi / static_cast<double>(length), real_type(type)),
               {}));
}

Array bluestein(const Array& x, int axis, Direction direction) {
  const Index length = x.size(axis);
  const auto room = static_cast<Index>(std::bit_ceil<uint64_t>(2 * length - 1));
  const Shape padded = with_extent(x.shape(), axis, room);
  const double sign = direction == Direction::forward ? -1 : 1;
  const Array at = coordinate(x.device(), index_type(room), padded, axis);
  const Array weights = chirp(slice(at, axis, {0, length}), length, x.type(), sign);
  const Array distance = minimum(at, scalar_like(at, static_cast<double>(room)) - at);
  const Array filter = select(less(distance, scalar_like(at, static_cast<double>(length))),
                              chirp(distance, length, x.type(), -sign), scalar_like(x, 0));
  const Array spectrum = portable_fft(resized(x * weights, padded), axis, Direction::forward) *
                         portable_fft(filter * scalar_like(x, 1.0 / static_cast<double>(room)),
                                      axis, Direction::forward);
  return copy(slice(portable_fft(spectrum, axis, Direction::inverse), axis, {0, length}) * weights);
}

}  // namespace

Array portable_fft(const Array& x, int axis, Direction direction) {
  const Index length = x.size(axis);
  const auto radices = radices_of(length, x.type());
  if (!radices) return bluestein(x, axis, direction);
  const Index inner = dense_strides(x.shape())[axis];
  const bool exchanges = inner == 1 && x.device().target().kind == TargetKind::gpu;
  Array current = x;
  Index done = 1;
  for (const Index radix : *radices) {
    const Index total = x.elements() / radix;
    const Fixed position = {done > 1 ? later : exchanges ? first_along_memory : first_pass};
    current = with_threads(x.device(), [&](int threads) {
      Array next = allocate(x.device(), x.type(), x.shape());
      launch<write_pass>("fft_pass", x.device(), {ceil_div(total, threads), threads}, current,
                         Out{next}, total, inner * length / radix, inner, done,
                         Index{direction == Direction::forward ? 1 : -1}, Fixed{radix}, position);
      return next;
    });
    done *= radix;
  }
  return current;
}

}  // namespace kiln::ops
