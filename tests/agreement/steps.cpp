// What the programs are made of. Left out are the detectors in which rounding decides between two
// answers: canny, meanShift, harris, susan, orb, sift and gloh.
#include <kiln/linear.h>

#include "agreement/program.h"

namespace agreement {
namespace {

using namespace af;

template <class Function>
Function one_of(Program& p, std::initializer_list<Function> functions) {
  return functions.begin()[p.below(std::ssize(functions))];
}

void unary(Program& p, const Types& types, std::initializer_list<array (*)(const array&)> list) {
  const array x = p.operand(types);
  p.give(one_of(p, list)(x), one_of(p, list)(x));
}

using Binary = array (*)(const array&, const array&);
void binary(Program& p, const Types& types, std::initializer_list<Binary> list) {
  const array x = p.operand(types);
  const array y = p.operand(p.flag() ? x.type() : p.type(types), p.stretching_to(x.dims()));
  p.give(one_of(p, list)(x, y), one_of(p, list)(y, x));
}

using Along = array (*)(const array&, int);
void along(Program& p, const array& x, std::initializer_list<Along> list) {
  p.give(one_of(p, list)(x, p.dim()));
}

using ByKey = void (*)(array&, array&, const array&, const array&, int);
void by_key(Program& p, const array& x, std::initializer_list<ByKey> list) {
  const int dim = p.below(2);
  const array labels = p.whole_numbers(p.type({s32, u32, s64, u64}), x.dims(dim), 0, 1);
  array keys;
  array totals;
  one_of(p, list)(keys, totals, labels, x, dim);
  p.give(keys, totals);
}

array positions(Program& p, dim_t extent) {
  const auto reach = static_cast<int>(2 * extent);
  return p.whole_numbers(p.type({s16, s32, u32, s64, u64, f32, f64}), p.from(1, 20), -reach, reach);
}

// It is well conditioned, and no two of its pivots compete.
array dominant(Program& p, dtype type, dim_t rows, dim_t columns) {
  return p.operand(type, {rows, columns}) + identity(rows, columns, type) * 12 * (rows + columns);
}
array square(Program& p) {
  const dim_t side = p.from(1, p.flag() ? 6 : 70);
  return dominant(p, p.type(fields), side, side);
}
array oblong(Program& p) { return dominant(p, p.type(fields), p.from(1, 40), p.from(1, 40)); }
array right_side(Program& p, const array& a) {
  return p.operand(a.type(), {a.dims(0), p.from(1, 5)}) * a.dims(0);
}

array mostly_zeros(Program& p, dtype type, const dim4& dims) {
  const array x = p.operand(type, dims);
  return select(p.whole_numbers(s32, x.dims(), 0, 4) == 0, x, 0.0);
}
storage format(Program& p) { return p.choice<storage>(AF_STORAGE_CSR, AF_STORAGE_COO); }
array sparse_matrix(Program& p, dtype type, const dim4& dims) {
  return sparse(mostly_zeros(p, type, dims), format(p));
}

array image(Program& p, const Types& types = reals, int rank = 4) {
  return p.operand(types, p.dims(rank, 9));
}
array colours(Program& p) {
  const dim4 plane = p.dims(2);
  return abs(p.operand(singles, {plane[0], plane[1], 3})) / 4;
}
interpType method(Program& p) { return p.choice<interpType>(0, AF_INTERP_BICUBIC_SPLINE); }
matProp form(Program& p) { return one_of(p, {AF_MAT_NONE, AF_MAT_TRANS, AF_MAT_CTRANS}); }
dim4 formed(matProp form, const dim4& dims) {
  return form == AF_MAT_NONE ? dims : dim4(dims[1], dims[0], dims[2], dims[3]);
}
randomEngine engine(Program& p) {
  return randomEngine(
      one_of(p, {AF_RANDOM_ENGINE_PHILOX, AF_RANDOM_ENGINE_THREEFRY, AF_RANDOM_ENGINE_MERSENNE}),
      p.below(1000));
}

// clang-format off
Family elementwise() { return {"Elementwise", {
  {"arithmetic", exact, [](Program& p) { binary(p, all_types, {operator+, operator-, operator*, operator/}); }},
  {"remainders and extremes", exact, [](Program& p) { binary(p, reals, {mod, rem, min, max}); }},
  {"order", exact, [](Program& p) { binary(p, reals, {operator<, operator<=, operator>, operator>=}); }},
  {"logic", exact, [](Program& p) { binary(p, all_types, {operator==, operator!=, operator&&, operator||}); }},
  {"bits", exact, [](Program& p) { binary(p, integers, {operator&, operator|, operator^, operator<<, operator>>, pow}); }},
  {"rounding", exact, [](Program& p) { unary(p, reals, {abs, floor, ceil, round, trunc, sqrt}); }},
  {"parts", exact, [](Program& p) { unary(p, all_types, {real, imag, conjg, isNaN, isInf, iszero}); }},
  {"cast", exact, [](Program& p) { p.give(p.operand(reals).as(p.type(all_types))); }},
  {"select and clamp", exact, [](Program& p) {
     const array x = p.operand(reals);
     const array test = p.operand(b8, p.stretching_to(x.dims()));
     p.give(select(test, x, p.like(x)), clamp(x, -1, 2));
   }},
  {"real maths", rounded, [](Program& p) {
     unary(p, reals, {exp, expm1, log, log1p, log2, log10, rsqrt, cbrt, sigmoid, erf, erfc, tgamma, lgamma, factorial, sign});
   }},
  {"angles", rounded, [](Program& p) {
     unary(p, all_types, {sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh});
   }},
  {"complex maths", rounded, [](Program& p) { unary(p, complexes, {exp, log, sqrt, abs, arg, pow2}); }},
  {"maths of two", rounded, [](Program& p) { binary(p, floats, {pow, root, atan2, hypot, complex}); }},
}}; }

Family data() { return {"Data", {
  {"generators", exact, [](Program& p) {
     p.give(range(p.dims(), p.dim(), p.type(reals)), identity(p.dims(), p.type(all_types)));
     p.give(iota(p.dims(), p.small(2, 2), p.type(reals)));
   }},
  {"reorder", exact, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(reorder(x, 2, 0, 3, 1), transpose(x, p.flag()), flip(x, p.dim()));
   }},
  {"shift and tile", exact, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(shift(x, p.from(-70, 70), p.from(-3, 3), 1), tile(x, p.small(2, 2)));
   }},
  {"pad", exact, [](Program& p) {
     const dim4 margin = p.small(2, 4) - dim4(1);
     p.give(pad(p.operand(all_types, p.dims(4, 4)), margin, margin, p.choice<borderType>(0, 3)));
   }},
  {"join", exact, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(join(p.dim(), x, p.like(x), x));
   }},
  {"matrix parts", exact, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(lower(x, p.flag()), upper(x, p.flag()), diag(x, p.from(-2, 2)));
     p.give(diag(p.operand(all_types, p.small(2, 9)), p.from(-2, 2), false));
   }},
  {"differences", exact, [](Program& p) { along(p, p.operand(all_types), {diff1, diff2}); }},
  {"uniform numbers", exact, [](Program& p) {
     randomEngine source = engine(p);
     p.give(randu(p.dims(), p.type(all_types), source));
     p.give(randu(p.dims(), p.type(all_types), source));
   }},
  {"normal numbers", rounded, [](Program& p) {
     randomEngine source = engine(p);
     p.give(randn(p.dims(), p.type({f16, f32, f64, c32, c64}), source));
   }},
}}; }

