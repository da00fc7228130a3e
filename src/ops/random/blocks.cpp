#include "ops/random/blocks.h"

#include <cmath>
#include <numbers>

namespace kiln::ops {
namespace {

using ir::Op;
using ir::Value;

Value low_word(Value x) { return cast(x, DType::u32); }
Value high_word(Value x) { return cast(x >> 32, DType::u32); }

// The middle of the interval that the bits stand for, so never 0.
Value fraction(Value bits, DType type) {
  const int places = 8 * size_of(type);
  return cast(bits, widened(type)) * std::ldexp(1.0, -places) + std::ldexp(1.0, -places - 1);
}

}  // namespace

Block philox(Value counter, Value seed, Value attempt) {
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

Value piece(const Block& block, int number, int bytes) {
  if (bytes == 8) {
    const size_t first = size_t{2} * number;
    return cast(block[first], DType::u64) << 32 | cast(block[first + 1], DType::u64);
  }
  const Value word = block[number * bytes / 4];
  return bytes == 4 ? word : (word >> (number * bytes % 4 * 8)) & ((1 << 8 * bytes) - 1);
}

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

}  // namespace kiln::ops
