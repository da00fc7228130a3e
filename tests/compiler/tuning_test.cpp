// Work that is repeated for long enough to go through every schedule, if KILN_TUNE is `always`.
#include "support/naive.h"

namespace {

using af::array;
using af::seq;

TEST(Tuning, EveryScheduleGivesTheSameBits) {
  const std::vector<std::function<array(const array&)>> programs = {
      [](const array& x) { return af::sin(x) * af::shift(x, 1, -1) + af::sum(x, 2); },
      [](const array& x) { return af::convolve2(x, x(seq(3), seq(3), 0)); },
      [](const array& x) { return af::sum(x * x, 1); },
      [](const array& x) { return x / af::sum(x, 0); },
      [](const array& x) { return af::max(af::flip(x, 1), 2) + x.slice(1); },
      [](const array& x) {
        array y = x.copy();
        y(seq(1, af::end), seq(2, af::end), af::span) +=
            x(seq(0, af::end - 1), seq(0, af::end - 2), af::span);
        return y;
      }};
  std::mt19937 random(1);
  for (const af::dim4& dims : {af::dim4(24, 35, 18), af::dim4(41, 32, 3)}) {
    const array x = naive::to_device(naive::reals(dims, random), f32);
    for (const auto& program : programs) {
      const naive::Line first = naive::to_host(program(x)).values;
      for (int turn = 0; turn < 40; ++turn)
        ASSERT_TRUE(naive::to_host(program(x)).values == first) << turn;
    }
  }
}

}  // namespace
