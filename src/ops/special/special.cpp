#include "ops/special/special.h"

#include <numbers>

#include "base/error.h"
#include "exec/tracing.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/special/formulas.h"

namespace kiln::ops {
namespace special {
namespace {

// 0 for x = 0, unless the logarithm's argument is NaN. The slope in x stays where it is finite.
Value times_logarithm(Value x, Value argument, Value logarithm) {
  return select(equal(x, 0) & !is_nan(argument) & is_nan(x * logarithm), 0, x * logarithm);
}

Value xlogy(Value x, Value y) { return times_logarithm(x, y, log(y)); }
Value xlog1py(Value x, Value y) { return times_logarithm(x, y, log_one_plus(y)); }
Value entr(Value x) { return select(x < 0, -infinity, 0 - xlogy(x, x)); }

Value rel_entr(Value x, Value y) {
  const Value ratio = x / y;
  const Value logarithm =
      Cases(x)
          .when((ratio > 1e-30) & (ratio < 1e30),
                [&] { return select(ratio > 0.5, log_one_plus((x - y) / y), log(ratio)); })
          .otherwise([&] { return log(x) - log(y); });
  const Value edge = select(equal(x, 0) & (y >= 0), like(x, 0), infinity);
  return select(((x > 0) & (y > 0)) | is_nan(x) | is_nan(y), x * logarithm, edge);
}

Value kl_div(Value x, Value y) {
  const Value entropy = rel_entr(x, y);
  return select(((x < 0) | (y <= 0)) & !is_nan(x + y), entropy, entropy + (y - x));
}

Value logit(Value p) {
  const Value size = log_one_plus(distance(2 * p - 1) / select(p < 0.5, p, 1 - p));
  return select(p < 0.5, -size, size);
}

Value log_expit(Value x) { return select(x < 0, x, 0) - log_one_plus(exp(-distance(x))); }

// Near 0, the quotient's derivative would cancel.
Value exprel(Value x) {
  constexpr std::array series = {1.0, 1 / 2.0, 1 / 6.0, 1 / 24.0, 1 / 120.0, 1 / 720.0, 1 / 5040.0};
  return select(distance(x) < 0.01, polynomial(x, series),
                select(equal(x, infinity), x, expm1(x) / x));
}

Value power_transform(Value logarithm, Value power) {
  const Value product = power * logarithm;
  return select(distance(product) < 1, logarithm * exprel(product),
                select(equal(power, 0), logarithm, expm1(product) / power));
}

Value inverse_power_logarithm(Value y, Value power) {
  const Value product = power * y;
  return select(distance(product) < 0.5, y * (1 - product * log_deficit(product)),
                select(equal(power, 0), y, log_one_plus(product) / power));
}

Value huber(Value delta, Value r) {
  const Value size = distance(r);
  return select(delta < 0, infinity,
                select(size <= delta, 0.5 * r * r, delta * (size - 0.5 * delta)));
}

Value pseudo_huber(Value delta, Value r) {
  const Value loss = r * (r / (1 + apply(Op::hypot, r / delta, 1)));
  const Value is_endless = equal(distance(r), infinity) & (delta > 0);
  return select((delta < 0) | is_endless, infinity, select(equal(delta, 0), 0, loss));
}

// exp(|x|) is taken in halves, since it overflows before the product does.
Value bessel_i(int order, Value x) {
  const Value half = exp(0.5 * apply(Op::fabs, x));
  return half * scaled_bessel_i(order, x) * half;
}

Value bessel_k(int order, Value x) { return scaled_bessel_k(order, x) * exp(-x); }

// The complete elliptic integrals, by the arithmetic-geometric mean.
Value elliptic(int kind, Value m) {
  Value a = like(m, 1);
  Value b = sqrt(1 - m);
  Value gap = m;  // a^2 - b^2
  Value rest = 1 - 0.5 * m;
  for (int step = 0; step < 12; ++step) {
    const Value mean = 0.5 * (a + b);
    const Value half_difference = 0.25 * gap / mean;
    b = sqrt(a * b);
    a = mean;
    gap = half_difference * half_difference;
    rest = rest - (1 << step) * gap;
  }
  const Value first = std::numbers::pi / 2 / a;
  if (kind == 1) return select(equal(m, 1), infinity, select(equal(m, -infinity), 0, first));
  return select(equal(m, 1), 1, select(equal(m, -infinity), infinity, first * rest));
}

template <Value (*function)(int, Value), int number>
Value numbered(Value x) {
  return function(number, x);
}

template <class... Values>
Value called(Value (*function)(Values...), std::span<const Number> operands) {
  if (operands.size() != sizeof...(Values)) bug("a function got {} operands", operands.size());
  return [&]<size_t... position>(std::index_sequence<position...>) {
    return function(operands[position].real...);
  }
  (std::index_sequence_for<Values...>());
}

// One that `cancels` works in doubles, on a device that has them.
enum class Digits { kept, cancel };

struct Entry {
  Formula formula;
  Digits digits;
};

template <auto function>
constexpr Entry entry(const char* name, Digits digits = Digits::kept) {
  const auto trace = [](std::span<const Number> operands, DType /*result*/) -> Number {
    return called(function, operands);
  };
  return {{.name = name, .trace = trace}, digits};
}

Value boxcox(Value x, Value power) { return power_transform(log(x), power); }
Value boxcox1p(Value x, Value power) { return power_transform(log_one_plus(x), power); }
Value inv_boxcox(Value y, Value power) { return exp(inverse_power_logarithm(y, power)); }
Value inv_boxcox1p(Value y, Value power) { return expm1(inverse_power_logarithm(y, power)); }

constexpr std::array entries = {
    entry<erfcx>("erfcx"),
    entry<erfinv>("erfinv"),
    entry<erfcinv>("erfcinv"),
    entry<ndtr>("ndtr"),
    entry<log_ndtr>("log_ndtr"),
    entry<ndtri>("ndtri"),
    entry<gamma>("gamma"),
    entry<digamma>("psi"),
    entry<rgamma>("rgamma"),
    entry<gammasgn>("gammasgn"),
    entry<beta>("beta", Digits::cancel),
    entry<betaln>("betaln", Digits::cancel),
    entry<poch>("poch", Digits::cancel),
    entry<smooth_poch>("smooth_poch", Digits::cancel),
    entry<binom>("binom", Digits::cancel),
    entry<smooth_binom>("smooth_binom", Digits::cancel),
    entry<hurwitz_zeta>("hurwitz_zeta", Digits::cancel),
    entry<riemann_zeta>("riemann_zeta", Digits::cancel),
    entry<gammainc>("gammainc", Digits::cancel),
    entry<gammaincc>("gammaincc", Digits::cancel),
    entry<betainc>("betainc", Digits::cancel),
    entry<betaincc>("betaincc", Digits::cancel),
    entry<stdtr>("stdtr", Digits::cancel),
    entry<numbered<bessel_j, 0>>("j0"),
    entry<numbered<bessel_j, 1>>("j1"),
    entry<numbered<bessel_y, 0>>("y0"),
    entry<numbered<bessel_y, 1>>("y1"),
    entry<numbered<bessel_i, 0>>("i0"),
    entry<numbered<bessel_i, 1>>("i1"),
    entry<numbered<scaled_bessel_i, 0>>("i0e"),
    entry<numbered<scaled_bessel_i, 1>>("i1e"),
    entry<numbered<bessel_k, 0>>("k0"),
    entry<numbered<bessel_k, 1>>("k1"),
    entry<numbered<scaled_bessel_k, 0>>("k0e"),
    entry<numbered<scaled_bessel_k, 1>>("k1e"),
    entry<numbered<elliptic, 1>>("ellipk"),
    entry<numbered<elliptic, 2>>("ellipe"),
    entry<xlogy>("xlogy"),
    entry<xlog1py>("xlog1py"),
    entry<entr>("entr"),
    entry<rel_entr>("rel_entr"),
    entry<kl_div>("kl_div"),
    entry<logit>("logit"),
    entry<log_expit>("log_expit"),
    entry<exprel>("exprel"),
    entry<boxcox>("boxcox"),
    entry<boxcox1p>("boxcox1p"),
    entry<inv_boxcox>("inv_boxcox"),
    entry<inv_boxcox1p>("inv_boxcox1p"),
    entry<huber>("huber"),
    entry<pseudo_huber>("pseudo_huber"),
};

Array mapped(std::string_view name, DType type, std::span<const Array> operands) {
  const auto found =
      std::ranges::find(entries, name, [](const Entry& each) { return each.formula.name; });
  if (found == entries.end()) bug("no special function is called {}", name);
  const bool widens = found->digits == Digits::cancel && operands[0].device().target().has_doubles;
  std::vector<Array> converted;
  for (const Array& operand : operands)
    converted.push_back(cast(operand, widens ? DType::f64 : type));
  std::vector<const Array*> pointers;
  for (const Array& operand : converted) pointers.push_back(&operand);
  return map_many(found->formula, type, pointers);
}

}  // namespace
}  // namespace special

Array special_function(std::string_view name, DType type, std::span<const Array> operands) {
  const bool has_smooth_form = name == "binom" || name == "poch";
  if (!has_smooth_form || !is_traced(operands[0], operands[1]))
    return special::mapped(name, type, operands);
  return with_gradient_of(special::mapped("smooth_" + std::string(name), type, operands),
                          stop_gradient(special::mapped(name, type, operands)));
}

}  // namespace kiln::ops
