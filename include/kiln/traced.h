// The numbers, maths and control flow of kernels (kiln/kernel.h). It needs C++17.
#pragma once

#include <af/exception.h>
#include <af/half.h>
#include <kiln/instructions.h>
#include <kiln/types.h>

#include <cstring>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {

template <class T>
class Value;

namespace detail {

[[noreturn]] inline void refuse(const char* message) {
  throw af::exception(message, nullptr, nullptr, 0, AF_ERR_ARG);
}

template <class T>
inline constexpr bool is_narrow_float = std::is_same_v<T, af_half> || std::is_same_v<T, bfloat16>;

template <class T>
constexpr af_dtype dtype_of() {
  static_assert(std::is_arithmetic_v<T> || is_narrow_float<T>, "kernels have real numbers");
  static_assert(sizeof(T) <= 8 && !std::is_same_v<T, char>,
                "use bool, signed char or unsigned char");
  constexpr bool is_signed = std::is_signed_v<T>;
  if (std::is_same_v<T, bool>) return b8;
  if (std::is_same_v<T, bfloat16>) return bf16;
  if (!std::is_integral_v<T>) return sizeof(T) == 8 ? f64 : sizeof(T) == 4 ? f32 : f16;
  if (sizeof(T) <= 2) return sizeof(T) == 1 ? (is_signed ? s8 : u8) : (is_signed ? s16 : u16);
  return sizeof(T) == 4 ? (is_signed ? s32 : u32) : (is_signed ? s64 : u64);
}

template <class T>
unsigned long long bits_of(T number) {
  unsigned long long bits = 0;
  std::memcpy(&bits, &number, sizeof number);
  return bits;
}

// The instructions of the kernel whose lambda this thread is running.
class Recording {
 public:
  struct Loop {
    int whole, turn;
  };

