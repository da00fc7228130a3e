// The values of one block lie 256 elements apart, and 256 neighbouring elements come from
// consecutive counters.
#include "ops/random/random.h"

#include "base/float8.h"
#include "compiler/codegen/indexer.h"
#include "ops/data/create.h"
#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"
#include "ops/random/blocks.h"
#include "ops/random/mersenne.h"

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

constexpr int spread = 256;

Value counted_value(Indexer& indexer, const AffineIndex& position, std::span<const Value> settings,
                    Algorithm algorithm, Distribution distribution, DType type) {
  const Index per_block = 16 / size_of(type);
  const AffineIndex row = indexer.quotient(position, spread);
  const AffineIndex number =
      within(row - indexer.quotient(position, spread * per_block) * per_block, 0, per_block - 1);
  const AffineIndex first = within(position - number * spread, 0, position.high);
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
                           [](Indexer& indexer, const AffineIndex& position,
                              std::span<const Value> settings, DType type) -> Number {
                             const auto value = [&](const AffineIndex& at) {
                               return counted_value(indexer, at, settings, algorithm, distribution,
                                                    drawn_type(distribution, real_type(type)));
                             };
                             if (!is_complex(type)) return value(position);
                             return {value(position * 2), value(position * 2 + 1)};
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
  twisters_.reset();
}

Array RandomEngine::draw(Device& device, Distribution distribution, DType type,
                         const Shape& shape) {
  const std::lock_guard lock(mutex_);
  return draw_next(device, distribution, type, shape);
}

Array RandomEngine::draw_next(Device& device, Distribution distribution, DType type,
                              const Shape& shape) {
  check_shape(shape);
  // A byte for each element would leave out most of the small values, and the tails.
  if (is_float8(type)) return cast(draw_next(device, distribution, DType::f32, shape), type);
  if (algorithm_ == Algorithm::mersenne)
    return draw_twisted(twisters_, seed_, device, distribution, type, shape);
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
