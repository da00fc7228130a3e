#include "runtime/footprint.h"

#include <gtest/gtest.h>

#include <random>

namespace kiln {
namespace {

TEST(Footprint, FindsExactlyTheSlabsThatMeetSomeBytes) {
  std::mt19937 random(1);
  const auto between = [&](Index low, Index high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int trial = 0; trial < 2000; ++trial) {
    const Index start = between(-40, 40);
    const Footprint::Access access = {
        0, false, {between(0, 3), between(4, 9)}, {start, start + between(1, 30)}, between(0, 12)};
    const Index first = between(-60, 160);
    const Range bytes = {first, first + between(1, 25)};
    const Range found = access.slabs_at(bytes);
    for (Index slab = 0; slab < 10; ++slab) {
      const Index begin = access.bytes.begin + slab * access.pitch;
      const bool meets = slab >= access.slabs.begin && slab < access.slabs.end &&
                         begin < bytes.end && bytes.begin < begin + access.bytes.size();
      ASSERT_EQ(slab >= found.begin && slab < found.end, meets) << trial;
    }
  }
}

}  // namespace
}  // namespace kiln
