#include "compiler/codegen/indexer.h"

#include <bit>
#include <numeric>
#include <optional>

#include "compiler/expression.h"

namespace kiln {
namespace {

using ir::Value;

constexpr Index largest_exact_size = 16;
constexpr size_t most_size_arguments = 160;
// CUDA has 4 KiB for them.
constexpr size_t most_parameters = 440;

// x / unit, if the parts that are not multiples of `unit` cannot carry into it.
std::optional<AffineIndex> exact_quotient(const AffineIndex& x, Index unit) {
  AffineIndex whole;
  Index rest_low = x.constant;
  Index rest_high = x.constant;
  for (AffineIndex::Part part : x.parts) {
    if (part.factor % unit == 0) {
      part.factor /= unit;
      whole.parts.push_back(part);
    } else {
      rest_low += part.factor * (part.factor > 0 ? part.low : part.high);
      rest_high += part.factor * (part.factor > 0 ? part.high : part.low);
    }
  }
  whole.constant = floor_div(rest_low, unit);
  if (floor_div(rest_high, unit) != whole.constant) return std::nullopt;
  whole.low = floor_div(x.low, unit);
  whole.high = floor_div(x.high, unit);
  return within(whole, whole.low, whole.high);
}

}  // namespace

Value Indexer::fixed(Index value, DType type, bool is_small) {
  if (const auto known = fixed_.find({value, type}); known != fixed_.end()) return known->second;
  if (is_small || fixed_.size() >= most_size_arguments || bindings_.size() >= most_parameters)
    return builder_.integer(value, type);
  bindings_.push_back({Binding::fixed, static_cast<uint64_t>(value)});
  return fixed_[{value, type}] = builder_.argument(type);
}

Value Indexer::size(Size size) {
  if (size.varies()) return runtime_value(size.position, options_.type);
  const Index value = size.value;
  overflowed_ |= options_.type == DType::s32 && std::abs(value) > INT32_MAX;
  // What does not vary in a general plan is the same for all its class.
  return fixed(value, options_.type,
               sizes_.are_general() ||
                   std::abs(value) <= (options_.is_specialized ? largest_exact_size : 1));
}

Value Indexer::runtime_value(int position, DType type) {
  const auto [entry, is_new] = runtime_values_.try_emplace(position);
  if (is_new) {
    bindings_.push_back({Binding::value, static_cast<uint64_t>(position)});
    entry->second = builder_.argument(type);
  }
  return cast(entry->second, type);
}

int Indexer::position_of(Value value) const {
  for (const auto& [position, own] : runtime_values_) {
    if (own.id == value.id) return position;
  }
  return ir::none;
}

ir::MemoryId Indexer::buffer(int slot, DType type, bool writable) {
  const auto [entry, is_new] = buffers_.try_emplace(slot);
  if (is_new) {
    bindings_.push_back({Binding::buffer, static_cast<uint64_t>(slot)});
    entry->second = writable ? builder_.output(type) : builder_.input(type);
  }
  return entry->second;
}

AffineIndex Indexer::atom(Value value, Index low, Index high) {
  overflowed_ |= options_.type == DType::s32 && std::max(-low, high) > INT32_MAX;
  return {cast(value, options_.type), low, high};
}

Value Indexer::emit(const AffineIndex& position) {
  overflowed_ |= options_.type == DType::s32 && std::max(-position.low, position.high) > INT32_MAX;
  // What changes least often is added first, so that the builder can hoist it out of loops.
  std::vector<AffineIndex::Part> parts = position.parts;
  std::ranges::stable_sort(
      parts, {}, [&](const AffineIndex::Part& part) { return builder_.depth_of(part.value); });
  Value sum = size(0);
  for (const AffineIndex::Part& part : parts) {
    if (part.divisor != 0 && (least_divisor_ == 0 || part.divisor < least_divisor_))
      least_divisor_ = part.divisor;
    const Value product = part.value * size(std::abs(part.factor));
    sum = part.factor > 0 ? sum + product : sum - product;
  }
  // A CPU loads a short row whole, if it can see that the elements are neighbours.
  const bool is_shown = options_.target_kind == TargetKind::cpu && options_.is_specialized &&
                        std::abs(position.constant) <= longest_inner_loop;
  return is_shown ? sum + position.constant : sum + size(position.constant);
}

AffineIndex Indexer::scaled(const AffineIndex& x, Size factor) {
  if (!factor.varies()) return x * factor.value;
  if (x.is_constant() && x.constant == 0) return x;
  return {emit(x) * size(factor), -small_storage, small_storage};
}

AffineIndex Indexer::flatten(const Coordinates& coordinates, const Shape& shape, AxisSet axes) {
  AffineIndex flat;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (contains(axes, axis) && shape[axis] > 1)
      flat = flat + scaled(coordinates[axis], sizes_.count(shape, axes & (axis_bit(axis) - 1)));
  }
  const bool varies = sizes_.are_general();
  return within(flat, 0, (varies ? general_limit : element_count(collapsed(shape, ~axes))) - 1);
}

