#include <kiln/linear.h>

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

constexpr std::array formats = {AF_STORAGE_CSR, AF_STORAGE_CSC, AF_STORAGE_COO};

// It has empty rows and, if it is uneven, one full one.
array mostly_zeros(const af::dim4& dims, af::dtype type, bool is_uneven, std::mt19937& random) {
  Vector numbers = numbers_of(naive::random_array(dims, type, random));
  for (dim_t at = 0; at < dims.elements(); ++at) {
    const dim_t row = at % dims[0];
    if (!(is_uneven && row == 5) && (row % 7 == 0 || random() % 40 != 0)) numbers[at] = 0;
  }
  return naive::to_device(dims, numbers, type);
}

// Second differences, with first ones to make it lopsided, and rows of very different sizes.
array tridiagonal(int side, double lean, af::dtype type) {
  const array scales = af::pow(30, af::range(af::dim4(side), 0, f64) / side);
  const array ones = af::constant(1, side - 1, f64);
  const array plain = 2.2 * af::identity(side, side, f64) - af::diag(ones * (1 + lean), 1, false) -
                      af::diag(ones * (1 - lean), -1, false);
  return af::eval((plain * scales * scales.T()).as(type));
}

TEST(Sparse, ConvertsBetweenEveryFormat) {
  std::mt19937 random(1);
  for (const array& full :
       {mostly_zeros({90, 130}, c32, true, random), af::constant(0, 3, 2), af::constant(2, 1, 1)}) {
    for (const af::storage from : formats) {
      for (const af::storage to : formats) {
        const array converted = af::sparseConvertTo(af::sparse(full, from), to);
        EXPECT_EQ(af::sparseGetStorage(converted), to);
        EXPECT_EQ(af::sparseGetNNZ(converted), af::count<int>(full));
        EXPECT_EQ(numbers_of(af::dense(converted)), numbers_of(full));
        EXPECT_EQ(numbers_of(af::dense(kiln::sparse_transpose(converted, true))),
                  numbers_of(full.H()));
      }
    }
  }
  const array by_column = af::sparse(array({2, 3}, {1.F, 2.F, 0.F, 0.F, 0.F, 3.F}), AF_STORAGE_CSC);
  EXPECT_TRUE(holds(af::sparseGetColIdx(by_column), {0, 2, 2, 3}));
  EXPECT_TRUE(holds(af::sparseGetRowIdx(by_column), {0, 1, 1}));
}

TEST(Sparse, AddsUpEntriesForOnePlaceInAnyOrder) {
  const array values({1.F, 2.F, 4.F});
  for (const array& matrix :
       {af::sparse(2, 2, values, array({0, 3, 3}), array({1, 0, 1})),
        af::sparse(2, 2, values, array({0, 0, 0}), array({1, 0, 1}), AF_STORAGE_COO)}) {
    EXPECT_TRUE(holds(af::dense(matrix), {2, 0, 5, 0}));
    EXPECT_TRUE(holds(af::matmul(matrix, array({1.F, 10.F})), {52, 0}));
    EXPECT_TRUE(holds(af::dense(matrix * 2 - matrix), {2, 0, 5, 0}));
  }
}

TEST(Sparse, RefusesInconsistentIndices) {
  const array values({1.F, 2.F, 3.F});
  const auto refused = [&](const array& rows, const array& columns, af::storage format,
                           const std::string& words) {
    return refuses([&] { af::sparse(3, 3, values, rows, columns, format); }, AF_ERR_ARG, {words});
  };
  const array diagonal({0, 1, 2});
  EXPECT_TRUE(refused(array({1, 1, 2, 3}), diagonal, AF_STORAGE_CSR, "rowIdx[0] is 1"));
  EXPECT_TRUE(refused(diagonal, array({0, 2, 1, 3}), AF_STORAGE_CSC, "colIdx[2] is 1"));
  EXPECT_TRUE(refused(array({0, 9, 2, 3}), diagonal, AF_STORAGE_CSR, "rowIdx[1] is 9"));
  EXPECT_TRUE(refused(array({0, 1, 2, 3}), array({0, 3, 4}), AF_STORAGE_CSR, "colIdx[1] is 3"));
  EXPECT_TRUE(refused(array({0, 1, -1}), diagonal, AF_STORAGE_COO, "rowIdx[2] is -1"));
  EXPECT_TRUE(refuses([&] { af::sum(af::sparse(af::identity(2, 2))); }, AF_ERR_ARG,
                      {"CSR f32[2 2]", "dense"}));
}

TEST(Sparse, KeepsItsValuesWhenTheirArraysChange) {
  array values({1.F, 2.F});
  array indices({0, 1});
  const array matrix = af::sparse(2, 2, values, array({0, 1, 2}), indices);
  EXPECT_TRUE(holds(af::matmul(matrix, af::constant(1, 2)), {1, 2}));
  values(0) = 9;
  indices(1) = 99;
  EXPECT_TRUE(holds(af::matmul(matrix, af::constant(1, 2)), {1, 2}));
}

