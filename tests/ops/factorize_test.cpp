// A residual matrix is measured by its product with random signs, whose length estimates its
// Frobenius norm. LAPACK's tests allow 30 n epsilon, and these 30 sqrt(n) epsilon.
#include <kiln/linear.h>

#include <algorithm>

#include "support/matrix.h"

namespace {

using af::array;
using naive::distance;
using naive::holds;
using naive::length;
using naive::Matrix;
using naive::numbers_of;
using naive::refuses;
using naive::Vector;

enum Kind { plain, ill_conditioned, deficient };

dim_t largest_side() {
  const char* wanted = std::getenv("KILN_TEST_SIDE");
  return wanted != nullptr ? std::stoll(wanted) : 130;
}

class Residuals : public testing::TestWithParam<std::tuple<af::dtype, Kind>> {
 protected:
  const af::dtype type = std::get<0>(GetParam());
  const Kind kind = std::get<1>(GetParam());
  const dim_t most = largest_side();
  const std::vector<af::dim4> squares = {{1, 1}, {9, 9}, {most, most}};
  const std::vector<af::dim4> shapes = {{1, 1}, {9, 4}, {70, 101}, {101, 70}, {most, most}};

  array matrix(const af::dim4& dims) {
    if (kind == plain) return naive::random_array(dims, type, random_);
    const dim_t inner = kind == deficient ? rank_of(dims) : std::min(dims[0], dims[1]);
    const double least = kind == deficient ? 1 : 10 * naive::epsilon(type);
    const array scales = af::pow(least, af::range(af::dim4(inner), 0, f64) / inner).as(type);
    return af::matmul(naive::random_array({dims[0], inner}, type, random_),
                      naive::random_array({inner, dims[1]}, type, random_) * scales);
  }
  static dim_t rank_of(const af::dim4& dims) { return (std::min(dims[0], dims[1]) + 1) / 2; }

  Vector signs(dim_t count) {
    Vector x(count);
    for (naive::Complex& sign : x) sign = random_() % 2 == 0 ? 1 : -1;
    return x;
  }

  double bound(const array& a) const {
    return 30 * std::sqrt(std::max(a.dims(0), a.dims(1))) * naive::epsilon(type) *
           length(numbers_of(a));
  }

  void expect_product(const array& a, const std::vector<array>& factors) {
    const Vector probe = signs(a.dims(1));
    Vector x = probe;
    for (auto factor = factors.rbegin(); factor != factors.rend(); ++factor)
      x = Matrix(*factor) * x;
    EXPECT_LE(distance(x, Matrix(a) * probe), bound(a)) << a.dims();
  }

  void expect_orthonormal(const array& q) {
    expect_product(af::identity(q.dims(1), q.dims(1)), {q.H(), q});
  }

  static array diagonal(const array& values) { return af::diag(values, 0, false); }

