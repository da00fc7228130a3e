// A ring in front of a driver that only lists what it is given.
#include "runtime/command_ring.h"

#include <gtest/gtest.h>

#include <bit>
#include <numeric>
#include <random>

#include "runtime/repeats.h"

namespace kiln {
namespace {

struct SlowProgram final : Program {
  bool is_ready() const override { return is_done; }
  bool is_compiling() const override { return !is_done; }
  std::atomic<bool> is_done = true;
};

// The first argument of each launch is its number.
struct Listing final : Submitter {
  struct Replayed final : Recording {
    explicit Replayed(Listing& owner) : owner(owner) {}
    void replay(Commands launches) override {
      owner.fail_if_due();
      for (const Command* launch : launches) owner.numbers.push_back(launch->arguments[0]);
      owner.replayed += launches.size();
    }
    Listing& owner;
  };

  void fail_if_due() {
    if (numbers.size() >= fails_from) throw std::runtime_error("refused");
  }
  void submit(const Program& /*program*/, Index /*groups*/, std::span<const uint64_t> arguments,
              Timer* /*timer*/) override {
    fail_if_due();
    numbers.push_back(arguments[0]);
  }
  size_t replay(Commands launches) override { return repeats.replay(launches); }
  bool is_busy() override { return true; }

  bool has_in_order(size_t count) const {
    std::vector<uint64_t> wanted(count);
    std::iota(wanted.begin(), wanted.end(), 0);
    return numbers == wanted;
  }

  std::vector<uint64_t> numbers;
  size_t replayed = 0;
  std::atomic<size_t> fails_from = SIZE_MAX;
  Repeats repeats{[this](Commands /*launches*/) { return std::make_unique<Replayed>(*this); }};
};

std::vector<std::shared_ptr<SlowProgram>> programs(size_t count) {
  std::vector<std::shared_ptr<SlowProgram>> all(count);
  for (auto& program : all) program = std::make_shared<SlowProgram>();
  return all;
}

TEST(CommandRing, CommandsKeepTheirOrderBehindAKernelThatIsCompiling) {
  Listing driver;
  CommandRing ring(driver);
  const auto kernels = programs(2);
  kernels[0]->is_done = false;
  const uint64_t memory = 4096;
  ring.launch(*kernels[0], 1, std::array<uint64_t, 2>{0, memory}, true, true);
  ring.call([&] { driver.numbers.push_back(1); }, {}, true);
  ring.launch(*kernels[1], 1, std::array<uint64_t, 1>{2}, true, true);
  EXPECT_TRUE(ring.mentions(std::bit_cast<void*>(memory)));
  kernels[0]->is_done = true;
  ring.launch(*kernels[1], 1, std::array<uint64_t, 1>{3}, false, true);
  EXPECT_TRUE(driver.has_in_order(4));
  EXPECT_FALSE(ring.mentions(std::bit_cast<void*>(memory)));
}

TEST(Repeats, ALoopIsReplayed) {
  for (const size_t period : {1, 3, 7, 40}) {
    const auto kernels = programs(period);
    std::vector<Command> all(1000);
    std::vector<const Command*> rest;
    for (uint64_t number = 0; number < all.size(); ++number) {
      all[number] = {kernels[number % period], 1, {number}};
      rest.push_back(&all[number]);
    }
    Listing driver;
    for (Commands left = rest; !left.empty();) {
      const size_t count = driver.replay(left.first(std::min<size_t>(left.size(), 128)));
      if (count == 0) driver.submit(*left[0]->program, 1, left[0]->arguments, nullptr);
      left = left.subspan(std::max<size_t>(count, 1));
    }
    EXPECT_TRUE(driver.has_in_order(1000));
    EXPECT_GT(driver.replayed, 900U) << period;
  }
}

TEST(CommandRing, AFailureIsReportedAndNothingIsLostOrDoneTwice) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    Listing driver;
    CommandRing ring(driver);
    const auto kernels = programs(1 + random() % 9);
    driver.fails_from = random() % 2900;
    int failures = 0;
    const auto retried = [&](const auto& work) {
      try {
        work();
      } catch (const std::runtime_error&) {
        ++failures;
        driver.fails_from = SIZE_MAX;
        work();
      }
    };
    for (uint64_t number = 0; number < 3000; ++number) {
      const Program& kernel = *kernels[random() % 200 == 0 ? 0 : number % kernels.size()];
      retried([&] { ring.launch(kernel, 1, std::array{number}, true, true); });
      if (random() % 700 == 0) retried([&] { ring.drain(); });
    }
    retried([&] { ring.drain(); });
    EXPECT_EQ(failures, 1);
    EXPECT_TRUE(driver.has_in_order(3000));
  }
}

}  // namespace
}  // namespace kiln