TEST(Sparse, MultipliesDenseColumnsInEveryForm) {
  std::mt19937 random(2);
  int turn = 0;
  for (const af::dtype type : naive::floating_types) {
    for (const bool is_uneven : {false, true}) {
      const array full = mostly_zeros({700, 900}, type, is_uneven, random);
      const array matrix = af::sparse(full, formats[turn++ % 3]);
      for (const dim_t count : {1, 3, 1}) {
        const array x = naive::random_array({900, count}, type, random);
        const array y = naive::random_array({700, count}, type, random);
        const auto is_near = [&](const array& got, const Vector& wanted) {
          return distance(numbers_of(got.col(af::end)), wanted) <=
                 10 * naive::epsilon(type) * length(wanted);
        };
        const Vector back = Matrix(full).adjoint_times(numbers_of(y.col(af::end)));
        EXPECT_TRUE(is_near(af::matmul(matrix, x), Matrix(full) * numbers_of(x.col(af::end))));
        EXPECT_TRUE(is_near(af::matmul(matrix, y, AF_MAT_CTRANS), back));
        EXPECT_TRUE(is_near(af::conjg(af::matmulTN(matrix, af::conjg(y))), back));
        EXPECT_TRUE(is_near(af::matmul(y, matrix, AF_MAT_CTRANS).H(), back));
      }
    }
  }
}

TEST(Sparse, MultipliesStretchesOfEqualRows) {
  std::mt19937 random(9);
  const auto x = naive::whole_numbers({40, 2}, -9, 9, random);
  // Every 11 rows, the length grows by one.
  const auto a = naive::generate({11 * 19 + 3, 40}, [](const naive::At& at) {
    return (at[1] + 3 * at[0]) % 40 < at[0] / 11 ? 1 + (at[0] + at[1]) % 7 : 0;
  });
  const auto wanted = naive::generate({a.dims[0], 2}, [&](const naive::At& at) {
    double total = 0;
    for (dim_t k = 0; k < 40; ++k) total += a[{at[0], k, 0, 0}] * x[{k, at[1], 0, 0}];
    return total;
  });
  for (const af::dtype type : {f32, c64}) {
    const array product = af::matmul(af::sparse(naive::to_device(a, f32).as(type)),
                                     naive::to_device(x, f32).as(type));
    EXPECT_TRUE(matches(af::real(product), wanted));
  }
}

TEST(Sparse, MultipliesSparse) {
  std::mt19937 random(3);
  const array a = mostly_zeros({80, 120}, c64, true, random);
  const array b = mostly_zeros({120, 70}, c64, true, random);
  const Vector probe = numbers_of(naive::random_array({70}, c64, random));
  const array product = kiln::sparse_matmul(af::sparse(a), af::sparse(b, AF_STORAGE_COO));
  EXPECT_LE(distance(Matrix(af::dense(product)) * probe, Matrix(a) * (Matrix(b) * probe)), 1e-12);
  EXPECT_EQ(af::sparseGetNNZ(af::matmul(af::sparse(a), af::sparse(b * 0))), 0);

  // More products than are taken at once.
  const array ones = af::sparse(af::constant(1, 260, 260));
  EXPECT_TRUE(holds(af::dense(af::matmul(ones, ones)), naive::Line(size_t{260} * 260, 260)));

  const int side = 100'000'000;
  const array corner = af::sparse(3, side, array({2.F}), array({0, 0, 0, 1}), array({side - 1}));
  EXPECT_TRUE(
      holds(af::sparseGetColIdx(af::matmul(af::sparse(af::constant(1, 1, 3)), corner + corner)),
            {side - 1}));
}

TEST(Iterative, ConvergesAndSaysHowFar) {
  std::mt19937 random(4);
  for (const af::dtype type : naive::floating_types) {
    const array b = naive::random_array({200}, type, random) * 1e-25;
    for (const bool is_symmetric : {true, false}) {
      const auto solve = is_symmetric ? kiln::cg : kiln::bicgstab;
      const array full = tridiagonal(200, is_symmetric ? 0 : 0.3, type);
      const double tolerance = naive::epsilon(type) * 300;
      const kiln::solution solution = solve(af::sparse(full), b, {.tolerance = tolerance});
      const double residual =
          distance(Matrix(full) * numbers_of(solution.x), numbers_of(b)) / length(numbers_of(b));
      EXPECT_TRUE(solution.converged);
      EXPECT_LE(residual, 1.2 * tolerance);
      EXPECT_NEAR(solution.residual, residual, tolerance / 5);
      EXPECT_GT(solve(full, b, {.tolerance = tolerance, .preconditioner = KILN_PRECONDITIONER_NONE})
                    .iterations,
                solution.iterations);
      EXPECT_EQ(solve(full, b, {.tolerance = 2 * tolerance, .guess = solution.x}).iterations, 0);
    }
  }
}

TEST(Iterative, OwnsUpToFailure) {
  const array full = tridiagonal(200, 0, f32);
  const array b = af::constant(1, 200);
  const kiln::solution cut_short = kiln::cg(full, b, {.max_iterations = 3});
  EXPECT_FALSE(cut_short.converged);
  EXPECT_EQ(cut_short.iterations, 3);
  EXPECT_FALSE(kiln::cg(full, b, {.tolerance = 1e-12}).converged);
  const kiln::solution broken = kiln::bicgstab(full * 0, b);
  EXPECT_FALSE(broken.converged);
  EXPECT_EQ(broken.residual, 1);
  EXPECT_TRUE(kiln::cg(full, b * 0).converged);
}

TEST(Iterative, TakesTheProgramsOwnPreconditioner) {
  const array full = tridiagonal(50, 0, f64);
  const array b = af::constant(1, 50, f64);
  EXPECT_EQ(kiln::cg(full, b, {.precondition = [&](const array& r) { return af::solve(full, r); }})
                .iterations,
            1);
  EXPECT_THROW(kiln::cg(full, b, {.precondition = [](const array&) -> array {
                          throw std::domain_error("");
                        }}),
               std::domain_error);
  EXPECT_TRUE(
      refuses([&] { kiln::cg(full, b, {.precondition = [](const array& r) { return r.T(); }}); },
              AF_ERR_SIZE, {"preconditioner's result"}));
}

}  // namespace
