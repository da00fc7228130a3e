/* Element types that ArrayFire lacks. They work wherever f16 does, but for files. */
#pragma once

#include <af/defines.h>

/* bfloat16 has the range of f32, and 8 significant bits. Of the Open Compute Project's 8-bit
   floats, E4M3 has 4 significant bits, reaches 448 and has no infinity, and E5M2 has 3 and reaches
   57344. */
#define KILN_BF16 ((af_dtype)64)
#define KILN_F8E4M3 ((af_dtype)65)
#define KILN_F8E5M2 ((af_dtype)66)

#ifdef __cplusplus
#include <af/traits.hpp>

#include <cstring>

namespace kiln {

// The same types.
const af_dtype bf16 = KILN_BF16;
const af_dtype f8e4m3 = KILN_F8E4M3;
const af_dtype f8e5m2 = KILN_F8E5M2;

// Such as "f32" or "bf16".
inline const char* type_name(af_dtype type) {
  const char* const names[] = {"f32", "c32", "f64", "c64", "b8",  "s32", "u32",
                               "u8",  "s64", "u64", "s16", "u16", "f16", "s8"};
  if (type >= f32 && type <= s8) return names[type];
  return type == bf16 ? "bf16" : type == f8e4m3 ? "f8e4m3" : type == f8e5m2 ? "f8e5m2" : "unknown";
}

// The element of a bf16 array. Its bits are the upper half of a float's.
class bfloat16 {
 public:
  // It is 0, or the nearest to the value. A tie goes to the even one.
  bfloat16() : bits(0) {}
  explicit bfloat16(float value) {
    unsigned word = 0;
    std::memcpy(&word, &value, sizeof word);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    word = is_nan ? word | 0x400000U : word + 0x7fffU + (word >> 16 & 1);
    bits = static_cast<unsigned short>(word >> 16);
  }

  // The value, exactly.
  operator float() const {
    const unsigned word = static_cast<unsigned>(bits) << 16;
    float value = 0;
    std::memcpy(&value, &word, sizeof value);
    return value;
  }

  // As they lie in memory.
  unsigned short bits;
};

}  // namespace kiln

namespace af {

// With these, arrays are made from bfloat16s and read into them.
template <>
struct dtype_traits<kiln::bfloat16> {
  enum { af_type = kiln::bf16, ctype = kiln::bf16 };
  typedef kiln::bfloat16 base_type;
  static const char* getName() { return "bfloat16"; }
};

}  // namespace af
#endif
