#include "ops/sort/keys.h"

#include <cmath>

#include "ops/maths/elementwise.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

using ir::Value;

int top_bit(DType type) { return 8 * size_of(type) - 1; }
Value sign_mask(Value word) { return like(word, uint64_t{1} << top_bit(word.type())); }

Value flipped(Value word, Value flip) { return flip.exists() ? word ^ flip : word; }

// In either order this many NaNs would come before every number. They are wrapped round to the end.
Value leading_nans(Value word) {
  return like(word, (uint64_t{1} << (word.type() == DType::u64 ? 52 : 23)) - 1);
}

// A value and not a formula, so that both orders share their kernels.
Array flip_of(const Array& x, Order order) {
  return constant(x.device(),
                  Scalar::of_integer(order == Order::ascending ? 0 : -1, key_type(x.type())), {});
}

}  // namespace

Value key_of(Value number, Value flip) {
  const DType type = number.type();
  const Value word = bit_cast(number, key_type(type));
  if (!is_floating(type))
    return flipped(is_signed_integer(type) ? word ^ sign_mask(word) : word, flip);
  return flipped(word ^ ((0 - (word >> top_bit(type))) | sign_mask(word)), flip) -
         leading_nans(word);
}

Value value_of(Value key, DType type, Value flip) {
  if (!is_floating(type))
    return bit_cast(flipped(is_signed_integer(type) ? key ^ sign_mask(key) : key, flip), type);
  const Value ordered = flipped(key + leading_nans(key), flip);
  return bit_cast(ordered ^ (((ordered >> top_bit(type)) - 1) | sign_mask(key)), type);
}

Array keys_of(const Array& x, Order order) {
  const auto formula = [](Number number, Number flip) -> Number {
    return key_of(cast(number.real, widened(number.real.type())), flip.real);
  };
  return arithmetic("key", key_type(x.type()), formula, x, flip_of(x, order));
}

Array tying_keys_of(const Array& x, Order order) {
  if (!is_floating(x.type())) return keys_of(x, order);
  const auto formula = [](Number number) -> Number {
    const Value value = number.real;
    return select(equal(value, value), select(equal(value, 0), 0, value), NAN);
  };
  return keys_of(elementwise("tie", x.type(), formula, x), order);
}

Array values_of(const Array& keys, DType type, Order order) {
  static const Formula formula = {
      "value", [](std::span<const Number> operands, DType result) -> Number {
        return value_of(operands[0].real, widened(result), operands[1].real);
      }};
  const Array flip = flip_of(keys, order);
  return narrowed(map(formula, type == DType::b8 ? DType::u8 : type, {&keys, &flip}), type);
}

}  // namespace kiln::ops
