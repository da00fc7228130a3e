// One draw from each distribution, without its location and scale. Parameters are in range, or NaN.
#pragma once

#include "ops/random/source.h"

namespace kiln::ops::laws {

using namespace special;
using Source = const RandomSource&;

// Their distribution functions are inverted, so they are smooth in their parameters.
Value exponential(Source source);
Value cauchy(Source source);
Value gumbel(Source source);
Value laplace(Source source);
Value logistic(Source source);
Value rayleigh(Source source);
Value lognormal(Source source, Value mean, Value sigma);
Value pareto(Source source, Value a);
Value power(Source source, Value a);
Value weibull(Source source, Value a);
Value triangular(Source source, Value mode);

// These choose among candidates.
Value gamma(Source source, Value shape);
Value log_gamma(Source source, Value shape);
Value beta(Source source, Value a, Value b);
Value fisher(Source source, Value upper, Value lower);
Value student(Source source, Value freedom);
Value noncentral_chisquare(Source source, Value freedom, Value shift);
Value noncentral_fisher(Source source, Value upper, Value lower, Value shift);
Value von_mises(Source source, Value centre, Value concentration);
Value wald(Source source, Value mean, Value scale);

// Whole numbers, as floats.
Value geometric(Source source, Value p);
Value logarithmic(Source source, Value p);
Value zipf(Source source, Value a);
Value poisson(Source source, Value mean);
Value binomial(Source source, Value n, Value p);
Value negative_binomial(Source source, Value n, Value p);
Value hypergeometric(Source source, Value good, Value bad, Value taken);

}  // namespace kiln::ops::laws
