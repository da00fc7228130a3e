// Matrix products, transposes and convolution.
#include <kiln/gradient.h>
#include <kiln/linear.h>

#include "support/matrix.h"

namespace {

using af::array;
using naive::At;
using naive::holds;
using naive::matches;
using naive::to_device;

naive::Array product(const naive::Array& a, const naive::Array& b) {
  const af::dim4 dims(a.dims[0], b.dims[1], std::max(a.dims[2], b.dims[2]),
                      std::max(a.dims[3], b.dims[3]));
  return naive::generate(dims, [&](const At& at) {
    double total = 0;
    for (dim_t k = 0; k < a.dims[1]; ++k)
      total += a[{at[0], k, at[2], at[3]}] * b[{k, at[1], at[2], at[3]}];
    return total;
  });
}

naive::Array transposed(const naive::Array& x) {
  return naive::generate({x.dims[1], x.dims[0], x.dims[2], x.dims[3]}, [&](const At& at) {
    return x[{at[1], at[0], at[2], at[3]}];
  });
}

TEST(Matmul, BatchesStretchInEveryForm) {
  std::mt19937 random(1);
  const std::pair<af::dim4, af::dim4> cases[] = {{{5, 7}, {7, 3}},
                                                 {{1, 40}, {40, 1}},
                                                 {{4, 3, 2, 3}, {3, 5}},
                                                 {{4, 3, 2, 1}, {3, 5, 1, 3}},
                                                 {{70, 90, 1, 2}, {90, 33, 1, 2}}};
  for (const auto& [left, right] : cases) {
    const naive::Array a = naive::whole_numbers(left, -3, 3, random);
    const naive::Array b = naive::whole_numbers(right, -3, 3, random);
    for (const af::dtype type : {f16, f32, f64}) {
      EXPECT_TRUE(matches(af::matmul(to_device(a, type), to_device(b, type)), product(a, b)));
      EXPECT_TRUE(
          matches(af::matmulTT(to_device(transposed(a), type), to_device(transposed(b), type)),
                  product(a, b)));
    }
  }
}

TEST(Einsum, AgreesWithProductsOfMatrices) {
  std::mt19937 random(3);
  const naive::Array a = naive::whole_numbers({9, 7, 2}, -3, 3, random);
  const naive::Array b = naive::whole_numbers({7, 5}, -3, 3, random);
  const naive::Array c = naive::whole_numbers({5, 11, 2}, -3, 3, random);
  for (const af::dtype type : {s32, f32}) {
    const array x = to_device(a, type);
    const array y = to_device(b, type);
    const array z = to_device(c, type);
    EXPECT_EQ(kiln::einsum("ijb,jk", {x, y}).type(), type);
    EXPECT_TRUE(matches(kiln::einsum("ij...,jk...", {x, y}), product(a, b)));
    EXPECT_TRUE(matches(kiln::einsum("ijb,jkb->kib", {x, y}), transposed(product(a, b))));
    EXPECT_TRUE(matches(kiln::einsum("ijb,klb,jk->ilb", {x, z, y}), product(product(a, b), c)));
    EXPECT_TRUE(matches(kiln::einsum("jib", {x}), naive::generate({2, 7, 9}, [&](const At& at) {
                          return a[{at[2], at[1], at[0], 0}];
                        })));
  }
}

TEST(Einsum, TakesDiagonalsAndHasAGradient) {
  const array x = af::iota(af::dim4(3, 3));
  EXPECT_EQ(kiln::einsum("ii", {x}).scalar<float>(), 12);
  EXPECT_EQ(kiln::einsum("ij->j", {array(0, 2)}).dims(), af::dim4(2));
  const auto trace_of_square = [](const array& m) { return kiln::einsum("ij,ji", {m, m}); };
  EXPECT_TRUE(af::allTrue<bool>(kiln::grad(trace_of_square)(x) == 2 * x.T()));
}

TEST(Einsum, RefusesWhatDoesNotFit) {
  const array x = af::constant(1, 2, 3);
  for (const char* subscripts :
       {"ij", "i,ij", "ij,ji", "ij,ij->k", "ij,i1", "ijk,lmn", "ijklm,ij->"})
    EXPECT_THROW(kiln::einsum(subscripts, {x, x}), af::exception) << subscripts;
  EXPECT_THROW(kiln::einsum("ij,ij", {x, x.as(s32)}), af::exception);
}

TEST(Matmul, SignedBytesGiveFloats) {
  std::mt19937 random(2);
  const naive::Array a = naive::whole_numbers({33, 70, 2}, -128, 127, random);
  const naive::Array b = naive::whole_numbers({70, 5}, -128, 127, random);
  const naive::Array wanted = product(a, b);
  const array lhs = to_device(a, s8);
  const array rhs = to_device(b, s8);
  EXPECT_EQ(af::matmul(lhs, rhs).type(), f32);
  EXPECT_TRUE(matches(af::matmul(lhs, rhs), wanted));
  EXPECT_TRUE(matches(af::matmulTN(to_device(transposed(a), s8), rhs), wanted));

  const float alpha = 0.5F;
  const float beta = -2;
  const auto gemm = [&](af_array* out) {
    return af_gemm(out, AF_MAT_NONE, AF_MAT_NONE, &alpha, lhs.get(), rhs.get(), &beta);
  };
  af_array out = nullptr;
  ASSERT_EQ(gemm(&out), AF_SUCCESS);
  ASSERT_EQ(gemm(&out), AF_SUCCESS);
  EXPECT_TRUE(matches(array(out) * -2, wanted));
  const array bytes = af::constant(0, wanted.dims, s8);
  out = bytes.get();
  EXPECT_EQ(gemm(&out), AF_ERR_DIFF_TYPE);
  EXPECT_TRUE(naive::refuses([&] { af::matmul(lhs, rhs.as(f32)); }, AF_ERR_DIFF_TYPE));
  EXPECT_TRUE(naive::refuses([&] { af::matmul(lhs.as(u8), rhs.as(u8)); }, AF_ERR_TYPE));
}

TEST(Matmul, TilesCoverRaggedEdgesInEveryFormAndType) {
  std::mt19937 random(7);
  const std::array forms = {AF_MAT_NONE, AF_MAT_TRANS, AF_MAT_CTRANS};
  const auto stored = [](const array& x, af::matProp form) {
    return af::eval(form == AF_MAT_NONE ? x : af::transpose(x, form == AF_MAT_CTRANS));
  };
  int turn = 0;
  for (const af::dtype type : {f16, f32, f64, c32, c64}) {
    for (const af::dim4& dims : {af::dim4(65, 33, 70), af::dim4(129, 17, 24),
                                 af::dim4(1500, 65, 1403), af::dim4(21, 5003, 13)}) {
      const af::matProp left = forms[turn % 3];
      const af::matProp right = forms[(turn + turn / 3) % 3];
      ++turn;
      const array a = naive::random_array({dims[0], dims[1]}, type, random);
      const array b = naive::random_array({dims[1], dims[2]}, type, random);
      const naive::Vector probe = naive::numbers_of(naive::random_array({dims[2]}, f64, random));
      const naive::Vector wanted = naive::Matrix(a) * (naive::Matrix(b) * probe);
      const naive::Matrix product(af::matmul(stored(a, left), stored(b, right), left, right));
      EXPECT_LE(naive::distance(product * probe, wanted),
                (type == f16 ? 1e-3 : (dims[1] > 1000 ? 40 : 10) * naive::epsilon(type)) *
                    naive::length(wanted))
          << type << ", " << dims;
    }
  }
}

TEST(Matmul, CopiesNeitherTransposesNorViews) {
  const array a = af::eval(af::range(af::dim4(90, 80)).copy());
  const array part = a.rows(3, 60);
  array product;
  EXPECT_EQ(naive::launches([&] { product = af::eval(af::matmul(part.T(), part)); }), 1);
  EXPECT_TRUE(holds(product(0, 0), {73'805}));
}

TEST(Matmul, ConjugatesForTheAdjoint) {
  for (const af::dtype type : {c32, c64}) {
    const array z = af::constant(af::cdouble(1, 2), 3, type);
    EXPECT_EQ(af::sum<af::cdouble>(af::matmul(z, z, AF_MAT_CTRANS)), af::cdouble(15, 0));
    EXPECT_EQ(af::sum<af::cdouble>(af::matmulTN(z, z)), af::cdouble(-9, 12));
  }
}

TEST(Transpose, TilesCoverRaggedEdgesForEveryType) {
  std::mt19937 random(2);
  const naive::Array x = naive::whole_numbers({150, 131, 2}, 0, 100, random);
  for (const af::dtype type : naive::real_types)
    EXPECT_TRUE(matches(to_device(x, type).T(), transposed(x)));
  const array z = af::complex(to_device(x, f64), 1).H();
  const array truths = (to_device(x, f32) > 50).T();
  af::eval(z, truths);
  EXPECT_TRUE(matches(af::real(z) * -af::imag(z), transposed(x)));
  EXPECT_TRUE(af::allTrue<bool>(truths == (af::real(z) > 50)));
}

TEST(Convolve, MatchesTheDefinition) {
  std::mt19937 random(3);
  const std::pair<af::dim4, af::dim4> cases[] = {{{9, 8}, {3, 3}},
                                                 {{260, 70, 2}, {5, 5}},
                                                 {{31, 20}, {4, 2, 3}},
                                                 {{6, 5}, {9, 11}},
                                                 {{150, 140}, {12, 9}}};
  for (const auto& [signal_dims, filter_dims] : cases) {
    const naive::Array signal = naive::whole_numbers(signal_dims, -5, 5, random);
    const naive::Array filter = naive::whole_numbers(filter_dims, -5, 5, random);
    for (const bool expands : {false, true}) {
      af::dim4 dims(1, 1, std::max(signal.dims[2], filter.dims[2]));
      for (const unsigned dim : {0, 1})
        dims[dim] = signal.dims[dim] + (expands ? filter.dims[dim] - 1 : 0);
      const naive::Array wanted = naive::generate(dims, [&](const At& at) {
        double total = 0;
        naive::for_each({filter.dims[0], filter.dims[1]}, [&](const At& tap) {
          const dim_t i = at[0] - tap[0] + (expands ? 0 : filter.dims[0] / 2);
          const dim_t j = at[1] - tap[1] + (expands ? 0 : filter.dims[1] / 2);
          if (i < 0 || j < 0 || i >= signal.dims[0] || j >= signal.dims[1]) return;
          total += signal[{i, j, at[2], 0}] * filter[{tap[0], tap[1], at[2], 0}];
        });
        return total;
      });
      for (const af::dtype type : {f32, s64}) {
        EXPECT_TRUE(matches(af::convolve2(to_device(signal, type), to_device(filter, f32),
                                          expands ? AF_CONV_EXPAND : AF_CONV_DEFAULT),
                            wanted, type == f32 ? 1e-6 : 0));
      }
    }
  }
}

}  // namespace
