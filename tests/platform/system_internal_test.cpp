#include "platform/system.h"

#include <gtest/gtest.h>

#include "platform/file.h"
#include "support/temporary_folder.h"

namespace kiln {
namespace {

void put(const std::filesystem::path& path, const char* content) {
  create_directories(path.parent_path());
  replace_file(path, content);
}

TEST(ProcessorQuota, TheTightestAncestorCounts) {
  const TemporaryFolder root;
  put(root.path() / "jobs/one/cpu.max", "max 100000\n");
  EXPECT_EQ(processor_quota("0::/jobs/one\n", root.path()), std::nullopt);
  put(root.path() / "jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(processor_quota("0::/jobs/one\n", root.path()), 3);
}

TEST(ProcessorQuota, ReadsTheOlderHierarchy) {
  const TemporaryFolder root;
  put(root.path() / "cpu/cpu.cfs_quota_us", "50000\n");
  put(root.path() / "cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(processor_quota("4:memory:/a\n3:cpu,cpuacct:/docker/abc\n", root.path()), 1);
}

TEST(MemoryQuota, ReadsBothHierarchies) {
  const TemporaryFolder root;
  put(root.path() / "jobs/one/memory.max", "max\n");
  EXPECT_EQ(memory_quota("0::/jobs/one\n", root.path()), std::nullopt);
  put(root.path() / "jobs/memory.max", "6442450944\n");
  EXPECT_EQ(memory_quota("0::/jobs/one\n", root.path()), size_t{6} << 30);
  put(root.path() / "memory/memory.limit_in_bytes", "9223372036854771712\n");
  put(root.path() / "memory/a/memory.limit_in_bytes", "536870912\n");
  EXPECT_EQ(memory_quota("4:memory:/a\n3:cpu,cpuacct:/b\n", root.path()), size_t{512} << 20);
}

}  // namespace
}  // namespace kiln