  Recording() : outer_(std::exchange(innermost(), this)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { innermost() = outer_; }

  static Recording& current() {
    if (innermost() == nullptr) refuse("a traced value is used outside a kernel's lambda");
    return *innermost();
  }

  std::vector<kiln_instruction> instructions;
  std::vector<Loop> loops;
  bool may_stop = false;
  const unsigned long long number = ++count();

 private:
  static Recording*& innermost() {
    thread_local Recording* recording = nullptr;
    return recording;
  }
  static unsigned long long& count() {
    thread_local unsigned long long recordings = 0;
    return recordings;
  }

  Recording* outer_;
};

// An instruction, and the recording that has it.
struct Mark {
  int position = -1;
  unsigned long long recording = 0;
};

inline Mark emit(kiln_op op, std::initializer_list<Mark> operands = {}, af_dtype type = f32,
                 unsigned long long immediate = 0) {
  Recording& recording = Recording::current();
  kiln_instruction instruction = {op, type, {-1, -1, -1, -1}, immediate};
  int* slot = instruction.operands;
  for (const Mark& operand : operands) {
    if (operand.position >= 0 && operand.recording != recording.number)
      refuse("a kernel uses a traced value of another kernel");
    *slot++ = operand.position;
  }
  recording.instructions.push_back(instruction);
  return {static_cast<int>(recording.instructions.size()) - 1, recording.number};
}

template <class X, class = void>
struct Operand {
  using Type = X;
  static constexpr bool is_traced = false;
};
template <class X>
struct Operand<X, std::void_t<typename X::Traced>> {
  using Type = typename X::Traced;
  static constexpr bool is_traced = true;
};
template <class X>
using TypeOf = typename Operand<X>::Type;

// The type in which an operator takes its operands: C++'s, but that `x * 0.5` stays a float.
template <class A, class B>
using Usual =
    std::conditional_t<std::is_floating_point_v<TypeOf<A>> && Operand<A>::is_traced &&
                           !Operand<B>::is_traced,
                       TypeOf<A>,
                       std::conditional_t<std::is_floating_point_v<TypeOf<B>> &&
                                              Operand<B>::is_traced && !Operand<A>::is_traced,
                                          TypeOf<B>, decltype(TypeOf<A>() + TypeOf<B>())>>;
template <class A, class B>
using Alike = std::conditional_t<std::is_same_v<TypeOf<A>, bool> && std::is_same_v<TypeOf<B>, bool>,
                                 bool, Usual<A, B>>;
template <class T>
using Real = std::conditional_t<std::is_floating_point_v<T>, T, double>;

template <class A, class B = A>
using IfTraced =
    std::enable_if_t<(Operand<A>::is_traced || Operand<B>::is_traced) &&
                     std::is_arithmetic_v<TypeOf<A>> && std::is_arithmetic_v<TypeOf<B>>>;

template <class T, class X>
Mark as(const X& x) {
  if constexpr (!Operand<X>::is_traced) {
    return emit(KILN_OP_CONSTANT, {}, dtype_of<T>(), bits_of(static_cast<T>(x)));
  } else {
    return std::is_same_v<TypeOf<X>, T> ? x.mark() : emit(KILN_OP_CAST, {x.mark()}, dtype_of<T>());
  }
}

template <class T, class Result = T, class... Operands>
Value<Result> compute(kiln_op op, const Operands&... operands) {
  return Value<Result>(emit(op, {as<T>(operands)...}, dtype_of<Result>()));
}

template <class A, class B>
auto arithmetic(kiln_op op, const A& a, const B& b) {
  return compute<Usual<A, B>>(op, a, b);
}
template <class A, class B>
auto alike(kiln_op op, const A& a, const B& b) {
  return compute<Alike<A, B>>(op, a, b);
}
template <class A, class B>
auto comparison(kiln_op op, const A& a, const B& b) {
  return compute<Usual<A, B>, bool>(op, a, b);
}
template <class A, class B>
auto shift(kiln_op op, const A& a, const B& b) {
  return compute<decltype(+TypeOf<A>())>(op, a, b);
}
template <class T>
auto maths(kiln_op op, const Value<T>& x) {
  return compute<Real<T>>(op, x);
}
template <class A, class B>
auto maths(kiln_op op, const A& a, const B& b) {
  return compute<Real<Usual<A, B>>>(op, a, b);
}

inline const Recording::Loop& innermost_loop() {
  if (Recording::current().loops.empty())
    refuse("break_loop or continue_loop stands outside any loop of the kernel");
  return Recording::current().loops.back();
}

inline Mark label(int position) { return {position, Recording::current().number}; }

// `before` and `after` run in each turn, whether or not the body skips to the next.
template <class Before, class Body, class After>
void repeat(const Before& before, const Body& body, const After& after) {
  const Mark whole = emit(KILN_OP_LOOP);
  before(whole);
  Recording::current().loops.push_back({whole.position, emit(KILN_OP_BLOCK).position});
  body();
  Recording::current().loops.pop_back();
  emit(KILN_OP_END);
  after();
  emit(KILN_OP_END);
}

}  // namespace detail

// A variable of a kernel. T is bool, an integer, float or double. It converts as a T does.
template <class T>
class Value {
 public:
  // Its type.
  using Traced = T;

  // From nothing, which gives 0, or from a number or another value.
  Value() : Value(T()) {}
  Value(const Value& other) : mark_(detail::emit(KILN_OP_COPY, {other.mark_})) {}
  template <class X, class = std::enable_if_t<std::is_arithmetic_v<detail::TypeOf<X>>>>
  Value(X x) : mark_(detail::emit(KILN_OP_COPY, {detail::as<T>(x)})) {}
  ~Value() = default;

  // Assignment, which the branches and loops around it govern.
  Value& operator=(const Value& other) & {
    detail::emit(KILN_OP_SET, {mark_, other.mark_});
    return *this;
  }

  // C++'s own `if`, `while` and `?:` run only once, while tracing. Use when, for_range and select.
  explicit operator bool() const = delete;

  // For the functions of these headers.
  explicit Value(detail::Mark mark) : mark_(mark) {}
  detail::Mark mark() const { return mark_; }

