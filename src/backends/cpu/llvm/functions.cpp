#include "backends/cpu/llvm/functions.h"

#include "backends/cpu/llvm/arithmetic.h"
#include "backends/cpu/maths_table.h"
#include "backends/cpu/routines.h"
#include "base/scalar.h"

namespace kiln::cpu {
namespace llvm {
namespace {

using ir::Op;

constexpr int register_bytes = 64;

// One of AVX-512's instructions on floats, on each register of the operands. `immediate` follows
// them, unless it is empty.
Value on_registers(const char* name, const std::vector<Value>& operands, const char* immediate) {
  Writer& writer = Writer::current();
  const DType type = operands.front().type;
  const int lanes = register_bytes / size_of(type);
  const std::string vector = type_name(type, lanes);
  std::vector<Value> parts;
  for (int first = 0; first < operands.front().width; first += lanes) {
    std::vector<std::string> arguments;
    for (const Value& operand : operands) {
      const Value whole = writer.splat(operand, operands.front().width);
      arguments.push_back(
          describe(writer.shuffle(whole, whole, lanes, [&](int lane) { return first + lane; })));
    }
    if (*immediate != 0) arguments.emplace_back(immediate);
    // What masked lanes would get, unless that is the first operand; a full mask; usual rounding.
    if (operands.size() < 3) arguments.push_back(vector + " zeroinitializer");
    arguments.insert(arguments.end(), {text("i{} -1", lanes), "i32 4"});
    const std::string intrinsic =
        text("x86.avx512.mask.{}.{}.512", name, type == DType::f32 ? "ps" : "pd");
    parts.push_back({type, lanes, writer.call(vector, intrinsic, arguments)});
  }
  return writer.concatenated(parts);
}

// A value with which maths.h works as it does with numbers.
template <DType type>
struct Traced {
  explicit Traced(Value value) : value(std::move(value)) {}
  template <class Number>
  requires std::is_arithmetic_v<Number> Traced(Number number)
      : value(constant_bits(encode(static_cast<double>(number), type), type)) {}

  static Traced choose(const Value& condition, const Traced& a, const Traced& b) {
    return Traced(select(condition, a.value, b.value));
  }
  static Traced fused(const Traced& a, const Traced& b, const Traced& c) {
    return Traced(multiply_add(a.value, b.value, c.value));
  }
  static Traced either(const Value& condition, const auto& if_all, const auto& otherwise) {
    Writer& writer = Writer::current();
    const Slot result = writer.slot(type, condition.width);
    const Label done = writer.label();
    writer.when(writer.any(!condition), [&] {
      writer.set(result, otherwise().value);
      writer.jump(done);
    });
    writer.set(result, if_all().value);
    writer.place(done);
    return Traced(writer.get(result));
  }
  template <DType other>
  static Traced with_bits_of(const Traced<other>& x) {
    return Traced(bit_cast(x.value, type));
  }
  Traced with(Op op, const Traced& other) const { return Traced(apply(op, value, other.value)); }

  friend Traced operator+(const Traced& a, const Traced& b) { return a.with(Op::add, b); }
  friend Traced operator-(const Traced& a, const Traced& b) { return a.with(Op::sub, b); }
  friend Traced operator-(const Traced& x) { return Traced(-0.0) - x; }
  friend Traced operator*(const Traced& a, const Traced& b) { return a.with(Op::mul, b); }
  friend Traced operator/(const Traced& a, const Traced& b) { return a.with(Op::div, b); }
  friend Traced operator^(const Traced& a, const Traced& b) { return a.with(Op::bit_xor, b); }
  friend Traced operator<<(const Traced& a, const Traced& b) { return a.with(Op::shift_left, b); }
  friend Traced operator>>(const Traced& a, const Traced& b) { return a.with(Op::shift_right, b); }
  friend Traced copysign(const Traced& a, const Traced& b) { return a.with(Op::copysign, b); }
  friend Traced abs(const Traced& x) { return Traced(apply(Op::fabs, x.value)); }
  friend Traced trunc(const Traced& x) { return Traced(apply(Op::trunc, x.value)); }
  friend Traced sqrt(const Traced& x) { return Traced(apply(Op::sqrt, x.value)); }
  friend Value operator<(const Traced& a, const Traced& b) { return a.value < b.value; }
  friend Value operator>(const Traced& a, const Traced& b) { return b.value < a.value; }
  friend Value operator==(const Traced& a, const Traced& b) { return a.with(Op::equal, b).value; }

