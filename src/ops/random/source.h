// The random numbers of one element of a sample, inside a kernel. They are a function of the seed
// and the element's own counter, however many it needs, so a sample is lazy and fuses.
#pragma once

#include <numbers>

#include "ops/random/blocks.h"
#include "ops/special/series.h"

namespace kiln::ops {

class RandomSource {
 public:
  // `bits` is the element of the stream itself, and `type` that of the fractions.
  RandomSource(ir::Value bits, ir::Value counter, ir::Value seed, DType type)
      : bits_(bits),
        counter_(counter),
        seed_(seed),
        type_(type),
        attempt_(bits.builder->variable(bits.builder->integer(0, DType::u32))) {}

  // Fractions lie strictly between 0 and 1. This one is the cheapest, and the same at every call.
  ir::Value fraction() const { return fraction_of(bits_); }

  std::pair<ir::Value, ir::Value> fresh_fractions() const {
    const Block block = fresh_block();
    return {fraction_of(piece(block, 0, 8)), fraction_of(piece(block, 1, 8))};
  }

  // A normal, and a fraction of at most 32 bits with which to judge it.
  std::pair<ir::Value, ir::Value> fresh_normal() const {
    const Block block = fresh_block();
    const auto coarse = [&](int word) {
      return fraction_of(cast(block.at(word), DType::u64) << 32 | uint64_t{1} << 31);
    };
    const ir::Value radius = special::sqrt(-2 * special::log(fraction_of(piece(block, 0, 8))));
    return {radius * special::sin((coarse(2) - 0.5) * std::numbers::pi), coarse(3)};
  }

  // A comparison with NaN is false, so `is_rejected` must be one that then ends the loop. Every law
  // accepts over a fifth of its candidates, so only rounding could use up the attempts.
  struct Proposal {
    ir::Value value, is_rejected;
  };
  ir::Value first_accepted(const std::function<Proposal()>& propose) const {
    ir::Builder& builder = *bits_.builder;
    const ir::Variable result = builder.variable(builder.integer(0, type_));
    builder.loop([&] {
      const Proposal proposal = propose();
      result.set(proposal.value);
      builder.leave((!proposal.is_rejected) | (attempt_.get() >= most_attempts));
    });
    return result.get();
  }

 private:
  static constexpr int most_attempts = 1000;

  Block fresh_block() const {
    attempt_.set(attempt_.get() + 1);
    return philox(counter_, seed_, attempt_.get());
  }

  // The leading bits become the mantissa of a number from 1 to 2.
  ir::Value fraction_of(ir::Value bits) const {
    if (type_ == DType::f64)
      return bit_cast(bits >> 12 | 0x3FF0000000000000, type_) - (1 - 0x1p-53);
    return bit_cast(cast(bits >> 41, DType::u32) | 0x3F800000, type_) - (1 - 0x1p-24);
  }

  ir::Value bits_, counter_, seed_;
  DType type_;
  ir::Variable attempt_;
};

}  // namespace kiln::ops
