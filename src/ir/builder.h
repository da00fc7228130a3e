// Builds kernels from C++ expressions over traced values. While building, it shares repeated
// work, hoists it out of loops, and does arithmetic on narrow types in 32 bits.
#pragma once

#include <concepts>
#include <functional>
#include <span>
#include <unordered_map>

#include "ir/kernel.h"

namespace kiln::ir {

class Builder;

// The result of an instruction. A default Value is "no value"; as a guard it means "always".
struct Value {
  Builder* builder = nullptr;
  int id = none;

  bool exists() const { return id != none; }
  DType type() const;
};

struct Variable {
  Value slot;

  Value get() const;
  void set(Value value) const;
};

using MemoryId = int;

class Builder {
 public:
  Builder(std::string name, int threads);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  // Each of these three adds a parameter. A launch passes arguments in the same order.
  Value argument(DType type);
  MemoryId input(DType type);
  MemoryId output(DType type);
  MemoryId shared(DType type, int length);
  // Not for a device whose threads run in step.
  MemoryId private_array(DType type, int length);

  Value constant_bits(uint64_t bits, DType type);
  Value constant(double value, DType type);
  Value integer(int64_t value, DType type);
  Value thread();  // s32
  Value group();   // s32

  Value apply(Op op, Value a, Value b = {});
  Value select(Value condition, Value chosen, Value otherwise);
  Value multiply_add(Value a, Value b, Value c);
  Value cast(Value value, DType type);
  Value bit_cast(Value value, DType type);

  Value load(MemoryId memory, Value index, Value guard = {});
  // Element `part` of the `width` that start at `index`, which is a multiple of `width`.
  Value load_part(MemoryId memory, Value index, Value guard, int width, int part);
  void store(MemoryId memory, Value index, Value value, Value guard = {});
  void store_wide(MemoryId memory, Value index, std::span<const Value> values, Value guard);
  Value atomic(Op combine, MemoryId memory, Value index, Value value, Value guard = {});
  Value compare_exchange(MemoryId memory, Value index, Value expected, Value value, Value guard);
  void barrier();
  void stop();
  Value reduce(Op combine, Value value, int subgroup);
  Value scan(Op combine, Value value, Value first_thread = {});

  Variable variable(Value initial);
  // Without a condition the body simply runs.
  void when(Value condition, const std::function<void()>& body);
  // Repeats the body, in which `leave` may be called outside any inner branch.
  void loop(const std::function<void()>& body);
  void leave(Value condition);
  void repeat_while(const std::function<Value()>& condition, const std::function<void()>& body);
  // Runs body(0) to body(count - 1). `count` must be at least 1 in every thread, because loads that
  // do not depend on the loop are moved before it.
  void repeat(Value count, const std::function<void(Value)>& body);

  int threads() const { return kernel_.threads; }
  int instruction_count() const { return static_cast<int>(instructions_.size()); }
  DType type_of(Value value) const { return instructions_[value.id].type; }
  Op op_of(Value value) const { return instructions_[value.id].op; }
  // How many loops and branches enclose the value's definition.
  int depth_of(Value value) const { return blocks_[block_of_[value.id]].depth; }
  bool in_scope(Value value) const { return blocks_[block_of_[value.id]].open; }

  Kernel finish();

 private:
  friend struct Variable;

  struct Block {
    std::vector<int> code;
    int depth = 0;
    int floor = 0;         // The outermost depth to which work may be hoisted from here.
    int condition = none;  // Known to be true inside.
    bool open = true;
  };
  struct Hash {
    size_t operator()(const Instruction& instruction) const;
  };

  Value append(const Instruction& instruction, int depth);
  Value effect(const Instruction& instruction);
  Value pure(const Instruction& instruction);
  Value simplified(Op op, Value a, Value b);
  Instruction access(Op op, MemoryId memory, Value index, Value guard) const;
  MemoryId pointer(DType type, bool writable);
  bool is_constant(Value value, int64_t expected) const;
  bool known_true(Value condition) const;
  void nest(const Instruction& opener, bool may_hoist, const std::function<void()>& body);

