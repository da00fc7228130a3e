// What the special functions are built from: polynomials, branches, and logarithms that keep their
// digits. All work on traced floats of either precision, and can be differentiated.
#pragma once

#include <vector>

#include "ir/builder.h"

#include <limits>

namespace kiln::ops::special {

using ir::Op;
using ir::Value;

// Coefficients are worked out in this type when a function is first used, so there are no tables.
using Wide = long double;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// Chebyshev's series for a smooth function on an interval, from its values at 64 nodes. It stops
// where the terms no longer show in the argument's type.
class Fit {
 public:
  Fit(Wide low, Wide high, const std::function<Wide(Wide)>& function);
  Value operator()(Value x) const;

 private:
  double centre_, scale_;
  std::vector<double> coefficients_;
};

// The constant term comes first.
Value polynomial(Value x, std::span<const double> coefficients);

// A value of the model's type, from the first case that holds. A thread works out only that one.
class Cases {
 public:
  explicit Cases(Value model);

  Cases& when(Value condition, const std::function<Value()>& value);
  Value otherwise(const std::function<Value()>& value);

 private:
  ir::Variable result_;
  Value is_open_;
};

inline Value exp(Value x) { return apply(Op::exp, x); }
inline Value expm1(Value x) { return apply(Op::expm1, x); }
inline Value log(Value x) { return apply(Op::log, x); }
inline Value sqrt(Value x) { return apply(Op::sqrt, x); }
inline Value sin(Value x) { return apply(Op::sin, x); }
inline Value cos(Value x) { return apply(Op::cos, x); }
inline Value floor(Value x) { return apply(Op::floor, x); }
inline Value is_nan(Value x) { return not_equal(x, x); }
inline Value is_whole(Value x) { return equal(x, floor(x)); }
// Its slope at 0 is 1, which suits a function that is made of two halves.
inline Value distance(Value x) { return select(x < 0, -x, x); }
// The gap between 1 and the next number of this value's type.
inline double epsilon(Value x) { return x.type() == DType::f64 ? 0x1p-52 : 0x1p-23; }

// log(1 + x), within 2 ulp. Unlike the C library's, it vectorises.
Value log_one_plus(Value x);
// (x - log(1 + x)) / x^2, for |x| <= 1/2.
Value log_deficit(Value x);
// log Γ(z) less Stirling's (z - 1/2) log z - z + log(2π) / 2, to `terms` of at most 8. With all
// eight the error is under 2e-18 for z >= 10.
Value stirling_tail(Value z, int terms = 8);

// B(2), B(4) and so on.
inline constexpr std::array<Wide, 10> bernoulli = {
    1.0L / 6,       -1.0L / 30, 1.0L / 42,      -1.0L / 30,     5.0L / 66,
    -691.0L / 2730, 7.0L / 6,   -3617.0L / 510, 43867.0L / 798, -174611.0L / 330};

}  // namespace kiln::ops::special
