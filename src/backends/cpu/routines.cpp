// Compiled once for each instruction set, with KILN_ROUTINES naming the table it defines. Nothing
// else here may have external linkage, or the linker could pick a copy the processor cannot run.
#include "backends/cpu/routines.h"

#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "backends/cpu/fft_loops.h"
#include "backends/cpu/maths_table.h"
#include "backends/cpu/product_routines.h"
#include "base/half.h"

namespace kiln::cpu {
namespace {

using ir::Op;

template <class T>
constexpr bool is_float = std::is_floating_point_v<T>;

template <class T>
using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
using Lane = std::conditional_t<sizeof(T) >= 4, T,
                                std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>>;

template <class T>
T unpack(int64_t value) {
  return std::bit_cast<T>(static_cast<Word<T>>(value));
}

template <class T>
int64_t pack(T value) {
  if constexpr (is_float<T>) {
    return static_cast<int64_t>(std::bit_cast<Word<T>>(value));
  } else {
    return static_cast<int64_t>(value);
  }
}

// A result never shares its storage with an operand, or else shares it exactly.
template <class Out, class Function, class... In>
[[gnu::always_inline]] inline void for_chunk(Out* out, Function function, const In*... in) {
#pragma GCC ivdep
  for (int lane = 0; lane < chunk; ++lane) out[lane] = function(in[lane]...);
}

template <class T>
[[gnu::always_inline]] inline const T* chunk_of(const Source& source, int start) {
  return static_cast<const T*>(source.lanes) + (start & source.mask);
}

template <class In, class Function>
Arithmetic unary(Function /*stateless*/) {
  using Out = decltype(Function()(In()));
  return {[](void* out, const Source* operands, int count)
              __attribute__((flatten)){const Source a = operands[0];
  for (int start = 0; start < count; start += chunk) {
    for_chunk(static_cast<Out*>(out) + start, Function(), chunk_of<In>(a, start));
  }
}
, [](int64_t a, int64_t) { return pack(Function()(unpack<In>(a))); }
};  // namespace
}  // namespace kiln::cpu

template <class In, class Function>
Arithmetic binary(Function /*stateless*/) {
  using Out = decltype(Function()(In(), In()));
  return {[](void* out, const Source* operands, int count)
              __attribute__((flatten)){const Source a = operands[0];
  const Source b = operands[1];
  for (int start = 0; start < count; start += chunk) {
    for_chunk(static_cast<Out*>(out) + start, Function(), chunk_of<In>(a, start),
              chunk_of<In>(b, start));
  }
}
, [](int64_t a, int64_t b) { return pack(Function()(unpack<In>(a), unpack<In>(b))); }
}
;
}

// Eight lanes are scanned in three steps, and only a fourth waits for the eight before.
template <class T, class Join>
void scan_by_eights(T* totals, const T* in, int count) {
  using Eight [[gnu::vector_size(8 * sizeof(T))]] = T;
  const Join join;
  Eight before{};
  for (int lane = 0; lane < count; lane += 8) {
    Eight x;
    std::memcpy(&x, in + lane, sizeof x);
    x = __builtin_shufflevector(x, join(__builtin_shufflevector(x, x, 0, 0, 2, 2, 4, 4, 6, 6), x),
                                0, 9, 2, 11, 4, 13, 6, 15);
    x = __builtin_shufflevector(x, join(__builtin_shufflevector(x, x, 1, 1, 1, 1, 5, 5, 5, 5), x),
                                0, 1, 10, 11, 4, 5, 14, 15);
    x = __builtin_shufflevector(x, join(__builtin_shufflevector(x, x, 3, 3, 3, 3, 3, 3, 3, 3), x),
                                0, 1, 2, 3, 12, 13, 14, 15);
    const Eight whole = __builtin_shufflevector(x, x, 7, 7, 7, 7, 7, 7, 7, 7);
    if (lane > 0) x = join(before, x);
    before = lane > 0 ? join(before, whole) : whole;
    std::memcpy(totals + lane, &x, sizeof x);
  }
}

// `Join` also takes vectors. `Work` is the type in which it does not overflow.
template <class T, class Work = T, class Join>
Arithmetic combining(Join /*stateless*/) {
  Arithmetic routine = binary<T>([](Work a, Work b) { return static_cast<T>(Join()(a, b)); });
  routine.scan = [](void* out, const void* lanes, const int32_t* firsts, int count) {
    const auto* in = static_cast<const Work*>(lanes);
    auto* totals = static_cast<Work*>(out);
    if (firsts == nullptr && count % 8 == 0) return scan_by_eights<Work, Join>(totals, in, count);
    Work total = totals[0] = in[0];
    for (int lane = 1; lane < count; ++lane) {
      const bool restarts = firsts != nullptr && firsts[lane] == lane;
      totals[lane] = total = restarts ? in[lane] : Join()(total, in[lane]);
    }
  };
  return routine;
}

template <class T>
void choose(void* out, const Source* operands, int count) {
  const Source condition = operands[0];
  const Source a = operands[1];
  const Source b = operands[2];
  for (int start = 0; start < count; start += chunk) {
    for_chunk(
        static_cast<T*>(out) + start,
        [](int32_t mask, T chosen, T otherwise) { return (chosen & mask) | (otherwise & ~mask); },
        chunk_of<int32_t>(condition, start), chunk_of<T>(a, start), chunk_of<T>(b, start));
  }
}

template <class T, class Usual, class IsRare, class Other>
[[gnu::flatten]] void split_on_lanes(void* out, const Source* operands, int count) {
  for (int start = 0; start < count; start += chunk) {
    const T* a = chunk_of<T>(operands[0], start);
    const T* b = chunk_of<T>(operands[1], start);
    T* result = static_cast<T*>(out) + start;
    Word<T> any_rare = 0;
    for (int lane = 0; lane < chunk; ++lane) any_rare |= IsRare()(a[lane], b[lane]) ? 1 : 0;
    if (any_rare == 0) {
      for_chunk(result, Usual(), a, b);
    } else {
      for_chunk(
          result, [](T x, T y) { return IsRare()(x, y) ? Other()(x, y) : Usual()(x, y); }, a, b);
    }
  }
}

// A function that vectorises for usual arguments, and another for the rest. Each takes two.
template <class T, class Usual, class IsRare, class Other>
Arithmetic split(Usual /*stateless*/, IsRare /*stateless*/, Other /*stateless*/) {
  const auto on_one = [](int64_t a, int64_t b) {
    const T x = unpack<T>(a);
    const T y = unpack<T>(b);
    return pack<T>(IsRare()(x, y) ? Other()(x, y) : Usual()(x, y));
  };
  return {split_on_lanes<T, Usual, IsRare, Other>, on_one};
}

template <class T>
T log_gamma(T x) {
#ifdef _WIN32
  return static_cast<T>(lgamma(x));
#else
  int sign = 0;  // The usual form writes it to a global.
  return static_cast<T>(lgamma_r(x, &sign));
#endif
}

template <class T>
void multiply_add(void* out, const Source* operands, int count) {
  for (int start = 0; start < count; start += chunk) {
    for_chunk(
        static_cast<T*>(out) + start, [](T a, T b, T c) { return maths::fused<T>(a, b, c); },
        chunk_of<T>(operands[0], start), chunk_of<T>(operands[1], start),
        chunk_of<T>(operands[2], start));
  }
}

template <class T>
struct Loops {
  Arithmetic otherwise() const { return {}; }
  Arithmetic unary(auto function) const { return cpu::unary<T>(function); }
  Arithmetic binary(auto function) const { return cpu::binary<T>(function); }
  Arithmetic split(auto usual, auto is_rare, auto other) const {
    return cpu::split<T>(usual, is_rare, other);
  }
};

template <class T>
Arithmetic float_routine(Op op) {
  if (const Arithmetic own = maths::with_function<T>(op, Loops<T>()); own.on_lanes != nullptr)
    return own;
  constexpr T under_half = T{0.5} - std::numeric_limits<T>::epsilon() / 4;
  switch (op) {
    case Op::add: return combining<T>([](auto a, auto b) { return a + b; });
    case Op::sub: return binary<T>([](T a, T b) { return a - b; });
    case Op::mul: return combining<T>([](auto a, auto b) { return a * b; });
    case Op::div: return binary<T>([](T a, T b) { return a / b; });
    case Op::rem: return binary<T>([](T a, T b) { return std::fmod(a, b); });
    case Op::min: return combining<T>([](auto a, auto b) { return (b < a) | (a != a) ? b : a; });
    case Op::max: return combining<T>([](auto a, auto b) { return (b > a) | (a != a) ? b : a; });
    case Op::multiply_add: return {multiply_add<T>, nullptr};
    case Op::fabs: return unary<T>([](T x) { return std::abs(x); });
    case Op::sqrt: return unary<T>([](T x) { return std::sqrt(x); });
    case Op::rsqrt: return unary<T>([](T x) { return 1 / std::sqrt(x); });
    case Op::floor: return unary<T>([](T x) { return std::floor(x); });
    case Op::ceil: return unary<T>([](T x) { return std::ceil(x); });
    case Op::trunc: return unary<T>([](T x) { return std::trunc(x); });
    case Op::round:
      return unary<T>([](T x) { return std::trunc(x + std::copysign(under_half, x)); });
    case Op::erf: return unary<T>([](T x) { return std::erf(x); });
    case Op::erfc: return unary<T>([](T x) { return std::erfc(x); });
    case Op::tgamma: return unary<T>([](T x) { return std::tgamma(x); });
    case Op::lgamma: return unary<T>([](T x) { return log_gamma(x); });
    case Op::remainder: return binary<T>([](T a, T b) { return std::remainder(a, b); });
    case Op::copysign: return binary<T>([](T a, T b) { return std::copysign(a, b); });
    default: return {};
  }
}

template <class T>
T quotient(T a, T b) {
  if (b == 0) return 0;
  if (std::is_signed_v<T> && b == static_cast<T>(-1))
    return static_cast<T>(0 - static_cast<Word<T>>(a));
  return a / b;
}

// Processors divide vectors of doubles but not of integers, and doubles are exact below 2^52.
template <class T, bool gives_remainder>
Arithmetic dividing() {
  using U = Word<T>;
  static constexpr auto result = [](U a, U b, U whole) {
    return static_cast<T>(gives_remainder ? a - whole * b : whole);
  };
  constexpr U bound = U{1} << (sizeof(T) == 8 ? 52 : 30);
  const auto by_doubles = [](T a, T b) {
    return result(a, b, static_cast<T>(static_cast<double>(a) / static_cast<double>(b)));
  };
  const auto is_rare = [](U a, U b) {
    return (a + (std::is_signed_v<T> ? bound : 0) >= 2 * bound) | (b == 0);
  };
  return split<T>(by_doubles, is_rare, [](T a, T b) { return result(a, b, quotient(a, b)); });
}

Arithmetic high_product() {
  Arithmetic routine =
      binary<uint32_t>([](uint64_t a, uint64_t b) { return static_cast<uint32_t>(a * b >> 32); });
#ifdef __AVX2__
  // Compilers shuffle each product into place. Even and odd lanes need only a shift and a blend.
  routine.on_lanes = [](void* out, const Source* operands, int count) {
    const Source a = operands[0];
    const Source b = operands[1];
    for (int start = 0; start < count; start += chunk) {
      for (int part = 0; part < chunk / 8; ++part) {
        const __m256i x = _mm256_loadu_si256(
            reinterpret_cast<const __m256i*>(chunk_of<uint32_t>(a, start)) + part);
        const __m256i y = _mm256_loadu_si256(
            reinterpret_cast<const __m256i*>(chunk_of<uint32_t>(b, start)) + part);
        const __m256i even = _mm256_srli_epi64(_mm256_mul_epu32(x, y), 32);
        const __m256i odd = _mm256_mul_epu32(_mm256_srli_epi64(x, 32), _mm256_srli_epi64(y, 32));
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(static_cast<uint32_t*>(out) + start) + part,
                            _mm256_blend_epi32(even, odd, 0xaa));
      }
    }
  };
#endif
  return routine;
}

template <class T>
Arithmetic integer_routine(Op op) {
  using U = Word<T>;
  constexpr U last_bit = 8 * sizeof(T) - 1;
  switch (op) {
    case Op::add: return combining<T, U>([](auto a, auto b) { return a + b; });
    case Op::sub: return binary<T>([](U a, U b) { return static_cast<T>(a - b); });
    case Op::mul: return combining<T, U>([](auto a, auto b) { return a * b; });
    case Op::div: return dividing<T, false>();
    case Op::rem: return dividing<T, true>();
    case Op::min: return combining<T>([](auto a, auto b) { return b < a ? b : a; });
    case Op::max: return combining<T>([](auto a, auto b) { return b > a ? b : a; });
    case Op::mul_high: return high_product();
    case Op::bit_and: return binary<T>([](T a, T b) { return a & b; });
    case Op::bit_or: return binary<T>([](T a, T b) { return a | b; });
    case Op::bit_xor: return binary<T>([](T a, T b) { return a ^ b; });
    case Op::shift_left: return binary<T>([](T a, U b) { return a << (b & last_bit); });
    case Op::shift_right: return binary<T>([](T a, U b) { return a >> (b & last_bit); });
    default: return {};
  }
}

constexpr int32_t truth(bool condition) { return condition ? -1 : 0; }

template <class To, class From>
Lane<To> convert(From x) {
  if constexpr (is_float<From> && !is_float<To>) {
    constexpr To lowest = std::numeric_limits<To>::lowest();
    constexpr To highest = std::numeric_limits<To>::max();
    constexpr From limit = static_cast<From>((highest >> 1) + 1) * 2;
    const bool fits = (x > static_cast<From>(lowest)) & (x < limit);
    const auto inside = static_cast<Lane<To>>(fits ? x : 0);
    const Lane<To> not_low = x >= limit ? highest : inside;
    return x <= static_cast<From>(lowest) ? lowest : not_low;
  } else {
    return static_cast<To>(x);
  }
}

// Calls `visit` with a value of the C++ type in which memory holds `type`.
template <class Visit>
auto with_type(DType type, const Visit& visit) {
  switch (type) {
    case DType::f32: return visit(float{});
    case DType::f64: return visit(double{});
    case DType::s8: return visit(int8_t{});
    case DType::f8e4m3:
    case DType::f8e5m2:
    case DType::u8: return visit(uint8_t{});
    case DType::s16: return visit(int16_t{});
    case DType::u16:
    case DType::bf16:
    case DType::f16: return visit(uint16_t{});
    case DType::u32: return visit(uint32_t{});
    case DType::s64: return visit(int64_t{});
    case DType::u64: return visit(uint64_t{});
    default: return visit(int32_t{});
  }
}

template <class From>
Arithmetic cast_routine(DType from, DType to) {
  if (to == DType::b8) return unary<From>([](From x) { return truth(x != 0); });
  if (from == DType::f16) {
    return unary<uint32_t>([](uint32_t x) { return half_to_float(static_cast<uint16_t>(x)); });
  }
  if (to == DType::bf16)
    return unary<float>([](float x) -> uint32_t { return float_to_bfloat(x); });
  if (to == DType::f16) {
    if (from == DType::f64)
      return unary<double>([](double x) -> uint32_t { return double_to_half(x); });
    return unary<float>([](float x) -> uint32_t { return float_to_half(x); });
  }
  return with_type(to, [&]<class To>(To) {
    if (from == DType::b8) return unary<int32_t>([](int32_t x) { return convert<To>(x & 1); });
    return unary<From>([](From x) { return convert<To>(x); });
  });
}

template <class T>
Arithmetic typed_routine(Op op, DType operand, DType result) {
  switch (op) {
    case Op::less: return binary<T>([](T a, T b) { return truth(a < b); });
    case Op::less_equal: return binary<T>([](T a, T b) { return truth(a <= b); });
    case Op::equal: return binary<T>([](T a, T b) { return truth(a == b); });
    case Op::not_equal: return binary<T>([](T a, T b) { return truth(a != b); });
    case Op::cast: return cast_routine<T>(operand, result);
    default:
      if constexpr (is_float<T>) {
        return float_routine<T>(op);
      } else {
        return integer_routine<T>(op);
      }
  }
}

Arithmetic arithmetic(Op op, DType operand, DType result) {
  if (op == Op::select) {
    return with_type(result, []<class T>(T) {
      return Arithmetic{choose<std::make_signed_t<Word<T>>>, nullptr};
    });
  }
  if (op == Op::bit_cast) {
    return with_type(result, []<class T>(T) {
      return unary<Lane<T>>([](Lane<T> x) -> Lane<T> { return static_cast<T>(x); });
    });
  }
  return with_type(operand,
                   [&]<class T>(T) { return typed_routine<Lane<T>>(op, operand, result); });
}

template <class T, class Inner, class Outer, bool is_inner_first>
void both(void* out, const Source* operands, int count) {
  const Source a = operands[0];
  const Source b = operands[1];
  const Source c = operands[2];
  const auto function = [](T x, T y, T z) {
    return is_inner_first ? Outer()(Inner()(x, y), z) : Outer()(z, Inner()(x, y));
  };
  for (int start = 0; start < count; start += chunk) {
    for_chunk(static_cast<T*>(out) + start, function, chunk_of<T>(a, start), chunk_of<T>(b, start),
              chunk_of<T>(c, start));
  }
}

// Calls `visit` with the function of an instruction that is so quick that a pass costs more.
template <class T, class Visit>
OnLanes with_quick(Op op, const Visit& visit) {
  if (op == Op::add) return visit([](T a, T b) { return a + b; });
  if (op == Op::sub) return visit([](T a, T b) { return a - b; });
  if (op == Op::mul) return visit([](T a, T b) { return a * b; });
  if constexpr (!is_float<T>) {
    if (op == Op::bit_xor) return visit([](T a, T b) { return a ^ b; });
  }
  return nullptr;
}

template <class T>
OnLanes typed_pair(Pair pair) {
  return with_quick<T>(pair.inner, [&]<class Inner>(Inner) {
    return with_quick<T>(pair.outer, [&]<class Outer>(Outer) -> OnLanes {
      return pair.is_inner_first ? both<T, Inner, Outer, true> : both<T, Inner, Outer, false>;
    });
  });
}

// Not for s32 and s64, whose values are mostly indices in closed form.
OnLanes pair_routine(Pair pair, DType type) {
  if (type == DType::f32) return typed_pair<float>(pair);
  if (type == DType::f64) return typed_pair<double>(pair);
  return type == DType::u32 ? typed_pair<uint32_t>(pair) : nullptr;
}

template <class T>
int64_t read_one(const void* memory, int64_t index) {
  return pack<Lane<T>>(static_cast<const T*>(memory)[index]);
}

template <class T>
void read(void* lanes, const void* memory, int64_t first, int64_t step, int count) {
  Lane<T>* __restrict out = static_cast<Lane<T>*>(lanes);
  const T* in = static_cast<const T*>(memory) + first;
  if (step == 1) {
    for (int lane = 0; lane < count; ++lane) out[lane] = in[lane];
  } else if (step == -1) {
    for (int lane = 0; lane < count; ++lane) out[lane] = in[-lane];
  } else {
    for (int lane = 0; lane < count; ++lane) out[lane] = in[lane * step];
  }
}

template <class T>
void write(void* memory, int64_t first, int64_t step, const void* lanes, int count) {
  T* __restrict out = static_cast<T*>(memory) + first;
  const auto* in = static_cast<const Lane<T>*>(lanes);
  if (step == 1) {
    for (int lane = 0; lane < count; ++lane) out[lane] = static_cast<T>(in[lane]);
  } else {
    for (int lane = 0; lane < count; ++lane) out[lane * step] = static_cast<T>(in[lane]);
  }
}

template <class T, class AffineIndex>
void gather(void* lanes, const void* memory, const void* indices, const int32_t* mask, int count) {
  Lane<T>* __restrict out = static_cast<Lane<T>*>(lanes);
  const auto* in = static_cast<const T*>(memory);
  const auto* at = static_cast<const AffineIndex*>(indices);
  if (mask == nullptr) {
    for (int lane = 0; lane < count; ++lane) out[lane] = in[at[lane]];
  } else {
    for (int lane = 0; lane < count; ++lane) out[lane] = mask[lane] != 0 ? in[at[lane]] : 0;
  }
}

template <class T, class AffineIndex>
void scatter(void* memory, const void* indices, const void* lanes, const int32_t* mask, int count) {
  const auto* in = static_cast<const Lane<T>*>(lanes);
  const auto* at = static_cast<const AffineIndex*>(indices);
  for (int lane = 0; lane < count; ++lane) {
    if (mask == nullptr || mask[lane] != 0)
      static_cast<T*>(memory)[at[lane]] = static_cast<T>(in[lane]);
  }
}

Transfer transfer(DType element, DType index) {
  return with_type(element, [&]<class T>(T) {
    const bool is_wide = index == DType::s64;
    return Transfer{read_one<T>, read<T>, write<T>,
                    is_wide ? gather<T, int64_t> : gather<T, int32_t>,
                    is_wide ? scatter<T, int64_t> : scatter<T, int32_t>};
  });
}

template <class T>
void fill(void* lanes, int64_t first, int64_t step, int count) {
  auto value = static_cast<T>(first);
  if (step == 0 && count == chunk) {
    for (int lane = 0; lane < chunk; ++lane) static_cast<T*>(lanes)[lane] = value;
    return;
  }
  for (int lane = 0; lane < count; ++lane, value += static_cast<T>(step)) {
    static_cast<T*>(lanes)[lane] = value;
  }
}

void stream(void* to, const void* from, size_t bytes) {
  auto* out = static_cast<char*>(to);
  const auto* in = static_cast<const char*>(from);
  size_t done = 0;
#ifdef __x86_64__
  constexpr size_t line = 64;
  done = -reinterpret_cast<uintptr_t>(out) % line;
  if (done > bytes) done = bytes;
  if (done > 0) std::memcpy(out, in, done);
  for (; done + line <= bytes; done += line) {
#ifdef __AVX512F__
    _mm512_stream_si512(reinterpret_cast<__m512i*>(out + done), _mm512_loadu_si512(in + done));
#else
    for (size_t part = done; part < done + line; part += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(out + part),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(in + part)));
    }
#endif
  }
#endif
  if (done < bytes) std::memcpy(out + done, in + done, bytes - done);
}

void fence() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

#if defined(__AVX512F__)
constexpr const char* name = "AVX-512";
constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
constexpr const char* name = "AVX2";
constexpr int vector_bytes = 32;
#elif defined(__SSE2__)
constexpr const char* name = "SSE2";
constexpr int vector_bytes = 0;
#elif defined(__ARM_NEON)
constexpr const char* name = "NEON";
constexpr int vector_bytes = 16;
#else
constexpr const char* name = "scalar";
constexpr int vector_bytes = 0;
#endif

}  // namespace

const Routines KILN_ROUTINES = {name,     vector_bytes,   arithmetic,     pair_routine,
                                transfer, fill<uint32_t>, fill<uint64_t>, stream,
                                fence,    KILN_PRODUCTS,  fourier_loops};

}  // namespace kiln::cpu
