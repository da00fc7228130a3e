// The standard algorithms that Visual Studio's headers leave to its runtime. See runtime.cpp. The
// number in a name is the size of an element.
#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace {

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;

template <class T>
auto order(bool is_signed) {
  using Signed = std::make_signed_t<T>;
  return [=](T a, T b) { return is_signed ? Signed(a) < Signed(b) : a < b; };
}

template <class T>
size_t mismatch(T* a, T* b, size_t count) {
  return std::mismatch(a, a + count, b).first - a;
}

template <class T>
T* max_element(T* first, T* last, bool is_signed) {
  return std::max_element(first, last, order<T>(is_signed));
}

struct Extremes {
  u64 *least, *most;
};

}  // namespace

extern "C" {

u8* __std_find_trivial_1(u8* first, u8* last, u8 x) { return std::find(first, last, x); }
u16* __std_find_trivial_2(u16* first, u16* last, u16 x) { return std::find(first, last, x); }
u32* __std_find_trivial_4(u32* first, u32* last, u32 x) { return std::find(first, last, x); }
u64* __std_find_trivial_8(u64* first, u64* last, u64 x) { return std::find(first, last, x); }
u8* __std_find_last_trivial_1(u8* first, u8* last, u8 x) {
  return std::find_end(first, last, &x, &x + 1);
}
u8* __std_search_1(u8* first, u8* last, u8* wanted, size_t count) {
  return std::search(first, last, wanted, wanted + count);
}
u8* __std_find_end_1(u8* first, u8* last, u8* wanted, size_t count) {
  return std::find_end(first, last, wanted, wanted + count);
}
size_t __std_find_first_of_trivial_pos_1(u8* first, size_t length, u8* wanted, size_t count) {
  const size_t at = std::find_first_of(first, first + length, wanted, wanted + count) - first;
  return at < length ? at : SIZE_MAX;
}

size_t __std_count_trivial_1(u8* first, u8* last, u8 x) { return std::count(first, last, x); }
size_t __std_count_trivial_4(u32* first, u32* last, u32 x) { return std::count(first, last, x); }
size_t __std_count_trivial_8(u64* first, u64* last, u64 x) { return std::count(first, last, x); }

size_t __std_mismatch_1(u8* a, u8* b, size_t count) { return mismatch(a, b, count); }
size_t __std_mismatch_4(u32* a, u32* b, size_t count) { return mismatch(a, b, count); }
size_t __std_mismatch_8(u64* a, u64* b, size_t count) { return mismatch(a, b, count); }

int32_t __std_min_4i(int32_t* first, int32_t* last) { return *std::min_element(first, last); }
u32 __std_min_4u(u32* first, u32* last) { return *std::min_element(first, last); }
u64 __std_max_8u(u64* first, u64* last) { return *std::max_element(first, last); }
float* __std_min_element_f(float* first, float* last) { return std::min_element(first, last); }
u8* __std_max_element_1(u8* first, u8* last, bool is_signed) {
  return max_element(first, last, is_signed);
}
u32* __std_max_element_4(u32* first, u32* last, bool is_signed) {
  return max_element(first, last, is_signed);
}
u64* __std_max_element_8(u64* first, u64* last, bool is_signed) {
  return max_element(first, last, is_signed);
}
Extremes __std_minmax_element_8(u64* first, u64* last, bool is_signed) {
  const auto [least, most] = std::minmax_element(first, last, order<u64>(is_signed));
  return {least, most};
}

u8* __std_remove_1(u8* first, u8* last, u8 x) { return std::remove(first, last, x); }
u64* __std_remove_8(u64* first, u64* last, u64 x) { return std::remove(first, last, x); }
void __std_replace_4(u32* first, u32* last, u32 from, u32 to) {
  std::replace(first, last, from, to);
}
void __std_replace_8(u64* first, u64* last, u64 from, u64 to) {
  std::replace(first, last, from, to);
}

void __std_reverse_trivially_swappable_1(u8* first, u8* last) { std::reverse(first, last); }
void __std_reverse_trivially_swappable_4(u32* first, u32* last) { std::reverse(first, last); }
void __std_reverse_trivially_swappable_8(u64* first, u64* last) { std::reverse(first, last); }
void __std_reverse_copy_trivially_copyable_1(u8* first, u8* last, u8* out) {
  std::reverse_copy(first, last, out);
}
void __std_swap_ranges_trivially_swappable_noalias(u8* first, u8* last, u8* other) {
  std::swap_ranges(first, last, other);
}

}  // extern "C"
