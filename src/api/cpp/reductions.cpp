#include <cmath>

#include "api/cpp/calls.h"

namespace af {
namespace {

using namespace calls;

// A double would lose some of their digits.
bool has_longs(const array& in) { return in.type() == s64 || in.type() == u64; }

long long first_long(const array& in) {
  if (in.type() == s32) return in.scalar<int>();
  return in.type() == u32 ? in.scalar<unsigned>() : in.as(s64).scalar<long long>();
}

// A reduction over the whole array, by its two C functions. Integers wrap into an integer T.
template <class T, class ToNumber, class ToArray, class... Arguments>
T whole(ToNumber to_number, ToArray to_array, const array& in, Arguments... arguments) {
  if constexpr (std::is_same_v<T, array>) {
    return make(to_array, in, arguments...);
  } else {
    if constexpr (std::is_integral_v<T>) {
      // A total in 32 bits is quicker, and has all the digits that such a T keeps.
      if (has_longs(in) || (sizeof(T) <= 4 && in.isinteger()) ||
          (std::is_same_v<T, char> && in.isbool()))
        return static_cast<T>(first_long(make(to_array, in, arguments...)));
      if (in.isinteger()) {
        const auto rough = fetch_number<double>(to_number, in, arguments...);
        if (std::abs(rough) < 0x1p53) return static_cast<T>(static_cast<long long>(rough));
        return static_cast<T>(first_long(make(to_array, in.as(s64), arguments...)));
      }
    }
    return fetch_number<T>(to_number, in, arguments...);
  }
}

template <class T, class Locate>
T located(Locate locate, unsigned* idx, const array& in) {
  if constexpr (std::is_integral_v<T>) {
    if (in.isinteger()) {
      const auto rough = fetch_number<long long>(locate, idx, in);
      return static_cast<T>(has_longs(in) ? first_long(in(seq(*idx, *idx))) : rough);
    }
  }
  return fetch_number<T>(locate, idx, in);
}

}  // namespace

array sum(const array& in, int dim) { return make(af_sum, in, resolved(in, dim)); }
array product(const array& in, int dim) { return make(af_product, in, resolved(in, dim)); }
array min(const array& in, int dim) { return make(af_min, in, resolved(in, dim)); }
array max(const array& in, int dim) { return make(af_max, in, resolved(in, dim)); }
array allTrue(const array& in, int dim) { return make(af_all_true, in, resolved(in, dim)); }
array anyTrue(const array& in, int dim) { return make(af_any_true, in, resolved(in, dim)); }
array count(const array& in, int dim) { return make(af_count, in, resolved(in, dim)); }
array sum(const array& in, int dim, double nanval) {
  return make(af_sum_nan, in, resolved(in, dim), nanval);
}
array product(const array& in, int dim, double nanval) {
  return make(af_product_nan, in, resolved(in, dim), nanval);
}
void min(array& val, array& idx, const array& in, int dim) {
  make_two(af_imin, val, idx, in, resolved(in, dim));
}
void max(array& val, array& idx, const array& in, int dim) {
  make_two(af_imax, val, idx, in, resolved(in, dim));
}
void max(array& val, array& idx, const array& in, const array& ragged_len, int dim) {
  make_two(af_max_ragged, val, idx, in, ragged_len, resolved(in, dim));
}

template <typename T>
T sum(const array& in) {
  return whole<T>(af_sum_all, af_sum_all_array, in);
}
template <typename T>
T product(const array& in) {
  return whole<T>(af_product_all, af_product_all_array, in);
}
template <typename T>
T min(const array& in) {
  return whole<T>(af_min_all, af_min_all_array, in);
}
template <typename T>
T max(const array& in) {
  return whole<T>(af_max_all, af_max_all_array, in);
}
template <typename T>
T allTrue(const array& in) {
  return whole<T>(af_all_true_all, af_all_true_all_array, in);
}
template <typename T>
T anyTrue(const array& in) {
  return whole<T>(af_any_true_all, af_any_true_all_array, in);
}
template <typename T>
T count(const array& in) {
  if constexpr (std::is_same_v<T, array>) {
    return make(af_count_all_array, in);
  } else {
    return fetch_number<T>(af_count_all, in);
  }
}
template <typename T>
T sum(const array& in, double nanval) {
  return whole<T>(af_sum_nan_all, af_sum_nan_all_array, in, nanval);
}
template <typename T>
T product(const array& in, double nanval) {
  return whole<T>(af_product_nan_all, af_product_nan_all_array, in, nanval);
}
template <typename T>
void min(T* val, unsigned* idx, const array& in) {
  not_null(val, "min: val");
  *val = located<T>(af_imin_all, idx, in);
}
template <typename T>
void max(T* val, unsigned* idx, const array& in) {
  not_null(val, "max: val");
  *val = located<T>(af_imax_all, idx, in);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE_REDUCTIONS(Type)             \
  template Type sum<Type>(const array&);         \
  template Type product<Type>(const array&);     \
  template Type min<Type>(const array&);         \
  template Type max<Type>(const array&);         \
  template Type allTrue<Type>(const array&);     \
  template Type anyTrue<Type>(const array&);     \
  template Type count<Type>(const array&);       \
  template Type sum<Type>(const array&, double); \
  template Type product<Type>(const array&, double);
// clang-format off
#define INSTANTIATE_ALL(Type) \
  INSTANTIATE_REDUCTIONS(Type) \
  template void min<Type>(Type*, unsigned*, const array&); \
  template void max<Type>(Type*, unsigned*, const array&);
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
KILN_FOR_EACH_ELEMENT(INSTANTIATE_ALL)
INSTANTIATE_REDUCTIONS(long)
INSTANTIATE_REDUCTIONS(unsigned long)
INSTANTIATE_REDUCTIONS(array)
template bool allTrue<bool>(const array&);
template bool anyTrue<bool>(const array&);

}  // namespace af
