#include <kiln/stream.h>

#include <memory>
#include <numeric>
#include <thread>

#include "support/naive.h"

namespace {

using af::array;
using naive::refuses;
using naive::slowly;

using Pinned = std::unique_ptr<int, void (*)(const void*)>;

Pinned pinned(dim_t count) { return {af::pinned<int>(count), af::freePinned}; }

std::vector<int> ints_of(const array& x) {
  std::vector<int> values(x.elements());
  x.host(values.data());
  return values;
}

TEST(Streams, APipelineGivesEachChunksResult) {
  constexpr dim_t length = 100'003;
  constexpr int chunks = 12;
  const Pinned in = pinned(length * chunks);
  const Pinned out = pinned(length * chunks);
  std::iota(in.get(), in.get() + length * chunks, 0);
  const kiln::stream sending;
  const kiln::stream fetching;
  for (dim_t at = 0; at < length * chunks; at += length) {
    array result = slowly(sending.upload(length, in.get() + at)) * 3 + 1;
    result.eval();
    fetching.download(result, out.get() + at);
  }
  fetching.sync();
  for (int at = 0; at < length * chunks; ++at) ASSERT_EQ(out.get()[at], 3 * at + 1) << at;
}

TEST(Streams, WritesInPlaceKeepTheirOrderAcrossStreams) {
  constexpr dim_t length = 70'001;
  const std::array<kiln::stream, 3> streams;
  array x = af::constant(0, length, s32);
  std::vector<array> seen;
  for (int turn = 0; turn < 30; ++turn) {
    const kiln::on_stream scope(streams[turn % 3]);
    seen.push_back(af::sum(slowly(x)));
    x(af::seq(1, length - 1)) += 1;
  }
  for (int turn = 0; turn < 30; ++turn) EXPECT_EQ(seen[turn].scalar<int>(), turn * (length - 1));
}

TEST(Streams, LibraryCallsAreInOrderWithKernels) {
  constexpr int side = 512;
  const std::array<kiln::stream, 2> streams;
  std::vector<array> results;
  for (int turn = 1; turn <= 4; ++turn) {
    const kiln::on_stream scope(streams[turn % 2]);
    const array x = af::moddims(slowly(af::constant(turn, dim_t{side} * side)), side, side);
    results.push_back(af::max(af::sort(af::flat(af::matmul(x, x)))) +
                      af::real(af::fft(af::flat(x))(0)));
  }
  for (int turn = 1; turn <= 4; ++turn)
    EXPECT_EQ(results[turn - 1].scalar<float>(), side * turn * turn + side * side * turn);
}

TEST(Streams, HostMemoryThatOneStreamFillsIsSentOnlyAfterwards) {
  constexpr dim_t length = 200'001;
  const Pinned between = pinned(length);
  const kiln::stream first;
  const kiln::stream second;
  first.download(slowly(af::constant(7, length, s32)), between.get());
  EXPECT_EQ(ints_of(second.upload(length - 5, between.get() + 5)), std::vector(length - 5, 7));
}

TEST(Streams, ThreadsHaveTheirOwn) {
  const array shared = slowly(af::range(af::dim4(50'001), 0, s32));
  const af::Backend backend = af::getActiveBackend();
  std::array<int, 3> totals{};
  std::vector<std::thread> threads;
  threads.reserve(totals.size());
  for (int& total : totals) {
    threads.emplace_back([&] {
      af::setBackend(backend);
      const kiln::stream own;
      const kiln::on_stream scope(own);
      for (int turn = 0; turn < 5; ++turn) total += af::max<int>(slowly(shared) + turn);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const int total : totals) EXPECT_EQ(total, 5 * 50'000 + 10);
}

TEST(Streams, MistakesAreNamed) {
  const kiln::stream outer;
  const kiln::stream inner;
  EXPECT_TRUE(
      refuses([&] { outer.upload(3, static_cast<const int*>(nullptr)); }, AF_ERR_ARG, {"data"}));
  EXPECT_TRUE(refuses([&] { outer.download(array(3), nullptr); }, AF_ERR_ARG, {"data"}));
  EXPECT_TRUE(outer.upload(0, static_cast<const int*>(nullptr)).isempty());
  EXPECT_EQ(kiln_leave_stream(outer.get()), AF_ERR_ARG);
  const kiln::on_stream first(outer);
  const kiln::on_stream second(inner);
  EXPECT_EQ(kiln_leave_stream(outer.get()), AF_ERR_ARG);
  EXPECT_EQ(kiln_release_stream(outer.get()), AF_ERR_ARG);
  EXPECT_EQ(kiln_sync_stream(array(3).get()), AF_ERR_ARG);
}

}  // namespace
