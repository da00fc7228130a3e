#include "loader/linux/elf.h"

#include <elf.h>
#include <sys/stat.h>

#include "loader/dependencies.h"
#include "platform/file.h"
#include "support/mutations.h"
#include "support/temporary_folder.h"

namespace kiln {
namespace {

using Names = std::vector<std::string>;

// It needs version V1 of libdep.so, and offers V2.
struct Sample {
  Sample() {
    File("/proc/self/exe", "rb").read(&header, sizeof header);
    header.e_phoff = offsetof(Sample, segments);
    header.e_phnum = segments.size();
  }

  Elf64_Ehdr header{};
  std::array<Elf64_Phdr, 2> segments = {
      {{.p_type = PT_LOAD, .p_filesz = sizeof(Sample)},
       {.p_type = PT_DYNAMIC, .p_vaddr = offsetof(Sample, tags)}}};
  std::array<Elf64_Dyn, 8> tags = {{{DT_NEEDED, {1}},
                                    {DT_RUNPATH, {17}},
                                    {DT_STRTAB, {offsetof(Sample, names)}},
                                    {DT_VERNEED, {offsetof(Sample, need)}},
                                    {DT_VERNEEDNUM, {1}},
                                    {DT_VERDEF, {offsetof(Sample, offer)}},
                                    {DT_VERDEFNUM, {1}}}};
  Elf64_Verneed need = {.vn_cnt = 1, .vn_file = 1, .vn_aux = sizeof need};
  Elf64_Vernaux needed_version = {.vna_name = 11};
  Elf64_Verdef offer = {.vd_aux = sizeof offer};
  Elf64_Verdaux offered_version = {.vda_name = 14};
  std::array<char, 36> names = {"\0libdep.so\0V1\0V2\0$ORIGIN/lib:"};

  std::string bytes() const { return {reinterpret_cast<const char*>(this), sizeof *this}; }
};

class Elf : public testing::Test {
 protected:
  ElfFile read(const std::string& bytes) const {
    std::filesystem::remove(path);
    replace_file(path, bytes);
    return read_elf(path);
  }

  void expect_damage(const std::string& bytes, const std::string& words) const {
    const ElfFile file = read(bytes);
    EXPECT_TRUE(file.is_dangerous);
    EXPECT_NE(file.fault.find(words), std::string::npos) << file.fault;
  }

  const TemporaryFolder folder;
  const std::string path = folder / "libsample.so";
  Sample sample;
};

TEST_F(Elf, ListsWhatTheLoaderWouldSee) {
  const ElfFile file = read(sample.bytes());
  EXPECT_EQ(file.fault, "");
  EXPECT_EQ(file.needed, Names{"libdep.so"});
  EXPECT_EQ(file.runpath, (Names{folder / "lib", "."}));
  EXPECT_EQ(file.versions, std::set<std::string>{"V2"});
  ASSERT_EQ(file.version_needs.size(), 1U);
  EXPECT_EQ(file.version_needs[0].version, "V1");
}

TEST_F(Elf, ASegmentWhoseEndOverflowsIsPastTheFile) {
  sample.segments[0].p_offset = UINT64_MAX;
  expect_damage(sample.bytes(), "is truncated");
}

TEST_F(Elf, SegmentsAreLimited) {
  sample.header.e_phnum = UINT16_MAX;
  expect_damage(sample.bytes(), "over 256 segments");
}

TEST_F(Elf, AWeakVersionThatRepeatsItselfEnds) {
  sample.need.vn_cnt = UINT16_MAX;
  sample.needed_version.vna_flags = VER_FLG_WEAK;
  expect_damage(sample.bytes(), "over 4096 versions");
}

TEST_F(Elf, RunPathsAreLimited) {
  sample.tags[1].d_un.d_val = sizeof sample - offsetof(Sample, names);
  expect_damage(sample.bytes() + std::string(300, ':'), "over 256 folders");
  expect_damage(sample.bytes() + std::string(70'000, 'x'), "over 65536 bytes");
}

TEST_F(Elf, APipeIsNotWaitedFor) {
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_TRUE(read_elf(path).fault.starts_with("cannot be read"));
}

TEST_F(Elf, AChainOfDependenciesIsLimited) {
  std::ranges::copy(std::string_view("$ORIGIN\0", 8), &sample.names[17]);
  for (int number = 1000; number < 1600; ++number) {
    std::ranges::copy(std::to_string(number + 1), &sample.names[4]);
    sample.names[8] = '\0';
    replace_file(folder.path() / text("lib{}", number), sample.bytes());
  }
  const Dependencies found = follow_dependencies(folder / "lib1000");
  EXPECT_TRUE(found.is_dangerous);
  EXPECT_NE(found.fault.find("over 512 libraries"), std::string::npos) << found.fault;
}

TEST_F(Elf, SurvivesMutations) {
  fuzz(sample.bytes(), [&](const std::string& bytes) {
    const ElfFile file = read(bytes);
    EXPECT_LE(file.needed.size() * sizeof(Elf64_Dyn), bytes.size());
    EXPECT_TRUE(follow_dependencies(path).fault.ends_with(file.fault));
    return file.fault.empty();
  });
}

}  // namespace
}  // namespace kiln
