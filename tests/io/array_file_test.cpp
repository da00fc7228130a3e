#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "support/naive.h"
#include "support/temporary_folder.h"

namespace {

using af::array;
using naive::holds;
using naive::refuses;

class ArrayFile : public testing::Test {
 protected:
  std::string content() const {
    std::ostringstream bytes;
    bytes << std::ifstream(std::filesystem::path(name), std::ios::binary).rdbuf();
    return bytes.str();
  }
  void set_content(const std::string& bytes) const {
    std::ofstream(std::filesystem::path(name), std::ios::binary) << bytes;
  }

  template <class Number>
  static std::string bytes_of(std::vector<Number> numbers) {
    return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
  }

  // One record, under "ab", of the s16 row 7 -8.
  const std::string sample = "\1" + bytes_of<int32_t>({1, 2}) + "ab" + bytes_of<int64_t>({37}) +
                             "\n" + bytes_of<int64_t>({1, 2, 1, 1}) + bytes_of<int16_t>({7, -8});
  const TemporaryFolder folder;
  const std::string name = folder / "größe.af";
  const char* path = name.c_str();
};

TEST_F(ArrayFile, HasArrayFiresBytes) {
  EXPECT_EQ(af::saveArray("ab", array({1, 2}, {short{7}, short{-8}}), path), 0);
  EXPECT_EQ(content(), sample);
}

TEST_F(ArrayFile, AppendsEveryType) {
  std::mt19937 random(1);
  const naive::Array x = naive::whole_numbers({5, 40, 2, 3}, 0, 100, random);
  int place = 0;
  std::vector types(naive::real_types.begin(), naive::real_types.end());
  std::erase(types, kiln::bf16);
  for (const af::dtype type : types) {
    const array larger = af::eval(af::tile(naive::to_device(x, type), 2));
    EXPECT_EQ(af::saveArray("same", larger.rows(5, 9), path, true), place++);
  }
  af::saveArray("", array(), path, true);
  af::saveArray("z", af::constant(af::cdouble(1, 2), 1, c64), path, true);
  for (unsigned at = 0; at < types.size(); ++at) {
    EXPECT_EQ(af::readArray(path, at).type(), types[at]);
    EXPECT_TRUE(naive::matches(af::readArray(path, at), x));
  }
  EXPECT_EQ(af::readArrayCheck(path, "same"), 0);
  EXPECT_EQ(af::readArrayCheck(path, "other"), -1);
  EXPECT_TRUE(af::readArray(path, "").isempty());
  EXPECT_TRUE(holds(af::imag(af::readArray(path, "z")), {2}));
  EXPECT_TRUE(refuses([&] { af::readArray(path, "other"); }, AF_ERR_INVALID_ARRAY, {"\"other\""}));
  EXPECT_TRUE(refuses([&] { af::readArray(path, 13); }, AF_ERR_ARG, {"index is 13", "has 13"}));
}

TEST_F(ArrayFile, DamageIsNamedAndLeftAlone) {
  const auto expect_refusal = [&](const std::string& bytes, const std::string& words) {
    set_content(bytes);
    EXPECT_TRUE(refuses([&] { af::readArray(path, "absent"); }, AF_ERR_ARG, {name, words}));
    EXPECT_TRUE(
        refuses([&] { af::saveArray("k", af::range(2), path, true); }, AF_ERR_ARG, {words}));
    EXPECT_EQ(content(), bytes);
  };
  const auto changed = [&](size_t at, char byte) {
    return std::string(sample).replace(at, 1, 1, byte);
  };
  for (size_t length = 1; length < sample.size(); ++length)
    expect_refusal(sample.substr(0, length), "cut short");
  expect_refusal(changed(0, 2), "first byte is 2");
  expect_refusal(changed(1, 2), "array 1 of 2");
  expect_refusal(changed(4, -1), "count of arrays is -");
  expect_refusal(changed(8, 127), "its key");
  expect_refusal(changed(11, 38), "its size is 38");
  expect_refusal(changed(19, 99), "its type is 99");
  expect_refusal(changed(27, -1), "its dims");
  expect_refusal(changed(35, 127), "its dims");
  EXPECT_TRUE(refuses([&] { af::readArray((folder / "absent").c_str(), 0U); }, AF_ERR_ARG,
                      {"No such file"}));
}

#ifndef _WIN32  // It has no limit on the size of files.
TEST_F(ArrayFile, AFailedSaveKeepsWhatWasThere) {
  set_content(sample);
  const array large = af::eval(af::range(100'000));
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const bool appends : {false, true}) {
    const rlimit small = {5000, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    const auto outcome =
        refuses([&] { af::saveArray("k", large, path, appends); }, AF_ERR_ARG, {name, "too large"});
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_TRUE(outcome);
    EXPECT_EQ(content(), sample);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
  }
}
#endif

TEST_F(ArrayFile, AnInterruptedAppendIsPassedOver) {
  set_content(sample + std::string(500, 'x'));
  EXPECT_TRUE(holds(af::readArray(path, "ab"), {7, -8}));
  af::saveArray("cd", af::readArray(path, 0U) + 1, path, true);
  EXPECT_TRUE(holds(af::readArray(path, "cd"), {8, -7}));
  EXPECT_EQ(content().find('x'), std::string::npos);
}

TEST_F(ArrayFile, ThreadsAppendInTurn) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int number = 0; number < 8; ++number)
    threads.emplace_back([&, number] {
      af::saveArray(std::to_string(number).c_str(), af::constant(number, 1), path, true);
    });
  threads.clear();
  for (int number = 0; number < 8; ++number)
    EXPECT_TRUE(holds(af::readArray(path, std::to_string(number).c_str()), {1.0 * number}));
}

}  // namespace
