#include "loader/pe.h"

#include "support/mutations.h"

namespace kiln {
namespace {

constexpr uint32_t loaded = 0x1000;  // Added to a place in the file, it gives an address.

void put(std::string& file, size_t at, std::initializer_list<uint32_t> words) {
  std::memcpy(&file[at], words.begin(), 4 * words.size());
}

// It takes "wanted" and number 7 from dep.dll, and offers "given" as number 3.
std::string dll(uint32_t size = 512) {
  std::string file(size, '\0');
  file.replace(0, 2, "MZ").replace(64, 2, "PE");
  put(file, 60, {64});
  put(file, 68, {0x8664 | 1 << 16, 0, 0, 0, 128});              // The machine, and one section.
  put(file, 200, {loaded + 256, 40, loaded + 296, 40});         // Where exports and imports are.
  put(file, 224, {size - 256, loaded + 256, size - 256, 256});  // The section.
  put(file, 272, {3, 1, 1, loaded + 360, loaded + 364});
  put(file, 296, {loaded + 336, 0, 0, loaded + 400});
  put(file, 336, {loaded + 414, 0, 7, 1U << 31});
  put(file, 360, {loaded, loaded + 432});
  return file.replace(400, 7, "dep.dll").replace(416, 6, "wanted").replace(432, 5, "given");
}

std::string fault_with(size_t at, uint32_t word) {
  std::string file = dll();
  put(file, at, {word});
  return parse_pe(file).fault;
}

TEST(Pe, ListsImportsAndExports) {
  const PeFile file = parse_pe(dll());
  EXPECT_EQ(file.fault, "");
  ASSERT_EQ(file.imports.size(), 1U);
  EXPECT_EQ(file.imports[0].library, "dep.dll");
  EXPECT_EQ(file.imports[0].procedures, (std::vector<std::string>{"wanted", "number 7"}));
  EXPECT_EQ(file.exports, (std::set<std::string>{"given", "number 3"}));
}

TEST(Pe, NamesWhatIsWrong) {
  EXPECT_EQ(fault_with(60, UINT32_MAX), "is not a DLL (error 193)");
  EXPECT_TRUE(fault_with(68, 0x14c).starts_with("is for 32-bit x86"));
  EXPECT_TRUE(fault_with(236, UINT32_MAX).starts_with("is truncated: it has 512 bytes"));
}

TEST(Pe, CountsThatWouldTakeLongAreRefused) {
  EXPECT_EQ(fault_with(68, 0xffff8664), "is damaged: it has over 256 sections (error 193)");
  EXPECT_EQ(fault_with(280, UINT32_MAX), "is damaged: it has over 65536 exports (error 193)");
}

TEST(Pe, NamesThatOverlapDoNotFillMemory) {
  std::string file = dll(1 << 16);
  file.replace(4096, 4096, 4096, 'x');
  put(file, 280, {4096, loaded + 360, loaded + 8192});
  for (uint32_t name = 0; name < 4096; ++name) put(file, 8192 + 4 * name, {loaded + 4096 + name});
  EXPECT_EQ(parse_pe(file).fault, "is damaged: it has over 131072 bytes of names (error 193)");
}

TEST(Pe, SurvivesMutations) {
  fuzz(dll(), [](const std::string& bytes) {
    const PeFile file = parse_pe(bytes);
    EXPECT_LE(file.exports.size() + file.imports.size(), bytes.size());
    return file.fault.empty();
  });
}

}  // namespace
}  // namespace kiln