Family indexing() { return {"Indexing", {
  {"slices", exact, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(array(x(p.range(x.dims(0)), p.range(x.dims(1)), p.range(x.dims(2)))), array(x(p.range(x.elements()))));
   }},
  {"index arrays", exact, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(array(x(positions(p, x.dims(0)), p.range(x.dims(1)))), lookup(x, positions(p, 99), p.below(4)));
   }},
  {"masks", exact, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(where(x), array(x(p.operand(b8, x.dims()))));
   }},
  {"assigning slices", exact, [](Program& p) {
     const array before = p.operand(all_types);
     array x = before;
     const std::array part = {p.range(x.dims(0)), p.range(x.dims(1))};
     x(part[0], part[1]) = p.like(x(part[0], part[1]));
     x(part[0], span) += flip(x(part[0], span), 0);
     p.give(before, x);
   }},
  {"assigning lists", exact, [](Program& p) {
     array x = p.operand(all_types);
     const array rows = where(p.operand(b8, x.dims(0)));
     x(rows, span) = p.like(x(rows, span));
     x(p.whole_numbers(s32, p.from(1, 20), 0, std::max(static_cast<int>(x.elements()) - 1, 0))) = 3;
     replace(x, p.operand(b8, x.dims()), p.like(x));
     p.give(x);
   }},
}}; }

