#include "backends/cuda/staging_buffer.h"

#include <gtest/gtest.h>

#include <cstring>
#include <numeric>

namespace kiln {
namespace {

// A copy that happens only when it is waited for, which is the latest that a device may make it.
struct LateCopy final : Event {
  LateCopy(void* to, const void* from, size_t bytes) : to(to), from(from), bytes(bytes) {}
  void wait() const override { std::memcpy(to, from, bytes); }
  bool is_over() const override { return false; }

  void* to;
  const void* from;
  size_t bytes;
};

TEST(StagingBuffer, ABufferIsReusedOnlyAfterItsMove) {
  std::vector<uint32_t> sent(StagingBuffer::pinned_bytes / 4 + 12345);
  std::iota(sent.begin(), sent.end(), 0);
  const size_t total = sent.size() * sizeof sent[0];
  std::vector<std::byte> pinned(StagingBuffer::pinned_bytes);
  std::vector<std::byte> device(total);
  StagingBuffer staging(pinned.data());
  staging.upload(sent.data(), total, [&](std::byte* from, size_t offset, size_t bytes) {
    return std::make_unique<LateCopy>(&device[offset], from, bytes);
  });
  EXPECT_EQ(std::memcmp(device.data(), sent.data(), total), 0);
  std::vector<uint32_t> received(sent.size());
  staging.download(received.data(), total, [&](std::byte* to, size_t offset, size_t bytes) {
    return std::make_unique<LateCopy>(to, &device[offset], bytes);
  });
  EXPECT_TRUE(received == sent);
}

}  // namespace
}  // namespace kiln