  Kernel kernel_;
  std::vector<Instruction> instructions_;
  std::vector<int> block_of_;
  std::vector<Block> blocks_;
  std::vector<int> open_;
  std::unordered_map<Instruction, int, Hash> known_;
};

template <class T>
concept Operand = std::same_as<T, Value> || std::is_arithmetic_v<T>;

// Two operands of which at least one is traced. A plain number takes the other's type.
template <class A, class B>
concept Operands = Operand<A> && Operand<B> &&(std::same_as<A, Value> || std::same_as<B, Value>);

template <Operand T>
Value like(Value model, T operand) {
  if constexpr (std::same_as<T, Value>) {
    return operand;
  } else if constexpr (std::is_integral_v<T>) {
    return model.builder->integer(static_cast<int64_t>(operand), model.type());
  } else {
    return model.builder->constant(operand, model.type());
  }
}

template <class A, class B>
std::pair<Value, Value> traced(A a, B b) {
  if constexpr (std::same_as<A, Value>) {
    return {a, like(a, b)};
  } else {
    return {like(b, a), b};
  }
}

inline Value apply(Op op, Value x) { return x.builder->apply(op, x); }

template <class A, class B>
requires Operands<A, B> Value apply(Op op, A a, B b) {
  const auto [left, right] = traced(a, b);
  return left.builder->apply(op, left, right);
}

// clang-format off
template <class A, class B> requires Operands<A, B> Value operator+(A a, B b) { return apply(Op::add, a, b); }
template <class A, class B> requires Operands<A, B> Value operator-(A a, B b) { return apply(Op::sub, a, b); }
template <class A, class B> requires Operands<A, B> Value operator*(A a, B b) { return apply(Op::mul, a, b); }
template <class A, class B> requires Operands<A, B> Value operator/(A a, B b) { return apply(Op::div, a, b); }
template <class A, class B> requires Operands<A, B> Value operator%(A a, B b) { return apply(Op::rem, a, b); }
template <class A, class B> requires Operands<A, B> Value operator&(A a, B b) { return apply(Op::bit_and, a, b); }
template <class A, class B> requires Operands<A, B> Value operator|(A a, B b) { return apply(Op::bit_or, a, b); }
template <class A, class B> requires Operands<A, B> Value operator^(A a, B b) { return apply(Op::bit_xor, a, b); }
template <class A, class B> requires Operands<A, B> Value operator<<(A a, B b) { return apply(Op::shift_left, a, b); }
template <class A, class B> requires Operands<A, B> Value operator>>(A a, B b) { return apply(Op::shift_right, a, b); }
template <class A, class B> requires Operands<A, B> Value operator<(A a, B b) { return apply(Op::less, a, b); }
template <class A, class B> requires Operands<A, B> Value operator<=(A a, B b) { return apply(Op::less_equal, a, b); }
template <class A, class B> requires Operands<A, B> Value operator>(A a, B b) { return apply(Op::less, b, a); }
template <class A, class B> requires Operands<A, B> Value operator>=(A a, B b) { return apply(Op::less_equal, b, a); }
template <class A, class B> requires Operands<A, B> Value equal(A a, B b) { return apply(Op::equal, a, b); }
template <class A, class B> requires Operands<A, B> Value not_equal(A a, B b) { return apply(Op::not_equal, a, b); }
template <class A, class B> requires Operands<A, B> Value min(A a, B b) { return apply(Op::min, a, b); }
template <class A, class B> requires Operands<A, B> Value max(A a, B b) { return apply(Op::max, a, b); }
// clang-format on

template <class A, class B>
requires Operands<A, B> Value select(Value condition, A chosen, B otherwise) {
  const auto [left, right] = traced(chosen, otherwise);
  return left.builder->select(condition, left, right);
}

inline Value multiply_add(Value a, Value b, Value c) { return a.builder->multiply_add(a, b, c); }
inline Value cast(Value x, DType type) { return x.builder->cast(x, type); }
inline Value bit_cast(Value x, DType type) { return x.builder->bit_cast(x, type); }
inline Value operator!(Value x) { return x ^ 1; }
inline Value operator-(Value x) { return is_floating(x.type()) ? -0.0 - x : 0 - x; }

// Both guards, either of which may be absent.
inline Value both(Value a, Value b) {
  if (!a.exists() || !b.exists()) return a.exists() ? a : b;
  return a & b;
}

}  // namespace kiln::ir
