// Element types. A type is a run-time value everywhere, never a template parameter.
#pragma once

#include <array>
#include <cstdint>

namespace kiln {

// clang-format off
enum class DType : uint8_t {
  f32, c32, f64, c64, b8, s32, u32, u8, s64, u64, s16, u16, f16, s8,  // In af_dtype's order.
  bf16, f8e4m3, f8e5m2,
};
// clang-format on
inline constexpr int arrayfire_dtype_count = 14;
inline constexpr int dtype_count = 17;

enum class TypeKind : uint8_t { boolean, signed_integer, unsigned_integer, real, complex };

struct TypeTraits {
  const char* name;
  const char* numpy_name;
  TypeKind kind;
  uint8_t size;
  DType part;  // That of a complex number's parts; any other type itself.
};

// All that Kiln knows of a type comes from here.
inline constexpr std::array<TypeTraits, dtype_count> type_traits = {{
    {"f32", "float32", TypeKind::real, 4, DType::f32},
    {"c32", "complex64", TypeKind::complex, 8, DType::f32},
    {"f64", "float64", TypeKind::real, 8, DType::f64},
    {"c64", "complex128", TypeKind::complex, 16, DType::f64},
    {"b8", "bool", TypeKind::boolean, 1, DType::b8},
    {"s32", "int32", TypeKind::signed_integer, 4, DType::s32},
    {"u32", "uint32", TypeKind::unsigned_integer, 4, DType::u32},
    {"u8", "uint8", TypeKind::unsigned_integer, 1, DType::u8},
    {"s64", "int64", TypeKind::signed_integer, 8, DType::s64},
    {"u64", "uint64", TypeKind::unsigned_integer, 8, DType::u64},
    {"s16", "int16", TypeKind::signed_integer, 2, DType::s16},
    {"u16", "uint16", TypeKind::unsigned_integer, 2, DType::u16},
    {"f16", "float16", TypeKind::real, 2, DType::f16},
    {"s8", "int8", TypeKind::signed_integer, 1, DType::s8},
    {"bf16", "bfloat16", TypeKind::real, 2, DType::bf16},
    {"f8e4m3", "float8_e4m3fn", TypeKind::real, 1, DType::f8e4m3},
    {"f8e5m2", "float8_e5m2", TypeKind::real, 1, DType::f8e5m2},
}};

constexpr const TypeTraits& traits_of(DType type) { return type_traits[static_cast<int>(type)]; }
constexpr const char* describe(DType type) { return traits_of(type).name; }
constexpr int size_of(DType type) { return traits_of(type).size; }
constexpr TypeKind kind_of(DType type) { return traits_of(type).kind; }
constexpr DType real_type(DType type) { return traits_of(type).part; }

constexpr bool is_complex(DType type) { return kind_of(type) == TypeKind::complex; }
constexpr bool is_real_floating(DType type) { return kind_of(type) == TypeKind::real; }
constexpr bool is_floating(DType type) { return kind_of(type) >= TypeKind::real; }
// Such a type is only stored. Its arithmetic is done in f32, and rounded.
constexpr bool is_narrow_float(DType type) { return is_real_floating(type) && size_of(type) < 4; }
constexpr bool is_integer(DType type) { return !is_floating(type) && type != DType::b8; }
constexpr bool is_signed_integer(DType type) { return kind_of(type) == TypeKind::signed_integer; }
constexpr bool is_double(DType type) { return real_type(type) == DType::f64; }
constexpr DType complex_type(DType type) { return is_double(type) ? DType::c64 : DType::c32; }

// The type in which arithmetic on `type` is done: nothing narrower than 32 bits.
constexpr DType widened(DType type) {
  if (size_of(type) >= 4) return type;
  if (is_narrow_float(type)) return DType::f32;
  return is_signed_integer(type) ? DType::s32 : DType::u32;
}

}  // namespace kiln
