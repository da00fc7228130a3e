// Numbers on the host.
#include <limits>

#include "api/cpp/calls.h"

namespace af {
namespace {

template <class Result, class Number>
auto standard(const Number& number) {
  using Part = typename dtype_traits<Result>::base_type;
  if constexpr (calls::is_complex<Number>) {
    return std::complex<Part>(number.real, number.imag);
  } else {
    return static_cast<Part>(number);
  }
}

template <class Complex>
std::istream& read(std::istream& stream, Complex& number) {
  auto value = standard<Complex>(number);
  stream >> value;
  number = {value.real(), value.imag()};
  return stream;
}

}  // namespace

const double NaN = std::numeric_limits<double>::quiet_NaN();
const double Inf = std::numeric_limits<double>::infinity();
const double Pi = 3.14159265358979323846;

float real(cfloat val) { return val.real; }
float imag(cfloat val) { return val.imag; }
float abs(const cfloat& val) { return std::hypot(val.real, val.imag); }
cfloat conj(const cfloat& val) { return {val.real, -val.imag}; }
bool operator==(const cfloat& lhs, const cfloat& rhs) {
  return lhs.real == rhs.real && lhs.imag == rhs.imag;
}
bool operator!=(const cfloat& lhs, const cfloat& rhs) { return !(lhs == rhs); }
std::istream& operator>>(std::istream& lhs, cfloat& rhs) { return read(lhs, rhs); }
std::ostream& operator<<(std::ostream& lhs, const cfloat& rhs) {
  return lhs << '(' << rhs.real << ", " << rhs.imag << ')';
}

double real(cdouble val) { return val.real; }
double imag(cdouble val) { return val.imag; }
double abs(const cdouble& val) { return std::hypot(val.real, val.imag); }
cdouble conj(const cdouble& val) { return {val.real, -val.imag}; }
bool operator==(const cdouble& lhs, const cdouble& rhs) {
  return lhs.real == rhs.real && lhs.imag == rhs.imag;
}
bool operator!=(const cdouble& lhs, const cdouble& rhs) { return !(lhs == rhs); }
std::istream& operator>>(std::istream& lhs, cdouble& rhs) { return read(lhs, rhs); }
std::ostream& operator<<(std::ostream& lhs, const cdouble& rhs) {
  return lhs << '(' << rhs.real << " " << rhs.imag << ')';
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_OPERATOR(op, Result, Left, Right)                       \
  Result operator op(const Left& lhs, const Right& rhs) {              \
    const auto value = standard<Result>(lhs) op standard<Result>(rhs); \
    return {value.real(), value.imag()};                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
AF_FOR_EACH_COMPLEX_PAIR(DEFINE_OPERATOR, +)
AF_FOR_EACH_COMPLEX_PAIR(DEFINE_OPERATOR, -)
AF_FOR_EACH_COMPLEX_PAIR(DEFINE_OPERATOR, *)
AF_FOR_EACH_COMPLEX_PAIR(DEFINE_OPERATOR, /)
#undef DEFINE_OPERATOR

}  // namespace af