 private:
  detail::Mark mark_;
};

// The usual kinds.
using Bool = Value<bool>;
using Int = Value<int>;
using UInt = Value<unsigned>;
using Long = Value<long long>;
using ULong = Value<unsigned long long>;
using Float = Value<float>;
using Double = Value<double>;

// clang-format off
// Operands are taken by value, so that a lambda need not capture constants.

// Operators have C++'s types, but a plain number beside a Float is a float. Integers wrap, x / 0 is
// 0, and shifts count modulo the width. % also takes floats. && and || compute both sides.
template <class A, class B, class = detail::IfTraced<A, B>> auto operator+(A a, B b) { return detail::arithmetic(KILN_OP_ADD, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto operator-(A a, B b) { return detail::arithmetic(KILN_OP_SUBTRACT, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto operator*(A a, B b) { return detail::arithmetic(KILN_OP_MULTIPLY, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto operator/(A a, B b) { return detail::arithmetic(KILN_OP_DIVIDE, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto operator%(A a, B b) { return detail::arithmetic(KILN_OP_MODULO, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto operator&(A a, B b) { return detail::alike(KILN_OP_AND, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto operator|(A a, B b) { return detail::alike(KILN_OP_OR, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto operator^(A a, B b) { return detail::alike(KILN_OP_XOR, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto operator<<(A a, B b) { return detail::shift(KILN_OP_SHIFT_LEFT, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto operator>>(A a, B b) { return detail::shift(KILN_OP_SHIFT_RIGHT, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> Bool operator<(A a, B b) { return detail::comparison(KILN_OP_LESS, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> Bool operator<=(A a, B b) { return detail::comparison(KILN_OP_LESS_EQUAL, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> Bool operator>(A a, B b) { return detail::comparison(KILN_OP_LESS, b, a); }
template <class A, class B, class = detail::IfTraced<A, B>> Bool operator>=(A a, B b) { return detail::comparison(KILN_OP_LESS_EQUAL, b, a); }
template <class A, class B, class = detail::IfTraced<A, B>> Bool operator==(A a, B b) { return detail::comparison(KILN_OP_EQUAL, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> Bool operator!=(A a, B b) { return detail::comparison(KILN_OP_NOT_EQUAL, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> Bool operator&&(A a, B b) { return detail::compute<bool>(KILN_OP_AND, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> Bool operator||(A a, B b) { return detail::compute<bool>(KILN_OP_OR, a, b); }
template <class T> Bool operator!(const Value<T>& x) { return detail::compute<bool>(KILN_OP_XOR, x, true); }
template <class T> auto operator-(const Value<T>& x) { return -T() - x; }
template <class T> auto operator~(const Value<T>& x) { return +x ^ ~T(); }
template <class T> Value<decltype(+T())> operator+(const Value<T>& x) { return x; }

// These change a variable, or an array's element.
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator+=(A&& a, B b) { return std::forward<A>(a) = a + b; }
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator-=(A&& a, B b) { return std::forward<A>(a) = a - b; }
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator*=(A&& a, B b) { return std::forward<A>(a) = a * b; }
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator/=(A&& a, B b) { return std::forward<A>(a) = a / b; }
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator%=(A&& a, B b) { return std::forward<A>(a) = a % b; }
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator&=(A&& a, B b) { return std::forward<A>(a) = a & b; }
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator|=(A&& a, B b) { return std::forward<A>(a) = a | b; }
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator^=(A&& a, B b) { return std::forward<A>(a) = a ^ b; }
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator<<=(A&& a, B b) { return std::forward<A>(a) = a << b; }
template <class A, class B, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator>>=(A&& a, B b) { return std::forward<A>(a) = a >> b; }
template <class A, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator++(A&& a) { return std::forward<A>(a) += 1; }
template <class A, class = detail::IfTraced<std::decay_t<A>>> decltype(auto) operator--(A&& a) { return std::forward<A>(a) -= 1; }
template <class A, class = detail::IfTraced<std::decay_t<A>>> auto operator++(A&& a, int) { Value<detail::TypeOf<std::decay_t<A>>> old = a; ++std::forward<A>(a); return old; }
template <class A, class = detail::IfTraced<std::decay_t<A>>> auto operator--(A&& a, int) { Value<detail::TypeOf<std::decay_t<A>>> old = a; --std::forward<A>(a); return old; }

// The C library's functions. rsqrt is 1 / sqrt to within 2 ulp. A multiply is fused with an add only by fma.
template <class T> auto sqrt(const Value<T>& x) { return detail::maths(KILN_OP_SQRT, x); }
template <class T> auto rsqrt(const Value<T>& x) { return detail::maths(KILN_OP_RSQRT, x); }
template <class T> auto cbrt(const Value<T>& x) { return detail::maths(KILN_OP_CBRT, x); }
template <class T> auto floor(const Value<T>& x) { return detail::maths(KILN_OP_FLOOR, x); }
template <class T> auto ceil(const Value<T>& x) { return detail::maths(KILN_OP_CEIL, x); }
template <class T> auto trunc(const Value<T>& x) { return detail::maths(KILN_OP_TRUNC, x); }
template <class T> auto round(const Value<T>& x) { return detail::maths(KILN_OP_ROUND, x); }
template <class T> auto rint(const Value<T>& x) { return detail::maths(KILN_OP_RINT, x); }
template <class T> auto exp(const Value<T>& x) { return detail::maths(KILN_OP_EXP, x); }
template <class T> auto expm1(const Value<T>& x) { return detail::maths(KILN_OP_EXPM1, x); }
template <class T> auto log(const Value<T>& x) { return detail::maths(KILN_OP_LOG, x); }
template <class T> auto log1p(const Value<T>& x) { return detail::maths(KILN_OP_LOG1P, x); }
template <class T> auto log2(const Value<T>& x) { return detail::maths(KILN_OP_LOG2, x); }
template <class T> auto log10(const Value<T>& x) { return detail::maths(KILN_OP_LOG10, x); }
template <class T> auto sin(const Value<T>& x) { return detail::maths(KILN_OP_SIN, x); }
template <class T> auto cos(const Value<T>& x) { return detail::maths(KILN_OP_COS, x); }
template <class T> auto tan(const Value<T>& x) { return detail::maths(KILN_OP_TAN, x); }
template <class T> auto asin(const Value<T>& x) { return detail::maths(KILN_OP_ASIN, x); }
template <class T> auto acos(const Value<T>& x) { return detail::maths(KILN_OP_ACOS, x); }
template <class T> auto atan(const Value<T>& x) { return detail::maths(KILN_OP_ATAN, x); }
template <class T> auto sinh(const Value<T>& x) { return detail::maths(KILN_OP_SINH, x); }
template <class T> auto cosh(const Value<T>& x) { return detail::maths(KILN_OP_COSH, x); }
template <class T> auto tanh(const Value<T>& x) { return detail::maths(KILN_OP_TANH, x); }
template <class T> auto asinh(const Value<T>& x) { return detail::maths(KILN_OP_ASINH, x); }
template <class T> auto acosh(const Value<T>& x) { return detail::maths(KILN_OP_ACOSH, x); }
template <class T> auto atanh(const Value<T>& x) { return detail::maths(KILN_OP_ATANH, x); }
template <class T> auto erf(const Value<T>& x) { return detail::maths(KILN_OP_ERF, x); }
template <class T> auto erfc(const Value<T>& x) { return detail::maths(KILN_OP_ERFC, x); }
template <class T> auto tgamma(const Value<T>& x) { return detail::maths(KILN_OP_TGAMMA, x); }
template <class T> auto lgamma(const Value<T>& x) { return detail::maths(KILN_OP_LGAMMA, x); }
template <class A, class B, class = detail::IfTraced<A, B>> auto pow(A a, B b) { return detail::maths(KILN_OP_POW, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto atan2(A a, B b) { return detail::maths(KILN_OP_ATAN2, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto hypot(A a, B b) { return detail::maths(KILN_OP_HYPOT, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto remainder(A a, B b) { return detail::maths(KILN_OP_REMAINDER, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto copysign(A a, B b) { return detail::maths(KILN_OP_COPYSIGN, a, b); }
template <class A, class B, class C, class = detail::IfTraced<A, B>> auto fma(A a, B b, C c) { return detail::compute<detail::Real<detail::Usual<Value<detail::Usual<A, B>>, C>>>(KILN_OP_FMA, a, b, c); }
template <class T> Bool isnan(const Value<T>& x) { return detail::comparison(KILN_OP_NOT_EQUAL, x, x); }

// min and max pass over NaN.
template <class A, class B, class = detail::IfTraced<A, B>> auto min(A a, B b) { return detail::alike(KILN_OP_MIN, a, b); }
template <class A, class B, class = detail::IfTraced<A, B>> auto max(A a, B b) { return detail::alike(KILN_OP_MAX, a, b); }
template <class T, class Low, class High> auto clamp(const Value<T>& x, Low low, High high) { return min(max(x, low), high); }
// clang-format on

// `chosen` if the condition holds, else `otherwise`. Both are computed.
template <class A, class B>
Value<detail::Alike<A, B>> select(const Bool& condition, A chosen, B otherwise) {
  using T = detail::Alike<A, B>;
  return Value<T>(detail::emit(
      KILN_OP_SELECT, {condition.mark(), detail::as<T>(chosen), detail::as<T>(otherwise)}));
}

// Of a float or an integer.
template <class T>
auto abs(const Value<T>& x) {
  if constexpr (std::is_floating_point_v<T>) {
    return detail::maths(KILN_OP_FABS, x);
  } else {
    return select(x < 0, -x, +x);
  }
}

// On the bits of integers of 32 and 64 bits, and of any two types of one size.
template <class T>
Int popcount(const Value<T>& x) {
  return detail::compute<T, int>(KILN_OP_POPCOUNT, x);
}
template <class T>
Int leading_zeros(const Value<T>& x) {
  return detail::compute<T, int>(KILN_OP_LEADING_ZEROS, x);
}
template <class To, class T>
Value<To> bit_cast(const Value<T>& x) {
  return detail::compute<T, To>(KILN_OP_BIT_CAST, x);
}

// Runs `body` if the condition holds, and else `otherwise`.
template <class Body>
void when(const Bool& condition, const Body& body) {
  detail::emit(KILN_OP_IF, {condition.mark()});
  body();
  detail::emit(KILN_OP_END);
}
template <class Body, class Otherwise>
void when(const Bool& condition, const Body& body, const Otherwise& otherwise) {
  when(condition, [&] {
    body();
    detail::emit(KILN_OP_ELSE);
    otherwise();
  });
}

// Runs `body()` for as long as `condition()` gives true.
template <class Condition, class Body>
void repeat_while(const Condition& condition, const Body& body) {
  detail::repeat(
      [&](detail::Mark whole) {
        detail::emit(KILN_OP_BREAK, {whole, (!Bool(condition())).mark()});
      },
      body, [] {});
}

// Runs `body(i)` for i from `first` up to, or with a negative step down to, but not including
// `end`.
template <class First, class End, class Step, class Body>
void for_range(First first, End end, Step step, const Body& body) {
  using Counter = Value<detail::Usual<First, End>>;
  if constexpr (std::is_arithmetic_v<Step>) {
    if (step == Step()) detail::refuse("the step of for_range is 0");
  }
  const Bool descends = step < 0;
  Counter counter = first;
  const Counter limit = end;
  const Counter stride = step;
  const auto test = [&](detail::Mark whole) {
    const Bool goes_on = select(descends, counter > limit, counter < limit);
    detail::emit(KILN_OP_BREAK, {whole, (!goes_on).mark()});
  };
  detail::repeat(
      test, [&] { body(Counter(counter)); }, [&] { counter += stride; });
}
template <class First, class End, class Body>
void for_range(First first, End end, const Body& body) {
  for_range(first, end, 1, body);
}

// C++'s `break` and `continue`, for the innermost of those loops.
inline void break_loop() {
  detail::emit(KILN_OP_BREAK, {detail::label(detail::innermost_loop().whole)});
}
inline void continue_loop() {
  detail::emit(KILN_OP_BREAK, {detail::label(detail::innermost_loop().turn)});
}

}  // namespace kiln