Family reductions() { return {"Reductions", {
  {"sum", tame, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(sum<array>(x), sum(x, p.dim()));
   }},
  {"product", rounded, [](Program& p) { along(p, p.operand(all_types, p.small(3, 12)), {product}); }},
  {"product of integers", exact, [](Program& p) { along(p, p.operand(integers) | 1, {product}); }},
  {"extremes", exact, [](Program& p) { along(p, p.operand(reals), {min, max}); }},
  {"truths", exact, [](Program& p) { along(p, p.operand(all_types), {allTrue, anyTrue, count}); }},
  {"positions", exact, [](Program& p) {
     const array x = p.operand(reals);
     const int dim = p.below(4);
     dim4 lines = x.dims();
     const auto length = static_cast<int>(std::exchange(lines[dim], 1));
     array best, at;
     p.flag() ? min(best, at, x, dim) : max(best, at, x, dim);
     p.give(best, at);
     max(best, at, x, p.whole_numbers(u32, lines, 0, length + 1), dim);
     p.give(best, at);
   }},
  {"complex extremes", rounded, [](Program& p) {
     const array z = p.operand(complexes);
     p.give(abs(max(z, p.dim())), abs(scan(z, p.dim(), AF_BINARY_MIN)));
   }},
  {"sums by key", tame, [](Program& p) { by_key(p, p.operand(all_types), {sumByKey}); }},
  {"products by key", exact, [](Program& p) { by_key(p, p.operand(integers), {productByKey}); }},
  {"others by key", exact, [](Program& p) {
     by_key(p, p.operand(reals), {minByKey, maxByKey, allTrueByKey, anyTrueByKey, countByKey});
   }},
  {"running sums", tame, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(accum(x, p.dim()), scanByKey(p.whole_numbers(s32, x.dims(), 0, 9) / 9, x, p.dim(), AF_BINARY_ADD, p.flag()));
   }},
  {"running extremes", exact, [](Program& p) {
     p.give(scan(p.operand(reals), p.dim(), one_of(p, {AF_BINARY_MIN, AF_BINARY_MAX}), p.flag()));
   }},
  {"running products", exact, [](Program& p) { p.give(scan(p.operand(integers) | 1, p.dim(), AF_BINARY_MUL, p.flag())); }},
}}; }

Family sorts() { return {"Sorts", {
  {"sort", exact, [](Program& p) { p.give(sort(p.operand(reals), p.dim(), p.flag())); }},
  {"sort with origins", exact, [](Program& p) {
     const array x = p.operand(reals);
     array keys, values;
     p.flag() ? sort(keys, values, x, p.dim(), p.flag()) : sort(keys, values, x, p.operand(all_types, x.dims()), p.dim(), p.flag());
     p.give(keys, values);
   }},
  {"topk", exact, [](Program& p) {
     const array x = p.operand(reals);
     const int dim = p.below(2);
     array best, at;
     topk(best, at, x, p.from(1, std::clamp<dim_t>(x.dims(dim), 1, 40)), dim, one_of(p, {AF_TOPK_MIN, AF_TOPK_MAX}));
     p.give(best, at);
   }},
  {"sets", exact, [](Program& p) {
     const array x = p.operand(reals, p.dims(1));
     const array y = p.operand(x.type(), p.dims(1));
     p.give(setUnique(x), setUnion(x, y), setIntersect(x, y));
   }},
  {"median", exact, [](Program& p) { p.give(median(p.operand(reals), p.dim())); }},
}}; }

Family statistics() { return {"Statistics", {
  {"mean", rounded, [](Program& p) {
     const array x = p.operand(all_types);
     p.give(mean(x, p.dim()), mean(x, abs(p.operand(f32, x.dims())) + 1, p.dim()));
   }},
  {"variance", rounded, [](Program& p) {
     const array x = p.operand(reals);
     p.give(var(x, p.choice<af_var_bias>(0, 2), p.dim()), stdev<double>(x, AF_VARIANCE_POPULATION));
   }},
  {"covariance", rounded, [](Program& p) {
     const array x = p.operand(reals, p.dims(2, 3));
     const array y = p.like(x);
     p.give(cov(x, y, AF_VARIANCE_SAMPLE), corrcoef<double>(x, y));
   }},
  {"histogram", exact, [](Program& p) { p.give(histogram(p.operand(reals), one_of(p, {1, 7, 300, 5000}), -2, 5)); }},
}}; }