 private:
  std::mt19937 random_{1};
};

TEST_P(Residuals, Lu) {
  for (const af::dim4& dims : shapes) {
    const array a = matrix(dims);
    array lower;
    array upper;
    array pivot;
    af::lu(lower, upper, pivot, a);
    expect_product(a(pivot, af::span), {lower, upper});
    EXPECT_LE(af::max<double>(af::abs(lower)), 1.5);
  }
}

TEST_P(Residuals, Qr) {
  for (const af::dim4& dims : shapes) {
    const array a = matrix(dims);
    array q;
    array r;
    array scales;
    af::qr(q, r, scales, a);
    expect_product(a, {q, r});
    expect_orthonormal(q);
  }
}

TEST_P(Residuals, Cholesky) {
  for (const af::dim4& dims : squares) {
    const array root = matrix(dims);
    array a = af::matmul(root.H(), root);
    a += af::identity(dims, type) * (af::norm(a) * 30 * naive::epsilon(type));
    for (const bool is_upper : {false, true}) {
      array factor;
      ASSERT_EQ(af::cholesky(factor, a, is_upper), 0);
      expect_product(a,
                     is_upper ? std::vector{factor.H(), factor} : std::vector{factor, factor.H()});
    }
  }
}

TEST_P(Residuals, Svd) {
  for (const af::dim4& dims : shapes) {
    const array a = matrix(dims);
    const auto [u, s, vt] = kiln::svd(a, dims[0] != 101);
    const af::seq kept(static_cast<double>(s.elements()));
    expect_product(a, {u(af::span, kept), diagonal(s), vt(kept, af::span)});
    expect_orthonormal(u);
    expect_orthonormal(vt.H());
    EXPECT_TRUE(std::ranges::is_sorted(naive::to_host(s).values, std::greater()));
    EXPECT_LE(distance(numbers_of(kiln::svdvals(a)), numbers_of(s)), bound(a));
  }
}

TEST_P(Residuals, Eigenpairs) {
  for (const af::dim4& dims : squares) {
    const array a = matrix(dims);
    const array hermitian = a + a.H();
    const auto [values, vectors] = kiln::eigh(af::lower(hermitian));
    expect_product(hermitian, {vectors, diagonal(values), vectors.H()});
    expect_orthonormal(vectors);
    EXPECT_LE(distance(numbers_of(kiln::eigvalsh(hermitian)), numbers_of(values)),
              bound(hermitian));

    const auto [roots, directions] = kiln::eig(a);
    const Vector probe = signs(dims[0]);
    const Matrix columns(directions);
    EXPECT_LE(distance(Matrix(a) * (columns * probe), columns * (Matrix(diagonal(roots)) * probe)),
              bound(a));
    EXPECT_NEAR(length(columns.numbers), std::sqrt(dims[0]), 1e-3);
  }
}

TEST_P(Residuals, Solve) {
  for (const af::dim4& dims : shapes) {
    const array a = matrix(dims);
    if (kind == deficient && dims[0] == dims[1]) continue;
    const Matrix on_host(a);
    const array b = naive::to_device({dims[0]}, on_host * signs(dims[1]), type);
    const Vector x = numbers_of(af::solve(a, b));
    EXPECT_LE(distance(on_host * x, numbers_of(b)), bound(a) * (1 + length(x))) << dims;
  }
}

INSTANTIATE_TEST_SUITE_P(, Residuals,
                         testing::Combine(testing::ValuesIn(naive::floating_types),
                                          testing::Values(plain, ill_conditioned, deficient)));

TEST(Solve, DeficientLeastSquaresHasTheLeastNorm) {
  std::mt19937 random(2);
  for (const af::dim4& dims : {af::dim4(6, 4), af::dim4(300, 80), af::dim4(80, 300)}) {
    const array a = af::matmul(naive::random_array({dims[0], 3}, f32, random),
                               naive::random_array({3, dims[1]}, f32, random));
    // Of all the solutions, only the least lies in the span of the rows.
    const Vector least =
        Matrix(a).adjoint_times(numbers_of(naive::random_array({dims[0]}, f32, random)));
    const array b = naive::to_device({dims[0]}, Matrix(a) * least, f32);
    EXPECT_LE(distance(numbers_of(af::solve(a, b)), least), 1e-4 * length(least));
    EXPECT_LE(distance(numbers_of(af::matmul(af::pinverse(a), b)), least), 1e-4 * length(least));
    EXPECT_EQ(af::rank(a, 1e-3), 3);
  }
  EXPECT_EQ(af::rank(array({2, 2}, {0.F, 0.F, 1.F, 1.F})), 1);
}

// The solution of a full-rank system leaves a residual that is orthogonal to the columns, and lies
// in the span of the rows.
TEST(Solve, LeastSquaresIsOptimalInEachBatch) {
  std::mt19937 random(4);
  for (const af::dtype type : naive::floating_types) {
    for (const af::dim4& dims : {af::dim4(9, 1, 2), af::dim4(1, 9, 2), af::dim4(7, 4, 3),
                                 af::dim4(150, 70, 2), af::dim4(70, 150, 2)}) {
      const array a = naive::random_array(dims, type, random);
      const array weights = naive::random_array({dims[0], 3, dims[2]}, type, random);
      const bool is_tall = dims[0] > dims[1];
      const array spanned = af::matmul(a.H(), weights);
      const array b = is_tall ? weights : af::matmul(a, spanned);
      const array x = af::solve(a, b);
      const array error = is_tall ? af::matmul(a.H(), af::matmul(a, x) - b) : x - spanned;
      EXPECT_LE(length(numbers_of(error)), 100 * naive::epsilon(type) * length(numbers_of(spanned)))
          << dims << ' ' << type;
    }
  }
}

// Each diagonal element is 1, yet the least singular value is about 2^-79.
TEST(Solve, FindsADeficiencyThatTheDiagonalHides) {
  constexpr dim_t side = 80;
  for (const af::dtype type : naive::floating_types) {
    const array ones = af::constant(1, side + 5, side);
    const array tall = (2 * af::identity(ones.dims()) - af::upper(ones)).as(type);
    for (const array& a : {tall, tall.T()}) {
      const array b = af::range(af::dim4(a.dims(0))).as(type);
      const Vector least = numbers_of(af::matmul(af::pinverse(a), b));
      EXPECT_LE(distance(numbers_of(af::solve(a, b)), least), 1e-3 * length(least));
      const array sound = af::identity(a.dims(), type);
      const array both = af::solve(af::join(2, sound, a), b);
      EXPECT_LE(distance(numbers_of(both.slice(1)), least), 1e-3 * length(least));
    }
  }
}

TEST(Solve, LeastSquaresTakesAnyScaleButNoNaN) {
  const array a = array({3, 2}, {1., 1., 1., 0., 1., 2.});
  const array b = array({3}, {1., 2., 6.});
  for (const double scale : {1e-200, 1e-30, 1.0, 1e30, 1e200}) {
    const af::dtype type = std::abs(std::log10(scale)) > 35 ? f64 : f32;
    EXPECT_TRUE(holds(af::solve((a * scale).as(type), (b * scale).as(type)), {0.5, 2.5}, 1e-5));
  }
  EXPECT_TRUE(holds(af::solve(a * 0, b), {0, 0}));
  EXPECT_TRUE(refuses([&] { af::solve(1 / a, b); }, AF_ERR_ARG, {"NaN or an infinity"}));
  EXPECT_TRUE(refuses([&] { af::solve(a / a, b); }, AF_ERR_ARG, {"NaN or an infinity"}));
}

TEST(Solve, TakesBatchesOfAnyCount) {
  std::mt19937 random(3);
  for (const af::dim4& dims :
       {af::dim4(3, 3, 700, 100), af::dim4(20, 20, 70), af::dim4(70, 70, 2, 2)}) {
    for (const af::dtype type : {f64, c64}) {
      const array a = naive::random_array(dims, type, random);
      const array b = naive::random_array({dims[0], 2, 1, dims[3]}, type, random);
      const auto worst = [](const array& difference) {
        return af::max<double>(af::abs(difference));
      };
      EXPECT_LT(worst(af::matmul(a, kiln::inverse(a)) - af::identity(dims, type)), 1e-8);
      EXPECT_LT(worst(af::matmul(a, kiln::solve(a, b)) - b), 1e-8);
      EXPECT_LT(worst(af::matmul(a.slice(0), af::solve(a.slice(0), a)) - a), 1e-8);
      if (dims[2] > 70) continue;
      const auto [u, s, vt] = kiln::svd(a);
      EXPECT_LT(worst(af::matmul(u, s * vt) - a), 1e-12);
    }
  }
}

TEST(Solve, ReusesFactorsAndChecksTheirPivots) {
  array packed;
  array pivots;
  af::lu(packed, pivots, array({2, 2}, {0.F, 2.F, 1.F, 0.F}));
  EXPECT_TRUE(holds(af::solveLU(packed, pivots, array({3.F, 8.F})), {4, 3}));
  EXPECT_TRUE(refuses(
      [&] {
        af::solveLU(packed, array({2, 7}), array({3.F, 8.F}));
      },
      AF_ERR_ARG, {"pivot 1 is 7"}));
}

TEST(Factorize, SaysWhatIsWrongWithTheMatrix) {
  array a = af::identity(100, 100);
  a(70, 70) = -1;
  array factor;
  EXPECT_EQ(af::cholesky(factor, a), 71);
  a(3, 2) = af::NaN;
  EXPECT_TRUE(refuses([&] { kiln::svd(a); }, AF_ERR_ARG, {"NaN"}));
  EXPECT_TRUE(refuses([&] { kiln::eig(a); }, AF_ERR_ARG, {"NaN"}));
}

TEST(Factorize, InPlaceLeavesOtherArraysAlone) {
  const array original = af::eval(array({2, 2}, {4.F, 2.F, 2.F, 10.F}));
  array a = original;
  af::choleskyInPlace(a);
  EXPECT_TRUE(holds(a, {2, 2, 1, 3}));
  EXPECT_TRUE(holds(original, {4, 2, 2, 10}));
}

TEST(Factorize, ARealMatrixHasConjugateEigenvalues) {
  const array values = kiln::eigvals(array({3, 3}, {0., 1., 0., -1., 0., 0., 0., 0., 5.}));
  EXPECT_TRUE(holds(af::sort(af::imag(values)), {-1, 0, 1}));
}

TEST(Determinant, OverflowsOnlyIfItsValueDoes) {
  const array leads =
      af::join(0, af::constant(1e30, 40), af::constant(-1e-30, 39), af::constant(2e-30, 1));
  EXPECT_NEAR(af::det<double>(af::diag(leads, 0, false)), -2, 1e-4);
  EXPECT_EQ(af::det<float>(array({2, 2}, {0.F, 2.F, 3.F, 0.F})), -6);
}

TEST(Norm, KeepsItsRange) {
  for (const float scale : {1e30F, 1e-30F}) {
    const array x = array({2, 2}, {3.F, -4.F, 0.F, 12.F}) * scale;
    EXPECT_NEAR(af::norm(x) / scale, 13, 1e-5);
    EXPECT_NEAR(af::norm(x, AF_NORM_VECTOR_P, 3) / scale, std::cbrt(27 + 64 + 1728), 1e-5);
    EXPECT_NEAR(af::norm(x, AF_NORM_MATRIX_L_PQ, 2, 1) / scale, 17, 1e-5);
    EXPECT_NEAR(af::norm(x, AF_NORM_MATRIX_INF) / scale, 16, 1e-5);
  }
  EXPECT_NEAR(af::norm(array({2, 2}, {1.F, 1.F, 1.F, 1.F}), AF_NORM_MATRIX_2), 2, 1e-6);
  EXPECT_TRUE(std::isnan(af::norm(array({1.F, NAN}), AF_NORM_VECTOR_INF)));
}

TEST(Factorize, ComplexPivotsAreChosenAsInLapack) {
  // The first has the greater magnitude, and the second the greater sum of parts.
  const af::cfloat column[] = {{5, 0}, {3, 3}};
  array packed;
  array pivots;
  af::lu(packed, pivots, array(2, column));
  EXPECT_EQ(pivots.scalar<int>(), 2);
}

}  // namespace
