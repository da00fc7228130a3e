#include "backends/cpu/libraries/lapack.h"

#include <gtest/gtest.h>

#include "backends/cpu/libraries/blas_library.h"
#include "base/error.h"

namespace kiln::cpu {
namespace {

// These are refused before any element is read, so they need no memory.
TEST(Lapack, AWorkSpaceBeyond32BitsIsRefused) {
  if (blas_library() == nullptr) GTEST_SKIP() << "it needs LAPACK";
  struct Case {
    Algebra::Kind kind;
    DType type;
    Index rows, columns;
  };
  float nothing = 0;
  const Algebra::Part part = {{&nothing}};
  for (const auto& [kind, type, rows, columns] :
       {Case{Algebra::symmetric_eigen, DType::f32, 32767, 32767},
        {Algebra::symmetric_eigen, DType::c64, 32767, 32767},
        {Algebra::symmetric_eigen, DType::f64, 47000, 47000},
        {Algebra::svd, DType::f64, 26754, 26754},
        {Algebra::svd, DType::c32, 26754, 26754},
        {Algebra::svd, DType::f32, 38000, 38000},
        {Algebra::svd, DType::f32, 50000, 23170},
        {Algebra::qr, DType::f32, 200, 1 << 27}}) {
    const Algebra work = {kind, columns, false, false, type, rows, columns,
                          1,    part,    part,  part,  part, part};
    try {
      factorize(work);
      ADD_FAILURE() << describe(work);
    } catch (const Failure& failure) {
      EXPECT_EQ(failure.code(), Error::size) << failure.what();
      EXPECT_NE(std::string(failure.what()).find("32 bits"), std::string::npos) << failure.what();
    }
  }
}

}  // namespace
}  // namespace kiln::cpu