Family algebra() { return {"Algebra", {
  {"matmul", rounded, [](Program& p) {
     const dtype type = p.type({f16, f32, f64, c32, c64});
     const dim4 sides = p.small(3, p.flag() ? 5 : 90);
     const dim_t batch = p.from(1, 3);
     const std::array forms = {form(p), form(p)};
     const array a = p.operand(type, formed(forms[0], {sides[0], sides[1], batch}));
     p.give(matmul(a, p.operand(type, formed(forms[1], {sides[1], sides[2], p.flag() ? batch : 1})), forms[0], forms[1]));
   }},
  {"dot", rounded, [](Program& p) {
     const array x = p.operand(fields, p.dims(1));
     p.give(dot(x, p.like(x), one_of(p, {AF_MAT_NONE, AF_MAT_CONJ})));
   }},
  {"norm", rounded, [](Program& p) { p.give(norm(p.operand(fields, p.small(2, 50)), p.choice<normType>(0, 7), 3, 2)); }},
  {"lu", rounded, [](Program& p) {
     array l, u, order;
     lu(l, u, order, flip(oblong(p), 0));
     p.give(l, u, order.as(f64));
   }},
  {"qr", rounded, [](Program& p) {
     array q, r, tau;
     qr(q, r, tau, oblong(p));
     p.give(abs(r), matmul(q, r));
   }},
  {"cholesky", rounded, [](Program& p) {
     const array a = square(p);
     array factor;
     const int status = cholesky(factor, a + a.H(), p.flag());
     p.give(status, factor);
   }},
  {"svd and eigenvalues", rounded, [](Program& p) {
     const array a = square(p);
     array u, s, vt;
     svd(u, s, vt, oblong(p));
     p.give(s, kiln::eigvalsh(a + a.H()), sort(abs(kiln::eigvals(a))));
   }},
  {"solve", rounded, [](Program& p) {
     const array a = p.flag() ? square(p) : oblong(p);
     p.give(solve(a, right_side(p, a)), pinverse(a) * a.elements(), rank(a));
   }},
  {"inverse", rounded, [](Program& p) {
     const array a = square(p);
     array packed, pivots;
     lu(packed, pivots, flip(a, 0));
     p.give(inverse(a) * a.elements(), solveLU(packed, pivots, right_side(p, a)));
     p.give(solve(a, right_side(p, a), one_of(p, {AF_MAT_UPPER, AF_MAT_LOWER})), det<cdouble>(a / (24 * a.dims(0))).real);
   }},
}}; }

