// The widest vectors of the instruction set for which a file of routines is being compiled.
#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__ARM_NEON)
#include <arm_neon.h>
#endif

#include "base/half.h"

namespace kiln::cpu {

#if defined(__AVX512F__)
static constexpr int register_bytes = 64;
#elif defined(__AVX2__)
static constexpr int register_bytes = 32;
#else
static constexpr int register_bytes = 16;
#endif

namespace {

// The narrow floats, as memory holds them.
enum class Half : uint16_t {};
enum class Bfloat : uint16_t {};
enum class E4m3 : uint8_t {};
enum class E5m2 : uint8_t {};

// The bits of the half that is 2^-8 times an E4m3, whose own bits are extended by their sign. Its
// one magnitude that is NaN carries into the top of the exponent.
template <class Bits>
[[gnu::always_inline]] inline Bits shrunk_half(Bits bits) {
  return ((bits & 0x17f) << 7) | (((bits & 0x7f) + 1) << 7 & 0x4000);
}

template <class T>
struct Vectors {
  typedef T Vector __attribute__((vector_size(register_bytes)));  // NOLINT(modernize-use-using)
  static constexpr int width = register_bytes / sizeof(T);

  template <class Source>
  [[gnu::always_inline]] static T widened(Source x) {
    if constexpr (std::is_same_v<Source, Half>) {
      return half_to_float(static_cast<uint16_t>(x));
    } else if constexpr (std::is_same_v<Source, Bfloat>) {
      return bfloat_to_float(static_cast<uint16_t>(x));
    } else if constexpr (std::is_same_v<Source, E5m2>) {
      return half_to_float(static_cast<uint16_t>(static_cast<int>(x) << 8));
    } else if constexpr (std::is_same_v<Source, E4m3>) {
      return half_to_float(static_cast<uint16_t>(shrunk_half<int>(static_cast<int8_t>(x)))) * 256;
    } else {
      return static_cast<T>(x);
    }
  }

  template <class Source>
  [[gnu::always_inline]] static Vector load(const Source* from) {
    Vector vector;
    if constexpr (std::is_same_v<Source, T>) {
      std::memcpy(&vector, from, sizeof vector);
#ifdef __AVX2__
    } else if constexpr (sizeof(Source) < 4) {
      vector = load_narrow(from);
#endif
    } else {
      for (int lane = 0; lane < width; ++lane) vector[lane] = widened(from[lane]);
    }
    return vector;
  }

  [[gnu::always_inline]] static void store(T* to, Vector vector) {
    std::memcpy(to, &vector, sizeof vector);
  }

  [[gnu::always_inline]] static Vector fused(Vector a, T b, Vector c) {
    const Vector factor = b - Vector();
#if defined(__AVX512F__)
    if constexpr (sizeof(T) == 4)
      return _mm512_fmadd_ps(a, factor, c);
    else
      return _mm512_fmadd_pd(a, factor, c);
#elif defined(__AVX2__)
    if constexpr (sizeof(T) == 4)
      return _mm256_fmadd_ps(a, factor, c);
    else
      return _mm256_fmadd_pd(a, factor, c);
#elif defined(__ARM_NEON)
    if constexpr (sizeof(T) == 4)
      return vfmaq_f32(c, a, factor);
    else
      return vfmaq_f64(c, a, factor);
#else
    return a * factor + c;
#endif
  }

  template <class Source>
  static void transpose_square(T* to, int64_t to_step, const Source* from, int64_t from_step) {
    constexpr auto lanes = std::make_index_sequence<width>();
    Vector rows[width];
    for (int row = 0; row < width; ++row) rows[row] = load(from + row * from_step);
#pragma GCC unroll 4
    for (int round = 1; round < width; round *= 2) {
      Vector next[width];
      for (int row = 0; row < width / 2; ++row) {
        next[2 * row] = zipped<0>(rows[row], rows[row + width / 2], lanes);
        next[2 * row + 1] = zipped<width / 2>(rows[row], rows[row + width / 2], lanes);
      }
      for (int row = 0; row < width; ++row) rows[row] = next[row];
    }
    for (int row = 0; row < width; ++row) store(to + row * to_step, rows[row]);
  }

 private:
  template <int first, size_t... lane>
  [[gnu::always_inline]] static Vector zipped(Vector a, Vector b, std::index_sequence<lane...>) {
    return __builtin_shufflevector(a, b, (first + lane / 2 + lane % 2 * width)...);
  }

#ifdef __AVX2__
  // Compilers make these conversions in halves, or lane by lane.
  template <class Source>
  [[gnu::always_inline]] static Vector load_narrow(const Source* from) {
    // NOLINTBEGIN(modernize-use-using)
    typedef int32_t Words __attribute__((vector_size(register_bytes)));
    typedef uint16_t Shorts __attribute__((vector_size(register_bytes / 2)));
    // NOLINTEND(modernize-use-using)
#ifdef __AVX512F__
    const auto bytes = [&] { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)); };
    const auto shorts = [&] { return _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)); };
    const auto bytes_as_words = [&] { return Words(_mm512_maskz_cvtepi8_epi32(0xffff, bytes())); };
    const auto bytes_as_shorts = [&] { return Shorts(_mm256_cvtepi8_epi16(bytes())); };
    const auto shorts_as_words = [&] {
      return Words(_mm512_maskz_cvtepu16_epi32(0xffff, shorts()));
    };
    const auto floats = [](Shorts bits) { return _mm512_maskz_cvtph_ps(0xffff, __m256i(bits)); };
#else
    const auto bytes = [&] { return _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from)); };
    const auto shorts = [&] { return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from)); };
    const auto bytes_as_words = [&] { return Words(_mm256_cvtepi8_epi32(bytes())); };
    const auto bytes_as_shorts = [&] { return Shorts(_mm_cvtepi8_epi16(bytes())); };
    const auto shorts_as_words = [&] { return Words(_mm256_cvtepu16_epi32(shorts())); };
    const auto floats = [](Shorts bits) { return _mm256_cvtph_ps(__m128i(bits)); };
#endif
    if constexpr (std::is_same_v<Source, Half>) {
      return floats(Shorts(shorts()));
    } else if constexpr (std::is_same_v<Source, Bfloat>) {
      return Vector(shorts_as_words() << 16);
    } else if constexpr (std::is_same_v<Source, E5m2>) {
      return floats(bytes_as_shorts() << 8);
    } else if constexpr (std::is_same_v<Source, E4m3>) {
      return floats(shrunk_half(bytes_as_shorts())) * 256;
    } else {
      return __builtin_convertvector(bytes_as_words(), Vector);
    }
  }
#endif
};

}  // namespace
}  // namespace kiln::cpu
