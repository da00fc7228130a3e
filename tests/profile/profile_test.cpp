#include <kiln/profile.h>
#include <kiln/stream.h>

#include <regex>

#include "support/naive.h"

namespace {

using af::array;

testing::AssertionResult has(const std::string& text, const char* pattern) {
  if (std::regex_search(text, std::regex(pattern))) return testing::AssertionSuccess();
  return testing::AssertionFailure() << pattern << " is not in\n" << text;
}

unsigned long long kernels_in(const std::string& explanation) {
  const std::regex title("(^|\n)kernel ");
  return std::distance(std::sregex_iterator(explanation.begin(), explanation.end(), title), {});
}

array in_memory(dim_t rows, dim_t columns = 1) {
  array x = af::randu(rows, columns);
  x.eval();
  return x;
}

TEST(Profile, AKernelBelongsToTheCallsThatItFuses) {
  const array x = in_memory(301, 333);
  kiln::profile profile;
  for (int turn = 0; turn < 7; ++turn) af::exp(x + turn).eval();
  EXPECT_TRUE(has(profile.table(), R"( 7 +5\.61 MB +\d+% +af_add,af_exp +kernel )"));
}

TEST(Profile, ReadsInALoopGetAdvice) {
  const array x = in_memory(10);
  kiln::profile profile;
  for (int turn = 0; turn < 1200; ++turn) x.scalar<float>();
  EXPECT_TRUE(has(profile.table(), "af_get_scalar reads a value and waits, 1,200 times"));
}

TEST(Profile, ItHoldsOnlyWhatHappensWhileItRuns) {
  const std::vector<float> host(5000);
  kiln::profile outer;
  const array first(5000, host.data());
  kiln::profile inner;
  const kiln::stream stream;
  const array second = stream.upload(5000, host.data());
  inner.stop();
  const array third(5000, host.data());
  EXPECT_TRUE(has(outer.table(), R"( 2 +40\.0 kB +af_create_array +upload)"));
  EXPECT_TRUE(has(inner.table(), R"( 1 +20\.0 kB +kiln_start_upload +upload)"));
  EXPECT_FALSE(has(inner.table(), "af_create_array"));
}

TEST(Profile, APathThatIsNoGoodIsNamedAndNothingIsLost) {
  kiln::profile profile;
  EXPECT_TRUE(naive::refuses([&] { profile.save("no/such/folder.json"); }, AF_ERR_RUNTIME,
                             {"folder.json"}));
  EXPECT_TRUE(has(profile.table(), "nothing ran"));
}

TEST(Explain, ItForetellsTheLaunchesAndMakesNone) {
  const array x = in_memory(1031, 67);
  const std::vector<std::function<array()>> programs = {
      [&] { return x * x + 1; },
      [&] { return af::exp(x - af::max(x, 0)) / af::sum(af::exp(x), 0); },
      [&] { return af::sum(af::flat(x * 2)) + 1; },
      [&] { return af::sum(af::sin(x), 1) * af::sum(af::cos(x), 0); },
      [&] { return af::accum(x.T() + 1) * 2; },
      [&] { return x.copy(); }};
  for (const auto& program : programs) {
    const array result = program();
    std::string text;
    EXPECT_EQ(naive::launches([&] { text = kiln::explain(result); }), 0U);
    EXPECT_EQ(naive::launches([&] { result.eval(); }), kernels_in(text)) << text;
    EXPECT_EQ(kernels_in(kiln::explain(result)), 0U);
  }
}

TEST(Explain, ItGivesTheReasonForEachStore) {
  const array x = in_memory(300, 300);
  const std::string text = kiln::explain(af::sort(x * 2) + 1);
  EXPECT_TRUE(has(text, R"(in1 +f32\[300 300\])"));
  EXPECT_TRUE(has(text, R"(mul\(in1, 2\))"));
  EXPECT_TRUE(has(text, "stored: sort reads it\ncall 1"));
  EXPECT_TRUE(has(text, R"(add\(t\d+, 1\) .*stored: it was asked for\n$)"));
}

}  // namespace
