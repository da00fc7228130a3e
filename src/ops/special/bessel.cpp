// Bessel's functions of orders 0 and 1. Near 0 they are fits to the power series, and further out
// to Hankel's integral, in the reciprocal of x.
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

#include "ops/special/formulas.h"

namespace kiln::ops::special {
namespace {

// The sum of u^k / (k! (k + order)!), each term perhaps times ψ(k + 1) + ψ(k + order + 1).
Wide bessel_series(int order, Wide u, bool has_digammas) {
  Wide total = 0;
  Wide term = 1;
  Wide digammas = order - 2 * std::numbers::egamma_v<Wide>;
  for (int k = 1; k < 100; ++k) {
    total += has_digammas ? term * digammas : term;
    term *= u / (k * (k + order));
    digammas += 1.0L / k + 1.0L / (k + order);
  }
  return total;
}

// K(1 / t) over its leading term, by the trapezium rule. An imaginary t gives J's and Y's factors.
std::complex<Wide> hankel_factor(int order, std::complex<Wide> t) {
  constexpr Wide step = 0.125;
  std::complex<Wide> total = 0;
  for (int node = -60; node <= 60; ++node) {
    const Wide u = node * step * node * step;
    const std::complex<Wide> root = std::sqrt(1.0L + t * (u / 2));
    total += std::exp(-u) * (order == 0 ? 1.0L / root : 2 * u * root);
  }
  return total * step * std::numbers::inv_sqrtpi_v<Wide>;
}

// I(x) exp(-x) sqrt(2πx).
Wide modified_factor(int order, Wide x) {
  if (x < 30) {
    return bessel_series(order, x * x / 4, false) * std::pow(x / 2, order) * std::exp(-x) *
           std::sqrt(2 * std::numbers::pi_v<Wide> * x);
  }
  Wide total = 0;
  Wide term = 1;
  for (int k = 1; k < 40; ++k) {
    total += term;
    term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
  }
  return total;
}

// The fit for this order to `function(order, t)`. Each lambda has its own pair.
template <class Function>
const Fit& fit_for(int order, Wide low, Wide high, Function function) {
  static const auto* const fits = new std::array{Fit(low, high, std::bind_front(function, 0)),
                                                 Fit(low, high, std::bind_front(function, 1))};
  return fits->at(order);
}

Value half_power(int order, Value x) { return order == 0 ? like(x, 1) : 0.5 * x; }

constexpr double swings_from = 5;

Value near_j(int order, Value x) {
  const Fit& fit = fit_for(order, 0, swings_from * swings_from,
                           [](int n, Wide square) { return bessel_series(n, -square / 4, false); });
  return half_power(order, x) * fit(x * x);
}

// J or Y. The phase is turned by sums of sines and cosines, so it is exact for any x.
Value swing(int order, Value x, bool is_second_kind) {
  constexpr double end = 1 / (swings_from * swings_from);
  const Fit& real = fit_for(order, 0, end, [](int n, Wide square) {
    return hankel_factor(n, {0, std::sqrt(square)}).real();
  });
  const Fit& imaginary = fit_for(order, 0, end, [](int n, Wide square) {
    return hankel_factor(n, {0, std::sqrt(square)}).imag() / std::sqrt(square);
  });
  Value cosine = cos(x) + sin(x);
  Value sine = sin(x) - cos(x);
  for (int turn = 0; turn < order + (is_second_kind ? 1 : 0); ++turn)
    sine = -std::exchange(cosine, sine);
  const Value t = 1 / x;
  return (real(t * t) * cosine - t * imaginary(t * t) * sine) * std::numbers::inv_sqrtpi / sqrt(x);
}

}  // namespace

Value bessel_j(int order, Value x) {
  return Cases(x).when(distance(x) < swings_from, [&] { return near_j(order, x); }).otherwise([&] {
    const Value right = swing(order, distance(x), false);
    return order == 0 ? right : select(x < 0, -right, right);
  });
}

Value bessel_y(int order, Value x) {
  const Fit& rest = fit_for(order, 0, swings_from * swings_from,
                            [](int n, Wide square) { return bessel_series(n, -square / 4, true); });
  const auto near = [&] {
    const Value sum = 2 * log(0.5 * x) * near_j(order, x) - half_power(order, x) * rest(x * x);
    return select(equal(x, 0), -infinity, (order == 0 ? sum : sum - 2 / x) * std::numbers::inv_pi);
  };
  return Cases(x).when(x < swings_from, near).otherwise([&] { return swing(order, x, true); });
}

Value scaled_bessel_i(int order, Value x) {
  constexpr double knee = 8;
  // Its factor in x keeps the fit's range small, and so its relative error.
  const Fit& near = fit_for(order, 0, knee, [](int n, Wide at) {
    return bessel_series(n, at * at / 4, false) * std::exp(-at) * (1 + (n + 1) * at / 2);
  });
  const Fit& far =
      fit_for(order, 0, 1 / knee, [](int n, Wide t) { return modified_factor(n, 1 / t); });
  const Value size = apply(Op::fabs, x);
  return Cases(x)
      .when(size < knee,
            [&] { return half_power(order, x) * near(size) / (1 + (order + 1) * 0.5 * size); })
      .otherwise([&] {
        const Value right = far(1 / size) / sqrt(size) * (1 / std::sqrt(2 * std::numbers::pi));
        return order == 0 ? right : select(x < 0, -right, right);
      });
}

Value scaled_bessel_k(int order, Value x) {
  const Fit& plain =
      fit_for(order, 0, 1, [](int n, Wide square) { return bessel_series(n, square / 4, false); });
  const Fit& rest =
      fit_for(order, 0, 1, [](int n, Wide square) { return bessel_series(n, square / 4, true); });
  const Fit& far = fit_for(order, 0, 1, [](int n, Wide t) { return hankel_factor(n, t).real(); });
  const auto near = [&] {
    const Value sum = half_power(order, x) * (0.5 * rest(x * x) - log(0.5 * x) * plain(x * x));
    return select(equal(x, 0), infinity, exp(x) * (order == 0 ? sum : 1 / x - sum));
  };
  return Cases(x).when(x < 1, near).otherwise([&] {
    return far(1 / x) * std::sqrt(std::numbers::pi / 2) / sqrt(x);
  });
}

}  // namespace kiln::ops::special
