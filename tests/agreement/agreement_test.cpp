// Seeded programs over the whole API give the same results and errors on the active back end, with
// views and lazy operands, as on the CPU with plain copies of them.
//
// KILN_TEST_PROGRAMS sets how many end in each step. Settings are read once, so comparing two of
// them takes two processes: with KILN_TEST_RECORDS, the first leaves its reference results in that
// folder, and later ones use them.
#include <algorithm>
#include <bit>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "agreement/program.h"

namespace agreement {
namespace {

using Outcomes = std::vector<Outcome>;

Outcomes on_the_cpu(unsigned seed, const Step& last) {
  const af::Backend active = af::getActiveBackend();
  af::setBackend(AF_BACKEND_CPU);
  Outcomes outcomes = Program(seed, true).run(last);
  af::setBackend(active);
  return outcomes;
}

void write(std::ostream& file, const Outcomes& outcomes) {
  for (const Outcome& outcome : outcomes) {
    file << outcome.heading << '\0' << outcome.values.size() << ';';
    file.write(reinterpret_cast<const char*>(outcome.values.data()),
               std::ssize(outcome.values) * sizeof(double));
  }
}

Outcomes read(std::istream& file) {
  Outcomes outcomes;
  size_t count = 0;
  for (std::string heading; std::getline(file, heading, '\0') >> count && file.get() == ';';) {
    std::vector<double>& values = outcomes.emplace_back(Outcome{heading}).values;
    values.resize(count);
    file.read(reinterpret_cast<char*>(values.data()), std::ssize(values) * sizeof(double));
  }
  return outcomes;
}

Outcomes reference(unsigned seed, const Step& last) {
  const char* folder = std::getenv("KILN_TEST_RECORDS");
  if (folder == nullptr) return on_the_cpu(seed, last);
  const auto path = std::filesystem::path(folder) / std::to_string(seed);
  if (std::ifstream file(path, std::ios::binary); file) return read(file);
  Outcomes outcomes = on_the_cpu(seed, last);
  std::ofstream file(path, std::ios::binary);
  write(file, outcomes);
  EXPECT_TRUE(file.flush()) << path;
  return outcomes;
}

testing::AssertionResult agrees(const Outcome& got, const Outcome& wanted) {
  if (got.heading != wanted.heading || got.values.size() != wanted.values.size())
    return testing::AssertionFailure() << got.heading << ", but on the CPU " << wanted.heading;
  double scale = 1;
  for (const double value : wanted.values)
    scale = std::isfinite(value) ? std::max(scale, std::abs(value)) : scale;
  for (size_t at = 0; at < got.values.size(); ++at) {
    const double a = got.values[at];
    const double b = wanted.values[at];
    if (a == b || (std::isnan(a) && std::isnan(b)) ||
        std::abs(a - b) <= got.tolerance * scale + got.slack)
      continue;
    return testing::AssertionFailure()
           << got.heading << " with " << a << " at " << at << ", but the CPU has " << b;
  }
  return testing::AssertionSuccess();
}

class Agreement : public testing::TestWithParam<size_t> {};

TEST_P(Agreement, WithTheCpu) {
  const char* wanted_count = std::getenv("KILN_TEST_PROGRAMS");
  constexpr int usual_count = 8;
  // A GPU spends its time compiling.
  const int count = wanted_count != nullptr                    ? std::stoi(wanted_count)
                    : af::getActiveBackend() == AF_BACKEND_CPU ? usual_count
                                                               : 2;
  const std::vector<Step>& steps = families()[GetParam()].steps;
  for (size_t number = 0; number < steps.size(); ++number) {
    uint64_t digest = 0;
    int values_seen = 0;
    // A few programs may all end in an error, which would compare no number.
    for (int turn = 0; turn < count || (values_seen == 0 && turn < usual_count); ++turn) {
      const unsigned seed = 10'000UL * turn + 100 * GetParam() + number;
      const Outcomes wanted = reference(seed, steps[number]);
      const Outcomes got = Program(seed, false).run(steps[number]);
      EXPECT_EQ(got.size(), wanted.size()) << "seed " << seed;
      for (size_t at = 0; at < std::min(got.size(), wanted.size()); ++at) {
        EXPECT_TRUE(agrees(got[at], wanted[at])) << "seed " << seed;
        for (const double value : got[at].values)
          digest = digest * 1'000'003 + (std::isnan(value) ? 1 : std::bit_cast<uint64_t>(value));
      }
      values_seen += got.back().values.empty() ? 0 : 1;
    }
    EXPECT_GT(values_seen, 0) << steps[number].name << " never gave any values";
    RecordProperty(std::string("digest of ") + steps[number].name, std::to_string(digest));
  }
}

INSTANTIATE_TEST_SUITE_P(, Agreement, testing::Range<size_t>(0, families().size()),
                         [](const auto& test) { return families()[test.param].name; });

}  // namespace
}  // namespace agreement
