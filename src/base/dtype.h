// Element types. A type is a run-time value everywhere, never a template parameter.
#pragma once

#include <array>
#include <cstdint>

namespace kiln {

// The order is that of af_dtype.
enum class DType : uint8_t { f32, c32, f64, c64, b8, s32, u32, u8, s64, u64, s16, u16, f16, s8 };
inline constexpr int dtype_count = 14;

constexpr const char* describe(DType type) {
  constexpr std::array<const char*, dtype_count> names = {"f32", "c32", "f64", "c64", "b8",
                                                          "s32", "u32", "u8",  "s64", "u64",
                                                          "s16", "u16", "f16", "s8"};
  return names[static_cast<int>(type)];
}

constexpr int size_of(DType type) {
  constexpr std::array<uint8_t, dtype_count> sizes = {4, 8, 8, 16, 1, 4, 4, 1, 8, 8, 2, 2, 2, 1};
  return sizes[static_cast<int>(type)];
}

constexpr bool is_complex(DType type) { return type == DType::c32 || type == DType::c64; }
constexpr bool is_real_floating(DType type) {
  return type == DType::f16 || type == DType::f32 || type == DType::f64;
}
constexpr bool is_floating(DType type) { return is_real_floating(type) || is_complex(type); }
constexpr bool is_integer(DType type) { return !is_floating(type) && type != DType::b8; }
constexpr bool is_signed_integer(DType type) {
  return type == DType::s8 || type == DType::s16 || type == DType::s32 || type == DType::s64;
}
constexpr bool is_double(DType type) { return type == DType::f64 || type == DType::c64; }

// The type of a complex number's parts; any other type itself.
constexpr DType real_type(DType type) {
  if (!is_complex(type)) return type;
  return type == DType::c64 ? DType::f64 : DType::f32;
}

constexpr DType complex_type(DType type) { return is_double(type) ? DType::c64 : DType::c32; }

// The type in which arithmetic on `type` is done: nothing narrower than 32 bits.
constexpr DType widened(DType type) {
  if (size_of(type) >= 4) return type;
  if (type == DType::f16) return DType::f32;
  return is_signed_integer(type) ? DType::s32 : DType::u32;
}

}  // namespace kiln