Family signals() { return {"Signals", {
  {"fft", rounded, [](Program& p) { unary(p, fields, {[](const array& x) { return fft(x); }, dft, idft}); }},
  {"padded fft", rounded, [](Program& p) {
     const array x = p.operand(fields, p.small(4, 9));
     p.give(fft2(x, p.from(1, 40), p.from(1, 40)), ifft3(x.as(c64), p.from(1, 12), p.from(1, 12), p.from(1, 12)));
   }},
  {"real fft", rounded, [](Program& p) {
     const array x = p.operand(singles, p.dims(4, 2));
     const array half = fftR2C<2>(x);
     p.give(half, fftC2R<2>(half, x.dims(0) % 2 == 1));
   }},
  {"convolve", rounded, [](Program& p) {
     const int rank = p.from(1, 3);
     const array x = p.operand(fields);
     const auto function = rank == 1 ? convolve1 : rank == 2 ? convolve2 : convolve3;
     p.give(function(x, p.operand(x.type(), p.small(rank, 5)), p.choice<convMode>(0, 1), p.choice<convDomain>(0, 2)));
   }},
  {"separable filters", rounded, [](Program& p) {
     const array x = p.operand(reals);
     const array taps = p.operand(x.type(), p.small(1, 7));
     p.give(convolve(taps, taps, x, p.choice<convMode>(0, 1)), fir(taps, x));
   }},
  {"iir", rounded, [](Program& p) {
     const array x = p.operand(fields, p.dims(2));
     const array feedback = join(0, constant(1, 1, x.type()), p.operand(x.type(), 2) / 16);
     p.give(iir(p.operand(x.type(), 3), feedback, x));
   }},
  {"median filters", tame, [](Program& p) {
     const array x = image(p);
     const auto border = p.choice<borderType>(0, 1);
     p.give(medfilt1(x, p.from(1, 9), border), medfilt2(x, p.from(1, 4), p.from(1, 4), border));
   }},
  {"approx", rounded, [](Program& p) {
     const array x = p.operand(fields, p.dims(3));
     const array at = p.operand(x.isdouble() ? f64 : f32, p.small(1, 50)) * 2 + 3;
     p.give(approx1(x, at, method(p), -1), approx2(x, at, flip(at, 0), method(p), -1));
   }},
  {"layers", rounded, [](Program& p) {
     const array x = p.operand(floats, p.small(4, 9) + dim4(6, 6, 0, 0));
     const array filters = p.operand(x.type(), {p.from(1, 3), p.from(1, 3), x.dims(2), p.from(1, 9)});
     const std::array steps = {p.small(2, 2), p.small(2, 2), p.small(2, 2)};
     const array y = convolve2NN(x, filters, steps[0], steps[1], steps[2]);
     p.give(y, convolve2GradientNN(p.like(y), x, filters, y, steps[0], steps[1], steps[2], p.choice<convGradientType>(1, 3)));
   }},
}}; }

Family images() { return {"Images", {
  {"resize", rounded, [](Program& p) { p.give(resize(image(p, all_types), p.from(1, 50), p.from(1, 50), method(p))); }},
  {"rotate and skew", rounded, [](Program& p) {
     const array x = p.operand(all_types, p.small(3, 30));
     p.give(rotate(x, static_cast<float>(p.below(7)), p.flag(), method(p)), skew(x, 0.25, -0.5, 0, 0, p.flag(), method(p)));
   }},
  {"transform", rounded, [](Program& p) {
     p.give(transform(image(p, reals, 3), p.operand(singles, {3, p.from(2, 3)}), 20, 20, method(p), p.flag()));
   }},
  {"patches", tame, [](Program& p) {
     const array x = image(p, all_types);
     const dim4 w = p.small(4, 3);
     const array columns = unwrap(x, w[0] + 1, w[1], w[2], w[3], 1, 0);
     p.give(columns, wrap(columns, x.dims(0), x.dims(1), w[0] + 1, w[1], w[2], w[3], 1, 0));
   }},
  {"morphology", tame, [](Program& p) {
     const array x = image(p);
     const bool is_solid = p.below(4) == 0;
     const array mask = p.operand(b8, p.small(is_solid ? 3 : 2, 5)).as(x.type());
     p.give((is_solid ? one_of(p, {erode3, dilate3}) : one_of(p, {erode, dilate}))(x, mask));
     p.give(one_of(p, {minfilt, maxfilt})(x, p.from(1, 30), p.from(1, 30), AF_PAD_ZERO));
   }},
  {"slopes and areas", tame, [](Program& p) {
     array dx, dy;
     grad(dx, dy, image(p, fields));
     p.give(dx, dy);
     sobel(dx, dy, image(p));
     p.give(dx, dy, sat(image(p)));
   }},
  {"colour", rounded, [](Program& p) {
     const array x = colours(p);
     p.give(rgb2gray(x), rgb2hsv(x), hsv2rgb(x), rgb2ycbcr(x), ycbcr2rgb(x), gray2rgb(x.slice(0)));
   }},
  {"smoothing", rounded, [](Program& p) {
     const array x = image(p, singles, 2);
     p.give(bilateral(x, 1.5, 2), anisotropicDiffusion(x, 0.125, 1, 2, p.choice<fluxFunction>(1, 2), AF_DIFFUSION_GRAD));
   }},
  // Its Gaussians are f32 whatever the image.
  {"dog", rounded, [](Program& p) { p.give(dog(image(p, {f32, u8, s16}, 2), 1, 3)); }},
  {"deconvolution", rounded, [](Program& p) {
     const array x = abs(image(p, {f32}, 2)) + 1;
     p.give(iterativeDeconv(x, gaussianKernel(3, 3), 2, 0.5, p.choice<iterativeDeconvAlgo>(1, 2)));
     p.give(inverseDeconv(x, gaussianKernel(3, 5), 0.5, AF_INVERSE_DECONV_TIKHONOV));
   }},
  {"levels and moments", rounded, [](Program& p) {
     const array x = image(p, {u8, u16, u32}, 2);
     p.give(histEqual(x, histogram(x, 9, 0, 9)), moments(x));
   }},
  {"regions", tame, [](Program& p) { p.give(regions(image(p, {b8}, 2), one_of(p, {AF_CONNECTIVITY_4, AF_CONNECTIVITY_8}), u32)); }},
  {"fast", tame, [](Program& p) {
     const features found = fast(image(p, reals, 2), 0.5, p.from(9, 12), p.flag(), 0.5);
     p.give(found.getX(), found.getY(), found.getScore());
   }},
  {"neighbours", tame, [](Program& p) {
     const array queries = p.operand({f32, f64, u8, s32, u32}, p.small(2, 40));
     const array train = p.operand(queries.type(), {queries.dims(0), p.from(3, 300)});
     array nearest, distances;
     nearestNeighbour(nearest, distances, queries, train, 0, p.from(1, 3), one_of(p, {AF_SAD, AF_SSD, AF_SHD}));
     p.give(nearest, distances);
   }},
  {"templates", rounded, [](Program& p) {
     const array x = abs(image(p, singles, 3)) + 1;
     p.give(matchTemplate(x, abs(p.operand(x.type(), p.small(2, 5))) + 1, p.choice<matchType>(AF_SAD, AF_LSSD)));
   }},
  {"homography", rounded, [](Program& p) {
     const array x = p.whole_numbers(f32, 30, 0, 99);
     const array y = p.whole_numbers(f32, 30, 0, 99);
     array h;
     int inliers = 0;
     setSeed(p.from(1, 99));
     homography(h, inliers, x, y, 2 * x + y + 50, y - x / 2, AF_HOMOGRAPHY_RANSAC, 1, 50);
     p.give(inliers, h / h(2, 2));
   }},
}}; }

