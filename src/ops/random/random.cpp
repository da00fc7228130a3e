// A block of 128 random bits gives as many values as fit in it. The values of one block lie 256
// elements apart, and 256 neighbouring elements come from consecutive counters.
#include "ops/random/random.h"

#include <numbers>

#include "graph/evaluate.h"
#include "graph/indexer.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

using Block = std::array<Value, 4>;
constexpr int spread = 256;

Value low_word(Value x) { return cast(x, DType::u32); }
Value high_word(Value x) { return cast(x >> 32, DType::u32); }

// Philox4x32-10 and Threefry2x32-16, as Salmon, Moraes, Dror and Shaw define them.
// The stream itself is attempt 0.
Block philox(Value counter, Value seed, Value attempt = {}) {
  constexpr std::array<uint32_t, 2> multipliers = {0xD2511F53, 0xCD9E8D57};
  constexpr std::array<uint32_t, 2> key_steps = {0x9E3779B9, 0xBB67AE85};
  std::array key = {low_word(seed), high_word(seed)};
  const Value zero = like(key[0], 0);
  Block x = {low_word(counter), high_word(counter), attempt.exists() ? attempt : zero, zero};
  for (int round = 0; round < 10; ++round) {
    x = {apply(Op::mul_high, x[2], multipliers[1]) ^ x[1] ^ key[0], x[2] * multipliers[1],
         apply(Op::mul_high, x[0], multipliers[0]) ^ x[3] ^ key[1], x[0] * multipliers[0]};
    key = {key[0] + key_steps[0], key[1] + key_steps[1]};
  }
  return x;
}

std::pair<Value, Value> threefry(Value counter, Value seed) {
  constexpr std::array rotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::array keys = {low_word(seed), high_word(seed),
                           low_word(seed) ^ high_word(seed) ^ 0x1BD11BDA};
  Value a = low_word(counter) + keys[0];
  Value b = high_word(counter) + keys[1];
  for (int round = 0; round < 16; ++round) {
    const int places = rotations[round % 8];
    a = a + b;
    b = (b << places | b >> (32 - places)) ^ a;
    if (round % 4 != 3) continue;
    const int injection = round / 4 + 1;
    a = a + keys[injection % 3];
    b = b + (keys[(injection + 1) % 3] + injection);
  }
  return {a, b};
}

// Halves have too few bits to make normals from.
DType drawn_type(Distribution distribution, DType type) {
  return distribution == Distribution::normal ? widened(type) : type;
}

// Piece `number` of the block, in an unsigned integer of 32 or 64 bits.
Value piece(const Block& block, int number, int bytes) {
  if (bytes == 8) {
    const size_t first = size_t{2} * number;
    return cast(block[first], DType::u64) << 32 | cast(block[first + 1], DType::u64);
  }
  const Value word = block[number * bytes / 4];
  return bytes == 4 ? word : (word >> (number * bytes % 4 * 8)) & ((1 << 8 * bytes) - 1);
}

// The middle of the interval that the bits stand for, so never 0.
Value fraction(Value bits, DType type) {
  const int places = 8 * size_of(type);
  return cast(bits, widened(type)) * std::ldexp(1.0, -places) + std::ldexp(1.0, -places - 1);
}

// `choose(count, option)` gives option(n), where n of `count` is the number of the value wanted.
template <class Choose>
Value value_from(const Block& block, Distribution distribution, DType type, const Choose& choose) {
  const int bytes = size_of(type);
  const int count = 16 / bytes;
  if (distribution == Distribution::uniform) {
    const Value bits = choose(count, [&](int number) { return piece(block, number, bytes); });
    if (is_floating(type)) return 1 - fraction(bits, type);
    return type == DType::b8 ? bits & 1 : bits;
  }
  // The Box-Muller transform, of each pair of pieces.
  const Value turn = choose(count, [&](int number) { return piece(block, number & ~1, bytes); });
  const Value reach = choose(count, [&](int number) { return piece(block, number | 1, bytes); });
  const Value angle = fraction(turn, type) * (2 * std::numbers::pi);
  const Value radius = apply(Op::sqrt, -2 * apply(Op::log, fraction(reach, type)));
  return radius * choose(count, [&](int number) {
           return apply(number % 2 == 0 ? Op::sin : Op::cos, angle);
         });
}

Value counted_value(Indexer& indexer, const Position& position, std::span<const Value> settings,
                    Algorithm algorithm, Distribution distribution, DType type) {
  const Index per_block = 16 / size_of(type);
  const Position row = indexer.quotient(position, spread);
  const Position number =
      within(row - indexer.quotient(position, spread * per_block) * per_block, 0, per_block - 1);
  const Position first = within(position - number * spread, 0, position.high);
  const Value counter = settings[1] + cast(indexer.emit(first), DType::u64);
  Block block;
  if (algorithm == Algorithm::philox) {
    block = philox(counter, settings[0]);
  } else {
    std::tie(block[0], block[1]) = threefry(counter, settings[0]);
    std::tie(block[2], block[3]) = threefry(counter + spread * per_block / 2, settings[0]);
  }
  return value_from(block, distribution, type, [&](int count, const auto& option) {
    if (number.is_constant()) return option(static_cast<int>(number.constant));
    Value chosen = option(0);
    for (int next = 1; next < count; ++next)
      chosen = ir::select(ir::equal(indexer.emit(number), next), option(next), chosen);
    return chosen;
  });
}

