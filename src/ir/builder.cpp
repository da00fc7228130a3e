#include "ir/builder.h"

#include <algorithm>

#include "base/float8.h"
#include "base/scalar.h"
#include "ir/narrow_floats.h"

namespace kiln::ir {
namespace {

Instruction make(Op op, DType type, Value a = {}, Value b = {}, Value c = {}) {
  return {.op = op, .type = type, .operands = {a.id, b.id, c.id, none, none, none}};
}

Instruction make_immediate(Op op, DType type, uint64_t immediate) {
  return {.op = op, .type = type, .immediate = immediate};
}

}  // namespace

DType Value::type() const { return builder->type_of(*this); }

Value Variable::get() const { return slot.builder->effect(make(Op::get, slot.type(), slot)); }

void Variable::set(Value value) const {
  slot.builder->effect(make(Op::set, slot.type(), slot, value));
}

size_t Builder::Hash::operator()(const Instruction& instruction) const {
  uint64_t hash = instruction.immediate * 131 + static_cast<uint64_t>(instruction.op);
  for (const int operand : instruction.operands) hash = hash * 0x9e3779b97f4a7c15U + operand;
  return hash;
}

Builder::Builder(std::string name, int threads) : blocks_(1), open_{0} {
  kernel_.name = std::move(name);
  kernel_.threads = threads;
}

Value Builder::append(const Instruction& instruction, int depth) {
  const int id = instruction_count();
  instructions_.push_back(instruction);
  block_of_.push_back(open_[depth]);
  blocks_[open_[depth]].code.push_back(id);
  return {this, id};
}

Value Builder::effect(const Instruction& instruction) {
  return append(instruction, static_cast<int>(open_.size()) - 1);
}

Value Builder::pure(const Instruction& instruction) {
  auto [entry, is_new] = known_.try_emplace(instruction, none);
  if (!is_new && in_scope({this, entry->second})) return {this, entry->second};
  int depth = instruction.op <= Op::group ? 0 : blocks_[open_.back()].floor;
  for (const int operand : instruction.operands) {
    if (operand != none) depth = std::max(depth, depth_of({this, operand}));
  }
  entry->second = append(instruction, depth).id;
  return {this, entry->second};
}

Value Builder::argument(DType type) {
  if (type == DType::b8) return cast(argument(DType::u8), type);
  kernel_.parameters.push_back({type, false});
  return pure(make_immediate(Op::argument, type, kernel_.parameters.size() - 1));
}

MemoryId Builder::pointer(DType type, bool writable) {
  kernel_.memories.push_back({type, static_cast<int>(kernel_.parameters.size()), 0, writable});
  kernel_.parameters.push_back({type, true});
  return static_cast<MemoryId>(kernel_.memories.size()) - 1;
}

MemoryId Builder::input(DType type) { return pointer(type, false); }
MemoryId Builder::output(DType type) { return pointer(type, true); }

MemoryId Builder::shared(DType type, int length) {
  kernel_.memories.push_back({type, none, length, true});
  return static_cast<MemoryId>(kernel_.memories.size()) - 1;
}

MemoryId Builder::private_array(DType type, int length) {
  const MemoryId memory = shared(type, length);
  kernel_.memories[memory].is_private = true;
  return memory;
}

Value Builder::constant_bits(uint64_t bits, DType type) {
  return pure(make_immediate(Op::constant, type, bits));
}

Value Builder::constant(double value, DType type) {
  return constant_bits(encode(value, type), type);
}

Value Builder::integer(int64_t value, DType type) {
  return constant_bits(encode_integer(value, type), type);
}

Value Builder::thread() { return pure(make(Op::thread, DType::s32)); }
Value Builder::group() { return pure(make(Op::group, DType::s32)); }

bool Builder::is_constant(Value value, int64_t expected) const {
  const Instruction& instruction = instructions_[value.id];
  return instruction.op == Op::constant &&
         instruction.immediate == encode_integer(expected, instruction.type);
}

bool Builder::known_true(Value condition) const {
  return !condition.exists() || is_constant(condition, 1) ||
         std::any_of(open_.begin(), open_.end(),
                     [&](int block) { return blocks_[block].condition == condition.id; });
}

Value Builder::simplified(Op op, Value a, Value b) {
  if (!b.exists() || is_floating(a.type())) return {};
  if (op == Op::bit_and && a.type() == DType::b8) {
    if (a.id == b.id || known_true(b)) return a;
    if (known_true(a)) return b;
  }
  const bool keeps_zero = op == Op::add || op == Op::bit_or || op == Op::bit_xor;
  const bool shifts = op == Op::shift_left || op == Op::shift_right;
  if ((keeps_zero || shifts || op == Op::sub) && is_constant(b, 0)) return a;
  if ((op == Op::mul || op == Op::div) && is_constant(b, 1)) return a;
  if ((keeps_zero && is_constant(a, 0)) || (op == Op::mul && is_constant(a, 1))) return b;
  return {};
}

Value Builder::apply(Op op, Value a, Value b) {
  const DType type = a.type();
  if (const Value simple = simplified(op, a, b); simple.exists()) return simple;
  const bool is_logic = type == DType::b8 && op >= Op::bit_and && op <= Op::bit_xor;
  if (size_of(type) < 4 && !is_logic) {
    const DType wide = widened(type);
    const Value left = cast(a, wide);
    const Value result = apply(op, left, b.exists() ? cast(b, wide) : b);
    return is_comparison(op) ? result : cast(result, type);
  }
  return pure(make(op, is_comparison(op) ? DType::b8 : type, a, b));
}

Value Builder::select(Value condition, Value chosen, Value otherwise) {
  if (chosen.id == otherwise.id || known_true(condition)) return chosen;
  if (is_constant(condition, 0)) return otherwise;
  const Instruction& source = instructions_[chosen.id];
  if (source.op == Op::load && source.operands[1] == condition.id && is_constant(otherwise, 0)) {
    return chosen;
  }
  return pure(make(Op::select, chosen.type(), condition, chosen, otherwise));
}

Value Builder::multiply_add(Value a, Value b, Value c) {
  if (a.type() != DType::f32 && a.type() != DType::f64) return a * b + c;
  return pure(make(Op::multiply_add, a.type(), a, b, c));
}

Value Builder::cast(Value value, DType type) {
  const Instruction source = instructions_[value.id];
  if (source.type == type) return value;
  // Exact for every constant but a 64-bit integer.
  if (source.op == Op::constant && (is_floating(source.type) || size_of(source.type) < 8)) {
    const double number = decode(source.immediate, source.type);
    return is_floating(source.type) ? constant(number, type)
                                    : integer(static_cast<int64_t>(number), type);
  }
  // Back ends convert f16 to and from f32, f64 to f16, and f32 to bf16.
  const bool has_narrow = is_narrow_float(source.type) || is_narrow_float(type);
  const bool is_direct = source.type == DType::f32 || type == DType::f32 ||
                         (source.type == DType::f64 && type == DType::f16);
  if (has_narrow && !is_direct) {
    // An integer that f32 would round is too large for any narrow float but bf16.
    const bool rounds_twice =
        source.type == DType::f64 || (size_of(source.type) >= 4 && type == DType::bf16);
    return cast(rounds_twice ? round_to_odd_f32(value) : cast(value, DType::f32), type);
  }
  if (is_float8(type)) return round_to_float8(value, type);
  if (is_narrow_float(source.type) && source.type != DType::f16) return widen_to_f32(value);
  return pure(make(Op::cast, type, value));
}

Value Builder::bit_cast(Value value, DType type) {
  if (value.type() == type) return value;
  return pure(make(Op::bit_cast, type, value));
}

Instruction Builder::access(Op op, MemoryId memory, Value index, Value guard) const {
  Instruction instruction =
      make(op, kernel_.memories[memory].type, index, known_true(guard) ? Value() : guard);
  instruction.immediate = memory;
  return instruction;
}

Value Builder::load(MemoryId memory, Value index, Value guard) {
  const Instruction instruction = access(Op::load, memory, index, guard);
  return kernel_.memories[memory].writable ? effect(instruction) : pure(instruction);
}

Value Builder::load_part(MemoryId memory, Value index, Value guard, int width, int part) {
  Instruction instruction = access(Op::load, memory, index, guard);
  instruction.width = static_cast<uint8_t>(width);
  const Value whole = kernel_.memories[memory].writable ? effect(instruction) : pure(instruction);
  Instruction component = make(Op::component, instruction.type, whole);
  component.immediate = part;
  return pure(component);
}

void Builder::store(MemoryId memory, Value index, Value value, Value guard) {
  store_wide(memory, index, {&value, 1}, guard);
}

void Builder::store_wide(MemoryId memory, Value index, std::span<const Value> values, Value guard) {
  Instruction instruction = access(Op::store, memory, index, guard);
  instruction.width = static_cast<uint8_t>(values.size());
  for (size_t part = 0; part < values.size(); ++part) {
    instruction.operands.at(2 + part) = values[part].id;
  }
  effect(instruction);
}

Value Builder::atomic(Op combine, MemoryId memory, Value index, Value value, Value guard) {
  Instruction instruction = access(Op::atomic, memory, index, guard);
  instruction.combine = combine;
  instruction.operands[2] = value.id;
  return effect(instruction);
}

Value Builder::compare_exchange(MemoryId memory, Value index, Value expected, Value value,
                                Value guard) {
  const Value old = atomic(Op::compare_exchange, memory, index, expected, guard);
  instructions_[old.id].operands[3] = value.id;
  return old;
}

void Builder::barrier() { effect(make(Op::barrier, DType::b8)); }

void Builder::stop() { effect(make(Op::stop, DType::b8)); }

Value Builder::reduce(Op combine, Value value, int subgroup) {
  if (subgroup == 1) return value;
  Instruction instruction = make(Op::reduce, value.type(), value);
  instruction.combine = combine;
  instruction.immediate = subgroup;
  return effect(instruction);
}

Value Builder::scan(Op combine, Value value, Value first_thread) {
  Instruction instruction = make(Op::scan, value.type(), value, first_thread);
  instruction.combine = combine;
  return effect(instruction);
}

Variable Builder::variable(Value initial) {
  return {effect(make(Op::variable, initial.type(), initial))};
}

void Builder::nest(const Instruction& opener, bool may_hoist, const std::function<void()>& body) {
  const int parent = open_.back();
  const int depth = static_cast<int>(open_.size());
  const int block = static_cast<int>(blocks_.size());
  const int floor = may_hoist ? blocks_[parent].floor : depth;
  blocks_.push_back({{}, depth, floor, opener.op == Op::branch ? opener.operands[0] : none});
  open_.push_back(block);
  effect(opener);
  body();
  effect(make(Op::end, DType::b8));
  open_.pop_back();
  // The block joins its parent only now, so whatever was hoisted stands before it.
  Block& closed = blocks_[block];
  closed.open = false;
  blocks_[parent].code.insert(blocks_[parent].code.end(), closed.code.begin(), closed.code.end());
}

void Builder::when(Value condition, const std::function<void()>& body) {
  if (known_true(condition)) return body();
  nest(make(Op::branch, DType::b8, condition), false, body);
}

void Builder::loop(const std::function<void()>& body) {
  nest(make(Op::loop, DType::b8), false, body);
}

void Builder::leave(Value condition) { effect(make(Op::leave, DType::b8, condition)); }

void Builder::repeat_while(const std::function<Value()>& condition,
                           const std::function<void()>& body) {
  loop([&] {
    leave(!condition());
    body();
  });
}

void Builder::repeat(Value count, const std::function<void(Value)>& body) {
  const Variable counter = variable(integer(0, count.type()));
  nest(make(Op::loop, DType::b8), true, [&] {
    const Value iteration = counter.get();
    body(iteration);
    const Value next = iteration + 1;
    leave(next >= count);
    counter.set(next);
  });
}

Kernel Builder::finish() {
  std::vector<int> position(instructions_.size(), none);
  for (const int id : blocks_[0].code) {
    Instruction instruction = instructions_[id];
    for (int& operand : instruction.operands) {
      if (operand != none) operand = position[operand];
    }
    position[id] = static_cast<int>(kernel_.code.size());
    kernel_.code.push_back(instruction);
  }
  verify(kernel_);
  remove_dead_code(kernel_);
  return std::move(kernel_);
}

}  // namespace kiln::ir
