#include "platform/disk_cache.h"

#include <sys/stat.h>

#include "platform/file.h"
#include "platform/native.h"
#include "support/mutations.h"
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

class CacheEntry : public testing::Test {
 protected:
  CacheEntry() {
    cache.keep("recipe", "binary");
    entry = *fs::directory_iterator(place);
  }

  const TemporaryFolder folder;
  const fs::path place = folder / "cache";
  const DiskCache cache{place};
  fs::path entry;
};

TEST_F(CacheEntry, AnyChangeMakesItAMiss) {
  const std::string whole = read_file(entry);
  fuzz(whole, [&](const std::string& bytes) {
    fs::remove(entry);
    replace_privately(entry, bytes);
    const auto found = cache.find("recipe");
    EXPECT_EQ(found.value_or("miss"), bytes == whole ? "binary" : "miss");
    return found.has_value();
  });
}

TEST_F(CacheEntry, IsNoGoodUnderAnothersName) {
  const std::string whole = read_file(entry);
  fs::remove(entry);
  cache.keep("another", "other binary");
  replace_privately(*fs::directory_iterator(place), whole);
  EXPECT_EQ(cache.find("another"), std::nullopt);
}

#ifndef _WIN32  // It has neither modes nor holes in files.
TEST_F(CacheEntry, IsNotReadIfItIsHugeOrAPipe) {
  fs::resize_file(entry, uintmax_t{1} << 40);
  EXPECT_EQ(cache.find("recipe"), std::nullopt);
  fs::remove(entry);
  ASSERT_EQ(mkfifo(entry.c_str(), 0600), 0);
  EXPECT_EQ(cache.find("recipe"), std::nullopt);
}

TEST_F(CacheEntry, IsPassedOverIfOthersCanChangeIt) {
  for (const fs::path& path : {entry, place}) {
    for (const fs::perms others : {fs::perms::group_write, fs::perms::others_write}) {
      permissions(path, others, fs::perm_options::add);
      EXPECT_EQ(cache.find("recipe"), std::nullopt);
      EXPECT_NE(cache.problem().find(path.string()), std::string::npos);
      permissions(path, others, fs::perm_options::remove);
      EXPECT_EQ(cache.find("recipe"), "binary");
      EXPECT_EQ(cache.problem(), "");
    }
  }
}

TEST_F(CacheEntry, IsPrivateWhateverTheMaskAndNeverWrittenThroughALink) {
  replace_file(folder / "mine", "mine");
  fs::remove(entry);
  fs::create_symlink(folder / "mine", entry);
  const mode_t usual = umask(0);
  cache.keep("recipe", "binary");
  umask(usual);
  EXPECT_EQ(cache.find("recipe"), "binary");
  EXPECT_EQ(read_file(folder / "mine"), "mine");
}
#endif

TEST(DiskCache, AFolderThatCannotBeMadeIsNoError) {
  const TemporaryFolder folder;
  replace_file(folder / "file", "");
  const DiskCache cache(folder / "file/cache");
  cache.keep("recipe", "binary");
  EXPECT_EQ(cache.find("recipe"), std::nullopt);
  EXPECT_NE(cache.problem().find("cannot be used"), std::string::npos);
}

TEST(DiskCache, StaysBoundedAndLeavesOtherFiles) {
  const TemporaryFolder folder;
  replace_file(folder / "notes.kernel", "mine");
  permissions(folder.path(), fs::perms::owner_all);
  const DiskCache cache(folder.path(), 1000);
  for (int number = 0; number < 300; ++number)
    cache.keep(std::to_string(number), std::string(100, 'x'));
  EXPECT_NE(cache.find("299"), std::nullopt);
  EXPECT_LT(std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator()), 100);
  EXPECT_EQ(read_file(folder / "notes.kernel"), "mine");
}

}  // namespace
}  // namespace kiln