Family sparse_matrices() { return {"Sparse", {
  {"formats", exact, [](Program& p) {
     const array a = sparse_matrix(p, p.type(fields), p.dims(2));
     p.give(a, sparseConvertTo(a, format(p)), dense(a));
   }},
  {"entries in any order", tame, [](Program& p) {
     const array values = p.operand(fields, p.dims(1));
     const array rows = p.whole_numbers(s32, values.dims(), 0, 19);
     p.give(dense(sparse(20, 30, values, rows, p.whole_numbers(s32, values.dims(), 0, 29), AF_STORAGE_COO)));
   }},
  {"sparse arithmetic", tame, [](Program& p) {
     const array a = sparse_matrix(p, p.type(fields), p.dims(2));
     p.give(a - sparse_matrix(p, a.type(), a.dims()), a + p.like(a), a * p.like(a));
   }},
  {"sparse products", rounded, [](Program& p) {
     const dtype type = p.type(fields);
     const dim4 sides = p.small(3, 120);
     const matProp how = form(p);
     const array a = sparse_matrix(p, type, formed(how, {sides[0], sides[1]}));
     p.give(matmul(a, p.operand(type, {sides[1], p.flag() ? 1 : sides[2]}), how));
     p.give(dense(kiln::sparse_matmul(a, kiln::sparse_transpose(a, true))));
   }},
  {"iterative solvers", rounded, [](Program& p) {
     const array a = square(p);
     const array b = p.operand(a.type(), a.dims(0)) * a.dims(0);
     kiln::solver_options options;
     options.tolerance = a.isdouble() ? 1e-13 : 1e-6;
     p.give(kiln::cg(sparse(a + a.H()), b, options).x, kiln::bicgstab(sparse(a), b, options).x);
   }},
}}; }
// clang-format on

}  // namespace

const std::vector<Family>& families() {
  static const std::vector<Family> all = {elementwise(), data(),           indexing(), reductions(),
                                          sorts(),       statistics(),     algebra(),  signals(),
                                          images(),      sparse_matrices()};
  return all;
}

}  // namespace agreement
