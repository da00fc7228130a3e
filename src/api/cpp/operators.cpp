// The operators of arrays. The ABI has a separate overload for each type of number.
#include "api/cpp/calls.h"

namespace af {
namespace {

using namespace calls;

// The number as an array, of the type that it takes beside `other`.
template <class Number>
array operand(const Number& value, const array& other) {
  const dtype type = other.type();
  dtype own = type_of<Number>();
  if (is_complex<Number>) {
    own = type == f64 || type == c64 ? c64 : c32;
  } else if (type == f32 || type == f64 || type == c32 || type == c64 || own == b8) {
    own = type;
  } else if (std::is_floating_point_v<Number>) {
    own = is_narrow_float(type) ? type : f32;
  }
  return constant(value, 1, own);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_SCALAR_OPERATOR(Result, op, Type)                                             \
  Result operator op(const array& lhs, const Type& rhs) { return lhs op operand(rhs, lhs); } \
  Result operator op(const Type& lhs, const array& rhs) { return operand(lhs, rhs) op rhs; }
#define DEFINE_OPERATOR(op, function)                                                              \
  array operator op(const array& lhs, const array& rhs) { return make(function, lhs, rhs, true); } \
  AF_FOR_EACH_SCALAR(DEFINE_SCALAR_OPERATOR, array, op)

#define DEFINE_ASSIGNMENT(Class, op, Type) \
  Class& Class::operator op(const Type& val) { return *this op constant_like(*this, val); }
#define DEFINE_UPDATES(update, op)                                                 \
  array& array::operator update(const array& val) { return *this = *this op val; } \
  AF_FOR_EACH_SCALAR(DEFINE_ASSIGNMENT, array, update)
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
DEFINE_OPERATOR(+, af_add)
DEFINE_OPERATOR(-, af_sub)
DEFINE_OPERATOR(*, af_mul)
DEFINE_OPERATOR(/, af_div)
DEFINE_OPERATOR(%, af_mod)
DEFINE_OPERATOR(==, af_eq)
DEFINE_OPERATOR(!=, af_neq)
DEFINE_OPERATOR(<, af_lt)
DEFINE_OPERATOR(<=, af_le)
DEFINE_OPERATOR(>, af_gt)
DEFINE_OPERATOR(>=, af_ge)
DEFINE_OPERATOR(&&, af_and)
DEFINE_OPERATOR(||, af_or)
DEFINE_OPERATOR(&, af_bitand)
DEFINE_OPERATOR(|, af_bitor)
DEFINE_OPERATOR(^, af_bitxor)
DEFINE_OPERATOR(<<, af_bitshiftl)
DEFINE_OPERATOR(>>, af_bitshiftr)

AF_FOR_EACH_SCALAR(DEFINE_ASSIGNMENT, array, =)
DEFINE_UPDATES(+=, +)
DEFINE_UPDATES(-=, -)
DEFINE_UPDATES(*=, *)
DEFINE_UPDATES(/=, /)
// clang-format on

array array::operator-() const { return constant(0, 1, type()) - *this; }
array array::operator!() const { return make(af_not, arr); }
array array::operator~() const { return make(af_bitnot, arr); }

#undef DEFINE_ASSIGNMENT
#undef DEFINE_UPDATES
#undef DEFINE_OPERATOR

}  // namespace af