  // The four after this need it.
  friend bool has_exponent_instructions(const Traced& x) {
    return routines().vector_bytes == register_bytes &&
           x.value.width * size_of(type) >= register_bytes;
  }
  friend Traced times_power_of_two(const Traced& x, const Traced& k) {
    return Traced(on_registers("scalef", {x.value, k.value}, ""));
  }
  friend Traced exponent_of(const Traced& x) {
    return Traced(on_registers("getexp", {x.value}, ""));
  }
  // Of |x|, from 1 up to 2.
  friend Traced mantissa_of(const Traced& x) {
    return Traced(on_registers("getmant", {x.value}, "i32 4"));
  }
  // From the low end, a digit of the table answers each NaN with itself, 0 with -inf, 1 with
  // `finite`, -inf with NaN, inf with inf, a negative number with NaN, and the rest with `finite`.
  friend Traced mended_logarithm(const Traced& x, const Traced& finite) {
    const Value table = integer(0x03530422, type == DType::f32 ? DType::s32 : DType::s64);
    return Traced(on_registers("fixupimm", {finite.value, x.value, table}, "i32 0"));
  }

  Value value;
};

}  // namespace
}  // namespace llvm

template <DType type>
struct maths::Format<llvm::Traced<type>>
    : Format<std::conditional_t<type == DType::f32, float, double>> {
  using Bits = llvm::Traced<type == DType::f32 ? DType::s32 : DType::s64>;
  using Unsigned = Bits;
};

namespace llvm {

std::string Functions::import(const void* routine, const char* type) {
  const auto place = static_cast<int64_t>(called_.size());
  called_.push_back(routine);
  const Value address =
      writer_.read(writer_.element(table_, DType::u64, integer(place)), DType::u64);
  return writer_.named("inttoptr {} to {}*", address, type);
}

Value Functions::call_routine(Op op, DType result, std::span<const Value> operands) {
  const DType type = operands.front().type;
  const std::string routine =
      import(reinterpret_cast<const void*>(routines().arithmetic(op, type, result).on_one),
             "i64 (i64, i64)");
  const auto word_of = [](DType held) {
    return size_of(held) == 8 ? DType::u64 : size_of(held) == 4 ? DType::u32 : DType::u16;
  };
  const auto on_one = [&](const std::vector<Value>& scalars) {
    const Value a = cast(bit_cast(scalars.front(), word_of(type)), DType::u64);
    const Value b = cast(bit_cast(scalars.back(), word_of(type)), DType::u64);
    const Value bits = writer_.make(DType::u64, 0, "call i64 {}({}, {})", routine, a, b);
    return bit_cast(cast(bits, word_of(result)), result);
  };
  const std::vector<Value> all(operands.begin(), operands.end());
  return all.front().width == 0 ? on_one(all) : writer_.each_lane({}, result, all, on_one);
}

template <class Number>
Value Functions::inlined(Op op, std::span<const Value> operands) {
  using Element = maths::Element<Number>;
  struct Inliner {
    Value otherwise() const { return {}; }
    Value unary(Number (*function)(Number)) const { return function(Number(operands[0])).value; }
    Value binary(Number (*function)(Number, Number)) const {
      return function(Number(operands.front()), Number(operands.back())).value;
    }
    Value split(Number (*usual)(Number, Number), Value (*is_rare)(Number, Number),
                Element (* /*other*/)(Element, Element)) const {
      const Value& x = operands.front();
      Writer& writer = owner.writer_;
      const Slot result = writer.slot(x.type, x.width);
      writer.set(result, binary(usual));
      writer.when(writer.any(is_rare(Number(x), Number(operands.back()))),
                  [&] { writer.set(result, owner.call_routine(op, x.type, operands)); });
      return writer.get(result);
    }

    Functions& owner;
    Op op;
    std::span<const Value> operands;
  };
  return maths::with_function<Number>(op, Inliner{*this, op, operands});
}

Value Functions::compute(Op op, DType result, std::span<const Value> operands) {
  const Value& x = operands.front();
  if (op == Op::select) return select(x, operands[1], operands[2]);
  if (op == Op::multiply_add) return multiply_add(x, operands[1], operands[2]);
  if (op == Op::bit_cast) return bit_cast(x, result);
  if (op == Op::cast) {
    return x.type == DType::f64 && result == DType::f16 ? call_routine(op, result, operands)
                                                        : cast(x, result);
  }
  const bool is_instruction = op == Op::rem
                                  ? !is_floating(x.type)
                                  : (op <= Op::round && op != Op::cbrt) || op == Op::copysign;
  if (is_instruction) return apply(op, x, operands.size() > 1 ? operands[1] : Value());
  const Value own = x.width == 0           ? Value()
                    : x.type == DType::f32 ? inlined<Traced<DType::f32>>(op, operands)
                                           : inlined<Traced<DType::f64>>(op, operands);
  return own.exists() ? own : call_routine(op, result, operands);
}

}  // namespace llvm
}  // namespace kiln::cpu
