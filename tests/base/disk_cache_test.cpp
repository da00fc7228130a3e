#include "base/disk_cache.h"

#include <gtest/gtest.h>

#include "base/file.h"
#include "base/native.h"
#include "support/temporary_folder.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

TEST(DiskCache, FindsWhatItKeptInAPrivateFolder) {
  const TemporaryFolder folder;
  const DiskCache cache(folder / "new/cache");
  EXPECT_EQ(cache.find("recipe"), std::nullopt);
  cache.keep("recipe", "binary");
  EXPECT_EQ(cache.find("recipe"), "binary");
  EXPECT_EQ(cache.find("another"), std::nullopt);
  if (!is_windows) {
    EXPECT_EQ(fs::status(folder / "new/cache").permissions(), fs::perms::owner_all);
  }
}

TEST(DiskCache, ADamagedEntryIsAMiss) {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path());
  cache.keep("recipe", "binary");
  const fs::path entry = *fs::directory_iterator(folder.path());
  fs::resize_file(entry, fs::file_size(entry) - 1);
  EXPECT_EQ(cache.find("recipe"), std::nullopt);
}

TEST(DiskCache, AFolderThatCannotBeMadeIsNoError) {
  const TemporaryFolder folder;
  replace_file(folder / "file", "");
  const DiskCache cache(folder / "file/cache");
  cache.keep("recipe", "binary");
  EXPECT_EQ(cache.find("recipe"), std::nullopt);
}

TEST(DiskCache, StaysBoundedAndLeavesOtherFiles) {
  const TemporaryFolder folder;
  replace_file(folder / "notes.kernel", "mine");
  const DiskCache cache(folder.path(), 1000);
  for (int number = 0; number < 300; ++number)
    cache.keep(std::to_string(number), std::string(100, 'x'));
  EXPECT_LT(std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator()), 100);
  EXPECT_EQ(read_file(folder / "notes.kernel"), "mine");
}

}  // namespace
}  // namespace kiln
