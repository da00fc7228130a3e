#include <cmath>
#include <complex>

#include "support/naive.h"

namespace {

using af::array;
using naive::holds;
using Complex = std::complex<double>;

struct Function {
  const char* name;
  array (*on_device)(const array&);
  double (*on_reals)(double);
  Complex (*on_complex)(const Complex&) = nullptr;
};

const Function functions[] = {
    {"sqrt", af::sqrt, std::sqrt, std::sqrt},
    {"exp", af::exp, std::exp, std::exp},
    {"log", af::log, std::log, std::log},
    {"sin", af::sin, std::sin, std::sin},
    {"cos", af::cos, std::cos, std::cos},
    {"tan", af::tan, std::tan, std::tan},
    {"asin", af::asin, std::asin, std::asin},
    {"acos", af::acos, std::acos, std::acos},
    {"atan", af::atan, std::atan, std::atan},
    {"sinh", af::sinh, std::sinh, std::sinh},
    {"cosh", af::cosh, std::cosh, std::cosh},
    {"tanh", af::tanh, std::tanh, std::tanh},
    {"asinh", af::asinh, std::asinh, std::asinh},
    {"acosh", af::acosh, std::acosh, std::acosh},
    {"atanh", af::atanh, std::atanh, std::atanh},
    {"cbrt", af::cbrt, std::cbrt},
    {"expm1", af::expm1, std::expm1},
    {"log1p", af::log1p, std::log1p},
    {"log2", af::log2, std::log2},
    {"log10", af::log10, std::log10},
    {"erf", af::erf, std::erf},
    {"erfc", af::erfc, std::erfc},
    {"tgamma", af::tgamma, std::tgamma},
    {"lgamma", af::lgamma, std::lgamma},
    {"floor", af::floor, std::floor},
    {"ceil", af::ceil, std::ceil},
    {"round", af::round, std::round},
    {"trunc", af::trunc, std::trunc},
};

TEST(Maths, RealFunctionsMatchTheCLibrary) {
  const naive::Array x = {10, {-2.5, -0.75, 0, 0.125, 0.5, 1.5, 3.25, NAN, INFINITY, -1.25}};
  for (const Function& function : functions) {
    const naive::Array wanted =
        naive::generate(x.dims, [&](const naive::At& at) { return function.on_reals(x[at]); });
    for (const auto& [type, tolerance] : {std::pair(f16, 1e-3), {f32, 1e-6}, {f64, 1e-14}}) {
      const array got = function.on_device(naive::to_device(x, type));
      EXPECT_EQ(got.type(), type);
      EXPECT_TRUE(naive::matches(got, wanted, tolerance)) << function.name << " of type " << type;
    }
  }
}

TEST(Maths, ComplexFunctionsTakePrincipalBranches) {
  const std::vector<Complex> z = {{0.3, 0.4}, {-1.5, 2},  {-2, -0.7}, {3, -4},
                                  {-3, 0.0},  {-3, -0.0}, {2, 0},     {0, 2}};
  const array on_device(static_cast<dim_t>(z.size()),
                        reinterpret_cast<const af::cdouble*>(z.data()));
  for (const Function& function : functions) {
    if (function.on_complex == nullptr) continue;
    std::vector<Complex> got(z.size());
    function.on_device(on_device).host(got.data());
    for (size_t index = 0; index < z.size(); ++index) {
      const Complex wanted = function.on_complex(z[index]);
      EXPECT_LE(std::abs(got[index] - wanted), 1e-14 * std::abs(wanted))
          << function.name << z[index];
    }
  }
}

TEST(Maths, ComplexDivisionDoesNotOverflow) {
  const array large = af::constant(af::cfloat(3e30F, 4e30F), 1);
  EXPECT_EQ((large / large).scalar<af::cfloat>(), af::cfloat(1, 0));
}

TEST(Maths, ArithmeticWorksOnEveryType) {
  for (const af::dtype type : naive::real_types) {
    const array a = array{7, 20, 6}.as(type);
    const array b = array{2, 5, 6}.as(type);
    const array result = (a + b) * b - a / b * b + af::min(a, b) + af::mod(a, b);
    EXPECT_EQ(result.type(), type);
    EXPECT_TRUE(holds(result, {a.isfloating() ? 14.0 : 15.0, 110, 72})) << type;
  }
  for (const af::dtype type : {c32, c64}) {
    const array z = af::constant(af::cdouble(1, 2), 1, type);
    EXPECT_TRUE(holds(af::join(0, af::real(z * z + 1), af::imag(z * z + 1)), {-2, 4}));
  }
}

TEST(Maths, TypesPromoteAsInArrayFire) {
  const auto of = [](af::dtype type) { return af::constant(1, 1, type); };
  EXPECT_EQ((of(u8) + of(u8)).type(), u8);
  EXPECT_EQ((of(s32) + of(u32)).type(), u32);
  EXPECT_EQ((of(s64) + of(f16)).type(), f16);
  EXPECT_EQ((of(f64) + of(c32)).type(), c64);
  EXPECT_EQ((of(u8) + 1).type(), s32);
  EXPECT_EQ((of(s64) * 0.5).type(), f32);
  EXPECT_EQ((of(f16) * 0.5).type(), f16);
  EXPECT_EQ((of(f32) * af::cdouble(0, 1)).type(), c32);
  EXPECT_EQ(af::abs(of(s64)).type(), f32);
  array whole = of(s32);
  EXPECT_TRUE(holds(whole *= 0.5, {0}));
}

TEST(Maths, LongConstantsKeepEveryDigit) {
  constexpr long long odd = (1LL << 60) + 1;
  EXPECT_EQ((af::constant(odd, 1) + odd).scalar<long long>(), 2 * odd);
  EXPECT_EQ(af::sum<long long>(af::constant(odd, 3)), 3 * odd);
}

TEST(Maths, AnyNonZeroByteIsTrue) {
  const char bytes[] = {0, 2, '\xff'};
  const array truths(3, bytes);
  EXPECT_TRUE(holds(!truths, {1, 0, 0}));
  EXPECT_EQ(af::count<int>(truths && truths), 2);
}

}  // namespace
