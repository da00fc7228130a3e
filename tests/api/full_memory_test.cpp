// Fills a GPU's real memory, and so runs only if KILN_TEST_HUGE is set.
#include <algorithm>

#include "support/naive.h"

namespace {

using af::array;

// False if there was no room for it.
bool fits(const std::function<void()>& work) {
  try {
    work();
    af::sync();
    return true;
  } catch (const af::exception& error) {
    EXPECT_EQ(error.err(), AF_ERR_NO_MEM) << error.what();
    return false;
  }
}

TEST(FullMemory, GivesAnErrorOrTheAnswerAndThenRecovers) {
  if (std::getenv("KILN_TEST_HUGE") == nullptr || af::getActiveBackend() == AF_BACKEND_CPU)
    GTEST_SKIP();
  constexpr int side = 1024;
  const array ones = af::constant(1, side, side);
  ones.eval();
  const array pending = ones * 2;
  const std::function<array()> works[] = {
      [&] { return pending - af::cos(ones - 1); },
      [&] { return af::matmul(ones, ones) / side; },
      [&] { return af::real(af::fft(ones)); },
      [&] { return af::sort(af::flat(ones)); },
      [&] { return af::solve(af::identity(side, side), ones); },
      [&] { return af::matmul(af::sparse(ones), ones) / side; }};
  const auto try_each = [&] {
    return std::ranges::count_if(works, [](const auto& work) {
      return fits([&] { EXPECT_NEAR(af::mean<double>(work()), 1, 1e-4); });
    });
  };

  std::vector<array> hoard;
  const auto take = [&](dim_t bytes) {
    const array block = af::constant(static_cast<int>(hoard.size() % 200), bytes, u8);
    return fits([&] { block.eval(); }) && (hoard.push_back(block), true);
  };
  ASSERT_TRUE(take(1 << 20));
  for (const dim_t bytes : {1 << 30, 1 << 25, 1 << 20}) {
    while (take(bytes)) ASSERT_LT(hoard.size(), 2000);
    try_each();
  }
  EXPECT_GT(hoard.size(), 1);
  for (size_t block = 0; block < hoard.size(); ++block)
    EXPECT_EQ(hoard[block].scalar<unsigned char>(), block % 200);

  hoard.clear();
  EXPECT_EQ(try_each(), std::ssize(works));
}

}  // namespace