template <Algorithm algorithm, Distribution distribution>
const Generator counted = {distribution == Distribution::uniform ? "randu" : "randn",
                           distribution == Distribution::uniform ? 30 : 60, spread,
                           [](Indexer& indexer, const Position& position,
                              std::span<const Value> settings, DType type) -> Number {
                             const auto value = [&](const Position& at) {
                               return counted_value(indexer, at, settings, algorithm, distribution,
                                                    drawn_type(distribution, real_type(type)));
                             };
                             if (!is_complex(type)) return value(position);
                             return {value(position * 2), value(position * 2 + 1)};
                           }};

template <Distribution distribution>
const Formula twisted = {
    "mersenne", [](std::span<const Number> bits, DType type) -> Number {
      const Value first = bits.front().real;
      const Value last = bits.back().real;
      const Block block = {high_word(first), low_word(first), high_word(last), low_word(last)};
      return value_from(block, distribution, drawn_type(distribution, type),
                        [](int /*count*/, const auto& option) { return option(0); });
    }};

// Bits in the last, incomplete run of remainders would favour the low ones, so they are drawn
// again.
Number remainder_of(Number bits, Number bound, Number counter, Number seed) {
  ir::Builder& builder = *bits.real.builder;
  const Value first = bits.real % bound.real;
  const ir::Variable remainder = builder.variable(first);
  const ir::Variable run = builder.variable(bits.real - first);
  const ir::Variable attempt = builder.variable(builder.integer(0, DType::u32));
  const auto draw_again = [&] {
    const Value number = attempt.get() + 1;
    const Value fresh = piece(philox(counter.real, seed.real, number), 0, 8);
    const Value next = fresh % bound.real;
    attempt.set(number);
    remainder.set(next);
    run.set(fresh - next);
  };
  builder.repeat_while([&] { return run.get() > 0 - bound.real; }, draw_again);
  return remainder.get();
}

}  // namespace

void RandomEngine::set_seed(uint64_t seed) {
  const std::lock_guard lock(mutex_);
  seed_ = seed;
  counter_ = 0;
  twister_.reset();
}

// The twister is serial, so the host draws its bits.
Array RandomEngine::draw_twisted(Device& device, Distribution distribution, DType type,
                                 const Shape& shape) {
  if (is_complex(type)) {
    const Array real = draw_twisted(device, distribution, real_type(type), shape);
    return make_complex(real, draw_twisted(device, distribution, real_type(type), shape));
  }
  if (!twister_) twister_ = std::make_unique<std::mt19937_64>(seed_);
  std::vector<uint64_t> words(element_count(shape));
  const auto next_bits = [&] {
    std::ranges::generate(words, std::ref(*twister_));
    return upload(device, DType::u64, shape, words.data());
  };
  const Array bits = next_bits();
  if (distribution == Distribution::uniform)
    return map(twisted<Distribution::uniform>, type, {&bits});
  const Array more = type == DType::f64 ? next_bits() : bits;
  return map(twisted<Distribution::normal>, type, {&bits, &more});
}

Array RandomEngine::draw(Device& device, Distribution distribution, DType type,
                         const Shape& shape) {
  const std::lock_guard lock(mutex_);
  return draw_next(device, distribution, type, shape);
}

Array RandomEngine::draw_next(Device& device, Distribution distribution, DType type,
                              const Shape& shape) {
  check_shape(shape);
  if (algorithm_ == Algorithm::mersenne) return draw_twisted(device, distribution, type, shape);
  constexpr auto uniform = Distribution::uniform;
  constexpr auto normal = Distribution::normal;
  const Generator& generator =
      algorithm_ == Algorithm::philox
          ? (distribution == uniform ? counted<Algorithm::philox, uniform>
                                     : counted<Algorithm::philox, normal>)
          : (distribution == uniform ? counted<Algorithm::threefry, uniform>
                                     : counted<Algorithm::threefry, normal>);
  Array result = generate(device, generator, {seed_, counter_}, type, shape);
  counter_ += result.elements() * (is_complex(type) ? 2 : 1);
  return result;
}

Array RandomEngine::draw_below(const Array& bounds) {
  Device& device = bounds.device();
  std::unique_lock lock(mutex_);
  const auto first = static_cast<int64_t>(counter_);
  const auto seed = static_cast<int64_t>(seed_);
  const Array bits = draw_next(device, Distribution::uniform, DType::u64, bounds.shape());
  lock.unlock();
  const Array counters = iota(device, DType::u64, bounds.shape()) + integer_like(bits, first);
  const auto formula = [](auto... operands) { return remainder_of(operands...); };
  return elementwise("below", DType::u64, formula, bits, bounds, counters,
                     integer_like(bits, seed));
}

}  // namespace kiln::ops
