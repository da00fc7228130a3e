// The special functions of traced numbers, under SciPy's names. Bounds are on the relative error in
// doubles, away from a function's zeros unless stated. Tests hold the functions to them.
#pragma once

#include "ops/special/series.h"

namespace kiln::ops::special {

// Within 4e-15, down to the least normal number.
Value erfcx(Value x);
Value erfinv(Value y);
Value erfcinv(Value y);
Value ndtr(Value x);
Value log_ndtr(Value x);
Value ndtri(Value p);

// Within 4e-15. Gamma is 0 below -171.6. Beside its positive zero, digamma is off by under 1e-18.
Value gamma(Value x);
Value digamma(Value x);
Value rgamma(Value x);
Value gammasgn(Value x);
// Within 1e-14 times the greater of 1 and the logarithm of the result's size.
Value beta(Value a, Value b);
Value betaln(Value a, Value b);
Value smooth_binom(Value n, Value k);
Value smooth_poch(Value z, Value m);
// The same, but as products of up to 32 factors where they can be. So they are exact for small
// whole numbers, but their slopes are not right there.
Value binom(Value n, Value k);
Value poch(Value z, Value m);
// Within 1e-13. Hurwitz's gives NaN for q below -10^5, since it takes a step for each unit.
Value hurwitz_zeta(Value s, Value q);
Value riemann_zeta(Value s);

// Within 1e-12, in both tails.
Value gammainc(Value a, Value x);
Value gammaincc(Value a, Value x);
// Within 1e-12 + 1e-15 (a + b). The work grows with the lesser of the two, and past about 10^13
// the result near the mean is NaN.
Value betainc(Value a, Value b, Value x);
Value betaincc(Value a, Value b, Value x);
Value stdtr(Value freedom, Value t);

// Bessel's functions of order 0 or 1, within 4e-15: for J and Y, of the size of their swing.
Value bessel_j(int order, Value x);
Value bessel_y(int order, Value x);
Value scaled_bessel_i(int order, Value x);  // Times exp(-|x|).
Value scaled_bessel_k(int order, Value x);  // Times exp(x).

}  // namespace kiln::ops::special
