// Every rule, against finite differences.
#include <kiln/devices.h>
#include <kiln/linear.h>

#include "support/differences.h"

namespace {

using af::array;
using af::dim4;
using af::seq;
using af::span;
using naive::noise;
using In = const array&;

// Of the function of x, or of x and y, that the last argument works out.
#define CHECK_ONE(type, dims, ...) \
  EXPECT_TRUE(                     \
      naive::agrees_with_differences({dims, [&](In x) -> array { return __VA_ARGS__; }}, type))
#define CHECK_TWO(type, x_dims, y_dims, ...)  \
  EXPECT_TRUE(naive::agrees_with_differences( \
      {x_dims, y_dims, [&](In x, In y) -> array { return __VA_ARGS__; }}, type))

const dim4 line(7);
const dim4 matrix(5, 4);
const dim4 square(4, 4);
const dim4 block(3, 4, 2, 2);

class GradientRules : public testing::Test {
  void SetUp() override {
    if (!af::isDoubleAvailable(af::getDevice())) GTEST_SKIP() << "differences need doubles";
  }
};

array positions(const dim4& dims, int extent, unsigned seed = 3) {
  std::mt19937 random(seed);
  return naive::to_device(naive::whole_numbers(dims, 0, extent - 1, random), s32);
}

array keys() { return array({0, 0, 1, 2, 2}); }
array regular(In x) { return x + 3 * af::identity(x.dims(), x.type()); }

template <class Write>
array changed(array x, const Write& write) {
  write(x);
  return x;
}

TEST_F(GradientRules, RealFunctions) {
  using Function = array (*)(In);
  for (const Function f : std::initializer_list<Function>{
           af::abs,   af::exp,  af::expm1, af::log1p, af::sin,  af::cos,     af::tan,
           af::asin,  af::acos, af::atan,  af::sinh,  af::cosh, af::tanh,    af::asinh,
           af::atanh, af::erf,  af::erfc,  af::cbrt,  af::pow2, af::sigmoid, af::factorial})
    CHECK_ONE(f64, line, f(0.9 * x));
  for (const Function f : {af::sqrt, af::rsqrt, af::log, af::log2, af::log10, af::acosh})
    CHECK_ONE(f64, line, f(x + 2.5));
  for (const Function f : {af::floor, af::ceil, af::round, af::trunc, af::sign})
    CHECK_ONE(f64, line, x * f(3 * x));
  CHECK_ONE(f64, line, af::lgamma(20 * x));
  CHECK_ONE(f64, line, af::tgamma(3 * x));
}

TEST_F(GradientRules, RealArithmetic) {
  const dim4 row(1, 4);
  CHECK_TWO(f64, matrix, row, x + y);
  CHECK_TWO(f64, dim4(5), row, x - y);
  CHECK_TWO(f64, matrix, dim4(1), -x * y);
  CHECK_TWO(f64, row, matrix, x / (y + 2));
  CHECK_TWO(f64, line, line, af::pow(x + 2, y));
  CHECK_ONE(f64, line, af::pow(x, 2) + af::pow(x, 3));
  CHECK_TWO(f64, line, line, af::root(x + 3, y + 2));
  CHECK_TWO(f64, line, line, af::atan2(x, y) + af::hypot(x, y));
  CHECK_TWO(f64, line, line, af::mod(5 * x, y + 2) + af::rem(7 * x, y - 2));
  CHECK_TWO(f64, matrix, row, af::min(x, y) + 2 * af::max(x, y));
  CHECK_TWO(f64, line, line, af::clamp(x, y - 0.5, y + 0.5));
  CHECK_TWO(f64, line, line, af::select(x > y, x * x, y));
  CHECK_ONE(f64, line, x * (4 * x).as(s32) * (x > 0));
  CHECK_TWO(f64, line, line, af::complex(x, y) * af::complex(x));
}

TEST_F(GradientRules, ComplexMaths) {
  using Function = array (*)(In);
  for (const Function f :
       {af::sqrt, af::exp, af::log, af::sin, af::cos, af::tan, af::asin, af::acos, af::atan,
        af::sinh, af::cosh, af::tanh, af::asinh, af::acosh, af::atanh})
    CHECK_ONE(c64, line, f(x));
  CHECK_ONE(c64, line, af::abs(x) + af::arg(x) + af::real(af::conjg(x)) * af::imag(x));
  CHECK_TWO(c64, matrix, dim4(5), x * y - y / (x + 2));
  CHECK_TWO(c64, line, line, af::pow(x, y));
  CHECK_TWO(c64, line, line, af::select(af::real(x) > 0, x, y));
  // On the axes the formulas take other ways, whose slopes are not the functions'.
  const auto off_axis = [](In y) { return y - noise(line, 2); };
  CHECK_TWO(f64, line, line,
            af::exp(af::complex(x, off_axis(y))) / af::complex(x + 2, off_axis(y)));
  CHECK_TWO(f64, line, line, af::sqrt(af::complex(x + 2, off_axis(y))));
}

TEST_F(GradientRules, Views) {
  CHECK_ONE(f64, block, af::moddims(x, 8, 6));
  CHECK_ONE(f64, block, af::flat(af::moddims(af::sin(x), 6, 8)));
  CHECK_ONE(f64, block, af::reorder(x, 2, 0, 3, 1));
  CHECK_ONE(c64, matrix, x.H());
  CHECK_ONE(f64, block, af::flip(x, 1).copy());
  CHECK_ONE(f64, dim4(3, 1, 2), af::tile(x, 2, 3, 2));
  CHECK_ONE(f64, block, af::shift(x, 1, -2, 3));
  for (const af::borderType border :
       {AF_PAD_ZERO, AF_PAD_SYM, AF_PAD_CLAMP_TO_EDGE, AF_PAD_PERIODIC})
    CHECK_ONE(f64, matrix, af::pad(x, dim4(2, 1, 0, 0), dim4(3, 0, 0, 0), border));
  CHECK_ONE(f64, matrix, af::diag(x(seq(4), span), 1));
  CHECK_ONE(f64, dim4(3, 2), af::diag(x, -1, false));
  CHECK_ONE(f64, matrix, af::lower(x, true) + 2 * af::upper(x));
  CHECK_ONE(f64, matrix, af::diff2(af::diff1(x, 1)));
  CHECK_TWO(f64, matrix, dim4(5, 2), af::join(1, x, y, noise(matrix, 4), x));
  CHECK_ONE(f64, dim4(6, 5, 2), af::unwrap(x, 3, 2, 2, 1, 1, 0));
  CHECK_ONE(f64, dim4(4, 9), af::wrap(x, 4, 4, 2, 2, 1, 1));
  CHECK_ONE(f64, matrix,
            kiln::to(af::sin(kiln::to(x, af::getActiveBackend(), af::getDeviceCount() - 1)),
                     af::getActiveBackend(), af::getDevice()));
}

TEST_F(GradientRules, Indexing) {
  const dim4 large(40, 30);
  CHECK_ONE(f64, matrix, x(seq(1, 4), seq(0, 3, 2)));
  CHECK_ONE(f64, line, af::sin(x)(seq(6, 0, -2)));
  CHECK_ONE(f64, large, x(3, 4) * x(5) + x(seq(9, 1, -4), 2) * x(seq(2, 4), 2));
  CHECK_ONE(f64, matrix, x(x > 0));
  CHECK_ONE(f64, matrix, x(positions(9, 5), positions(3, 4)));
  CHECK_ONE(c64, matrix, af::lookup(x, positions(6, 4), 1));
  CHECK_ONE(f64, line, x(positions(20, 14) - 3));
  // These are sorted.
  CHECK_ONE(f64, dim4(600), x(positions(900, 500)));
  CHECK_ONE(c64, dim4(3, 400, 2), x(span, positions(300, 400), span));
}

TEST_F(GradientRules, Assignment) {
  CHECK_TWO(f64, matrix, dim4(3, 2),
            changed(x, [&](array& z) { z(seq(4, 0, -2), seq(1, 2)) = y; }));
  CHECK_TWO(f64, matrix, matrix, changed(x, [&](array& z) { z(span, span) = y * z; }));
  CHECK_TWO(f64, line, dim4(1), changed(x, [&](array& z) { z(seq(2, 5)) = y; }));
  CHECK_ONE(f64, matrix, changed(x, [](array& z) { z(z < 0) = 0.5; }));
  CHECK_ONE(f64, dim4(5), changed(noise(matrix, 4), [&](array& z) { z.col(2) *= x; }));
  CHECK_ONE(f64, line, changed(x, [](array& z) { z(seq(1, 6)) = z(seq(0, 5)); }));
  CHECK_TWO(c64, matrix, dim4(2, 4), changed(x, [&](array& z) { z(array({3, 1}), span) = y; }));
  CHECK_ONE(f64, dim4(3, 10), changed(x.copy(), [](array& z) {
              for (int i = 1; i < 10; ++i) z.col(i) += af::sin(z.col(i - 1));
            }));
  CHECK_ONE(f64, dim4(12), changed(x, [](array& z) {
              for (int i = 1; i < 12; ++i) z(i) = z(i) * z(i - 1) + 0.5;
            }));
  CHECK_TWO(f64, line, line, changed(x, [&](array& z) { af::replace(z, z > 0, y); }));
  CHECK_ONE(f64, matrix,
            changed(x, [](array& z) { gfor(seq i, 4) z(span, i) = z(span, i) * z(span, i); }));
}

TEST_F(GradientRules, Reductions) {
  for (const int dim : {0, 1, 3}) {
    CHECK_ONE(f64, block, af::sum(x, dim) * af::product(x, dim));
    CHECK_ONE(f64, block, af::min(x, dim) + 2 * af::max(x, dim));
  }
  CHECK_ONE(f64, matrix,
            af::sum<array>(x) * af::product<array>(x + 1) + af::max<array>(x) - af::min<array>(x));
  CHECK_ONE(f64, dim4(70000), af::max(x * af::range(dim4(70000), 0, f64) / 1e4));
  CHECK_ONE(c64, matrix, af::product(x, 1) + af::sum(x, 1) * af::max(x, 1));
  CHECK_ONE(f64, matrix, changed(x, [&](array& z) {
              array at;
              af::max(z, at, x, 1);
            }));
  CHECK_ONE(f64, matrix, af::sum(af::select(x > 0.5, NAN, x), 0, 1.0));
  CHECK_TWO(f64, line, line, af::dot(x, y));
  CHECK_TWO(f64, matrix, matrix, af::mean(x, 0) + af::mean(x, y + 2, 0) + af::var(x, y + 2, 0));
  CHECK_ONE(f64, matrix,
            af::var(x, AF_VARIANCE_SAMPLE, 1) + af::stdev(x, AF_VARIANCE_POPULATION, 1));
  CHECK_TWO(f64, line, line, af::cov(x, y, AF_VARIANCE_SAMPLE));
}

TEST_F(GradientRules, Scans) {
  for (const af::binaryOp op : {AF_BINARY_ADD, AF_BINARY_MUL, AF_BINARY_MIN, AF_BINARY_MAX}) {
    CHECK_ONE(f64, block, af::scan(x, 1, op));
    CHECK_ONE(f64, dim4(5), af::scanByKey(keys(), x, 0, op));
    CHECK_ONE(c64, dim4(5), af::scan(x, 0, op)(seq(1, 4)));
  }
  CHECK_ONE(f64, line, af::scan(x, 0, AF_BINARY_MUL, false));
  // Two of the factors are 0.
  const array zeroed = noise(line, 1) * array({0, 1, 0, 0, 1, 0, 0});
  CHECK_ONE(f64, line, af::scan(x - zeroed, 0, AF_BINARY_MUL) + af::product(x - zeroed));
  CHECK_ONE(f64, dim4(20000), af::accum(x) / 1000);
  using ByKey = void (*)(array&, array&, In, In, int);
  for (const ByKey f :
       std::initializer_list<ByKey>{af::sumByKey, af::productByKey, af::minByKey, af::maxByKey})
    CHECK_ONE(f64, matrix, changed(x, [&](array& z) {
                array runs;
                f(runs, z, keys(), x, 0);
              }));
}

TEST_F(GradientRules, Sorts) {
  CHECK_ONE(f64, block, af::sort(x, 1, false));
  CHECK_TWO(f64, matrix, matrix, changed(x, [&](array& z) {
              array sorted;
              af::sort(sorted, z, x, y);
              z *= sorted;
            }));
  CHECK_ONE(f64, matrix, changed(x, [&](array& z) {
              array at;
              af::topk(z, at, x, 2);
            }));
  CHECK_ONE(f64, matrix, af::median(x, 0) * af::median(x, 1));
  CHECK_TWO(f64, line, line, af::setUnion(x, y));
}

TEST_F(GradientRules, Products) {
  for (const af::matProp left : {AF_MAT_NONE, AF_MAT_TRANS, AF_MAT_CTRANS}) {
    for (const af::matProp right : {AF_MAT_NONE, AF_MAT_TRANS, AF_MAT_CTRANS}) {
      const dim4 lhs = left == AF_MAT_NONE ? dim4(2, 3) : dim4(3, 2);
      const dim4 rhs = right == AF_MAT_NONE ? dim4(3, 4) : dim4(4, 3);
      CHECK_TWO(c64, lhs, rhs, af::matmul(x, y, left, right));
      CHECK_TWO(f64, lhs, rhs, af::matmul(x, y, left, right));
    }
    const array dense = noise(square, 4, c64);
    const array sparse = af::sparse(dense * (af::real(dense) > 0));
    CHECK_ONE(c64, dim4(4, 2), af::matmul(sparse, x, left));
  }
  CHECK_TWO(f64, dim4(2, 3, 2, 1), dim4(3, 4, 1, 3), af::matmul(x, y));
  CHECK_ONE(f64, matrix, af::matmul(x.T(), x));
  CHECK_ONE(f64, dim4(40, 40), af::matmul(x, x) / 40);
}

TEST_F(GradientRules, Solvers) {
  const dim4 sides(4, 2);
  for (const af::dtype type : {f64, c64}) {
    CHECK_TWO(type, square, sides, af::solve(regular(x), y));
    CHECK_TWO(type, dim4(4, 2), sides, af::solve(regular(x), y));
    CHECK_TWO(type, dim4(4, 6), sides, af::solve(regular(x), y));
    CHECK_TWO(type, square, sides, af::solve(regular(x), y, AF_MAT_UPPER));
    CHECK_TWO(type, square, sides, af::solve(x, y, af::matProp(AF_MAT_LOWER | AF_MAT_DIAG_UNIT)));
    CHECK_ONE(type, square, af::inverse(regular(x)));
    CHECK_TWO(type, square, sides, changed(af::shift(regular(x), 1), [&](array& z) {
                array pivots;
                af::luInPlace(pivots, z);
                z = af::join(1, z, af::solveLU(z, pivots, y));
              }));
    for (const bool is_upper : {false, true})
      CHECK_ONE(type, square,
                changed(regular(regular(x)), [&](array& z) { af::choleskyInPlace(z, is_upper); }));
  }
  CHECK_TWO(f64, dim4(3, 3, 2), dim4(3, 2, 1, 2), kiln::solve(regular(x), y));
  CHECK_TWO(f64, dim4(40, 40), dim4(40), af::solve(regular(x / 8), y));
}

// A complex vector's phase is arbitrary, so only what does not depend on it has a derivative.
array weighted_projector(In vectors) {
  const array weights = af::range(dim4(1, vectors.dims(1)), 1, f64) + 1;
  return af::matmul(vectors * af::tile(weights, vectors.dims(0)), vectors, AF_MAT_NONE,
                    AF_MAT_CTRANS);
}

TEST_F(GradientRules, Eigenpairs) {
  for (const af::dtype type : {f64, c64}) {
    CHECK_ONE(type, square, kiln::eigvalsh(x));
    CHECK_ONE(type, square, weighted_projector(kiln::eigh(x).vectors) * kiln::eigh(x).values(1));
  }
  CHECK_ONE(f64, dim4(3, 3, 2), af::pow(kiln::eigh(x).vectors, 2));
}

TEST_F(GradientRules, SingularValues) {
  for (const af::dtype type : {f64, c64}) {
    for (const dim4& dims : {dim4(5, 3), dim4(3, 3), dim4(2, 4)}) {
      CHECK_ONE(type, dims, kiln::svdvals(x));
      CHECK_ONE(type, dims, changed(x, [](array& z) {
                  const kiln::singular_parts parts = kiln::svd(z);
                  z = af::join(0, af::flat(af::matmul(parts.u.cols(0, 1), parts.vt.rows(0, 1))),
                               af::flat(weighted_projector(parts.u)), parts.s.as(z.type()));
                }));
      CHECK_ONE(type, dims, af::pinverse(x));
    }
    CHECK_ONE(type, dim4(5, 2), changed(x, [](array& z) {
                const array rest = kiln::svd(z, true).u.cols(2, 4);
                z = af::matmul(rest, rest, AF_MAT_NONE, AF_MAT_CTRANS);
              }));
  }
}

TEST_F(GradientRules, Qr) {
  const auto factors = [](array& z) {
    array q, r, scales;
    af::qr(q, r, scales, z);
    z = af::join(1, q, r);
  };
  for (const af::dtype type : {f64, c64}) {
    for (const dim4& dims : {dim4(5, 3), dim4(3, 3), dim4(2, 4)})
      CHECK_ONE(type, dims, changed(x, factors));
  }
  CHECK_ONE(f64, dim4(3, 2, 2), changed(x, factors));
}

// A matrix of 4 by 4, from seven values in no order.
array scattered(In values) {
  return af::sparse(4, 4, values, array({3, 0, 1, 2, 0, 3, 1}), array({3, 0, 1, 2, 2, 1, 0}),
                    AF_STORAGE_COO);
}
array compressed(In values) { return af::sparseConvertTo(scattered(values), AF_STORAGE_CSR); }

TEST_F(GradientRules, SparseValues) {
  for (const af::dtype type : {f64, c64}) {
    for (const af::matProp form : {AF_MAT_NONE, AF_MAT_TRANS, AF_MAT_CTRANS})
      CHECK_TWO(type, line, dim4(4, 2), af::matmul(compressed(x), y, form));
  }
  CHECK_TWO(f64, line, line, af::dense(kiln::sparse_matmul(compressed(x), compressed(y))));
  CHECK_TWO(f64, line, line, af::dense(compressed(x) + kiln::sparse_transpose(compressed(y))));
  CHECK_TWO(f64, line, square, af::dense(compressed(x) * y));
  CHECK_ONE(f64, square, af::sparseGetValues(af::sparse(af::lower(x))));
}

TEST_F(GradientRules, IterativeSolvers) {
  kiln::solver_options options;
  options.tolerance = 1e-14;
  const array heavy = array({4, 4, 4, 4, 0, 0, 0}).as(f64);
  for (const af::dtype type : {f64, c64}) {
    CHECK_TWO(type, square, dim4(4), kiln::cg(regular(regular(x + x.H())), y, options).x);
    CHECK_TWO(type, line, dim4(4), kiln::bicgstab(compressed(x + heavy), y, options).x);
  }
}

TEST_F(GradientRules, SmoothingFilters) {
  const dim4 image(6, 5, 2);
  CHECK_ONE(f64, image, af::bilateral(x, 1.5F, 0.7F));
  for (const af::fluxFunction flux : {AF_FLUX_QUADRATIC, AF_FLUX_EXPONENTIAL})
    CHECK_ONE(f64, dim4(6, 5), af::anisotropicDiffusion(x, 0.1F, 0.8F, 1, flux));
  CHECK_ONE(f64, dim4(6, 5),
            af::anisotropicDiffusion(x, 0.1F, 0.8F, 1, AF_FLUX_DEFAULT, AF_DIFFUSION_MCDE));
  CHECK_ONE(f64, dim4(6, 5), af::meanShift(x * 20, 1, 8, 2) * x);
  CHECK_ONE(f64, image, af::medfilt(x, 3, 3, AF_PAD_SYM));
  CHECK_ONE(f64, line, af::medfilt1(x, 4));
}

TEST_F(GradientRules, Convolutions) {
  for (const af::convMode mode : {AF_CONV_DEFAULT, AF_CONV_EXPAND}) {
    for (const af::convDomain domain : {AF_CONV_SPATIAL, AF_CONV_FREQ}) {
      CHECK_TWO(f64, dim4(7, 2), dim4(4), af::convolve1(x, y, mode, domain));
      CHECK_TWO(c64, dim4(3), dim4(5), af::convolve1(x, y, mode, domain));
      CHECK_TWO(f64, dim4(5, 6), dim4(3, 2, 2), af::convolve2(x, y, mode, domain));
    }
    CHECK_TWO(f64, matrix, dim4(3), af::convolve(y, y * y, x, mode));
  }
  CHECK_TWO(f64, dim4(4, 3, 3), dim4(2, 3, 2), af::convolve3(x, y));
  CHECK_TWO(f64, dim4(3), line, af::fir(x, y));
  CHECK_TWO(f64, dim4(3), dim4(7, 2), af::iir(x, 1 + x / 4, y));
  const dim4 ones(1, 1);
  CHECK_TWO(f64, dim4(5, 4, 2, 2), dim4(3, 3, 2, 3), af::convolve2NN(x, y, ones, ones, ones));
  CHECK_TWO(f64, dim4(8, 7, 2, 2), dim4(3, 2, 2, 3),
            af::convolve2NN(x, y, dim4(2, 3), dim4(0, 1), dim4(1, 2)));
}

TEST_F(GradientRules, Transforms) {
  CHECK_ONE(f64, matrix, af::fft(x, 8));
  CHECK_ONE(c64, block, af::ifft2(x) + af::fft3(x));
  CHECK_ONE(c64, line, changed(x, [](array& z) { af::fftInPlace(z); }));
  for (const dim4& dims : {dim4(5, 4), dim4(6, 3)}) {
    CHECK_ONE(f64, dims, af::fftR2C<2>(x));
    CHECK_ONE(f64, dims,
              af::fftC2R<2>(af::fftR2C<2>(x) * af::fftR2C<2>(x * x), dims[0] % 2 == 1, 0.05));
  }
}

TEST_F(GradientRules, Images) {
  const dim4 colours(3, 2, 3);
  for (const af::interpType method : {AF_INTERP_LINEAR, AF_INTERP_CUBIC_SPLINE}) {
    CHECK_TWO(f64, line, dim4(9), af::approx1(x, 3 + 2 * y, method));
    CHECK_TWO(f64, matrix, dim4(3, 2), af::approx2(x, 2 + y, 1.5 - y, method));
  }
  CHECK_ONE(f64, matrix, af::resize(x, 8, 3, AF_INTERP_BILINEAR));
  CHECK_ONE(f64, dim4(30, 30), af::rotate(x, 0.3F, true, AF_INTERP_BILINEAR));
  CHECK_ONE(f64, matrix, changed(x, [&](array& z) {
              array across;
              af::grad(z, across, x);
              z *= across;
            }));
  CHECK_ONE(f64, matrix, af::sat(x));
  CHECK_ONE(f64, matrix, af::gray2rgb(x, 0.5F));
  CHECK_ONE(f64, matrix, af::skew(x, 0.1F, 0.2F, 0, 0, true, AF_INTERP_BICUBIC));
  CHECK_TWO(f64, matrix, dim4(2, 2),
            af::matchTemplate(x, y, AF_SSD) + af::matchTemplate(x, y, AF_ZSAD));
  CHECK_ONE(f64, colours, af::rgb2gray(x));
  CHECK_ONE(f64, colours, af::ycbcr2rgb(af::rgb2ycbcr(x)));
  CHECK_ONE(f64, colours, af::rgb2hsv(x / 2 + 0.5));
  CHECK_ONE(f64, colours, af::hsv2rgb(x / 2 + 0.5));
}

}  // namespace