Value Indexer::divide(Value x, Size divisor) {
  const auto magnitude = static_cast<uint64_t>(divisor.value);
  const bool is_known = !divisor.varies() && (options_.is_specialized || sizes_.are_general());
  // The interpreter divides a whole block at once if its threads meet at most two quotients.
  const bool is_per_block = options_.target_kind == TargetKind::cpu && !divisor.varies() &&
                            divisor.value >= builder_.threads();
  if (is_per_block) return x / size(divisor);
  if (is_known && std::has_single_bit(magnitude)) return x >> std::countr_zero(magnitude);
  if (options_.type == DType::s64) return x / size(divisor);
  const auto word = [&](Size part) {
    return part.varies()
               ? runtime_value(part.position, DType::u32)
               : fixed(part.value, DType::u32, is_known && divisor.value <= largest_exact_size);
  };
  // The sum fits because x is below 2^31.
  const Value bits = bit_cast(x, DType::u32);
  const Value high = apply(ir::Op::mul_high, bits, word(sizes_.multiplier_for(divisor)));
  return bit_cast((high + bits) >> word(sizes_.shift_for(divisor)), DType::s32);
}

AffineIndex Indexer::quotient(const AffineIndex& x, Index divisor) {
  if (divisor == 1) return x;
  const Index low = x.low / divisor;
  const Index high = x.high / divisor;
  if (low == high) return low;
  std::vector<Index> units;
  for (const AffineIndex::Part& part : x.parts) units.push_back(std::gcd(divisor, part.factor));
  std::sort(units.rbegin(), units.rend());
  for (const Index unit : units) {
    if (unit == 1) break;
    if (const auto whole = exact_quotient(x, unit)) return quotient(*whole, divisor / unit);
  }
  const Value value = emit(x);
  AffineIndex result(divide(value, divisor), low, high);
  if (value.id == watched_) result.parts.front().divisor = divisor;
  return result;
}

AffineIndex Indexer::remainder(const AffineIndex& x, Index divisor) {
  return within(x - quotient(x, divisor) * divisor, 0, divisor - 1);
}

AffineIndex Indexer::flag(Value condition) { return {select(condition, size(1), size(0)), 0, 1}; }

AffineIndex Indexer::read_across(Border border, const AffineIndex& x, Index extent) {
  const Index last = extent - 1;
  if (border == Border::none || border == Border::zero || (x.low >= 0 && x.high <= last)) {
    return within(x, 0, last);
  }
  if (border == Border::clamp) {
    if (x.high <= 0 || x.low >= last) return x.high <= 0 ? 0 : last;
    return {min(max(emit(x), 0), size(last)), 0, last};
  }
  if (border == Border::mirror) {
    const AffineIndex doubled = read_across(Border::periodic, x, 2 * extent);
    return {min(emit(doubled), emit(AffineIndex(2 * extent - 1) - doubled)), 0, last};
  }
  const AffineIndex raised = x - floor_div(x.low, extent) * extent;
  if (raised.high <= last || raised.high >= 3 * extent) return remainder(raised, extent);
  AffineIndex wrapped = raised;
  for (Index end = extent; end <= raised.high; end += extent)
    wrapped = wrapped - flag(at_least(raised, end)) * extent;
  return within(wrapped, 0, last);
}

void Indexer::unflatten(const AffineIndex& flat, const Shape& shape, AxisSet axes,
                        Coordinates& coordinates) {
  AffineIndex above = flat;
  for (int axis = 0; sizes_.are_general() && axis < shape.size(); ++axis) {
    if (!contains(axes, axis)) continue;
    coordinates[axis] = 0;
    if (shape[axis] == 1) continue;
    const bool is_last = element_count(collapsed(shape, ~axes | (2 * axis_bit(axis) - 1))) == 1;
    const Size extent = sizes_.extent(shape[axis]);
    const AffineIndex next =
        is_last ? AffineIndex() : atom(divide(emit(above), extent), 0, general_limit - 1);
    coordinates[axis] = within(above - scaled(next, extent), 0, general_limit - 1);
    above = next;
  }
  if (sizes_.are_general()) return;
  Index stride = 1;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!contains(axes, axis)) continue;
    stride *= shape[axis];
    const AffineIndex next = quotient(flat, stride);
    coordinates[axis] = within(above - next * shape[axis], 0, shape[axis] - 1);
    above = next;
  }
}

// Dividing out what the factors share gives neighbouring elements the same guard.
Value Indexer::below(const AffineIndex& x, Size limit) {
  if (limit.varies()) return x.high < 1 ? Value() : emit(x) < size(limit);
  const Index bound = limit.value;
  if (x.high < bound) return {};
  if (x.low >= bound) return builder_.integer(0, DType::b8);
  const Index unit = x.alignment();
  const AffineIndex units = exact_quotient(x - x.constant, unit).value_or(x);
  return emit(units) < size(-floor_div(x.constant - bound, unit));
}

Value Indexer::at_least(const AffineIndex& x, Index bound) {
  if (x.low >= bound) return {};
  if (x.high < bound) return builder_.integer(0, DType::b8);
  const Index unit = x.alignment();
  const AffineIndex units = exact_quotient(x - x.constant, unit).value_or(x);
  return emit(units) >= size(-floor_div(x.constant - bound, unit));
}

void Indexer::watch(const AffineIndex& flat) {
  if (flat.parts.size() == 1) watched_ = flat.parts.front().value.id;
}

}  // namespace kiln
