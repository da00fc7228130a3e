#include "support/matrix.h"

namespace {

using af::array;
using naive::holds;

constexpr std::array engine_types = {AF_RANDOM_ENGINE_PHILOX, AF_RANDOM_ENGINE_THREEFRY,
                                     AF_RANDOM_ENGINE_MERSENNE};

// The first block of seed 0 is a known-answer vector that the generator's authors published.
TEST(Random, PhiloxGivesItsKnownAnswers) {
  af::randomEngine engine;
  const array words = af::randu(1024, u32, engine);
  EXPECT_TRUE(holds(words(af::seq(0, 768, 256)), {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  af::setSeed(0);
  EXPECT_TRUE(holds(af::randu(6), {0.6010, 0.0278, 0.9806, 0.2126, 0.0655, 0.5497}, 1e-4));
}

TEST(Random, ValuesDoNotDependOnTheKernelTheyAreFusedInto) {
  for (const af::dtype type : {f16, kiln::bf16, kiln::f8e4m3, f32, f64, u8, s64, c32}) {
    for (const auto draw : {af_random_uniform, af_random_normal}) {
      if (draw == af_random_normal && (type == u8 || type == s64)) continue;
      const auto fresh = [&] {
        const af::randomEngine engine(AF_RANDOM_ENGINE_PHILOX, 7);
        af_array handle = nullptr;
        EXPECT_EQ(draw(&handle, 2, af::dim4(301, 170).get(), type, engine.get()), AF_SUCCESS);
        return array(handle);
      };
      const array stored = fresh();
      stored.eval();
      EXPECT_TRUE(af::allTrue<bool>(fresh() == stored)) << type;
      EXPECT_TRUE(af::allTrue<bool>(fresh().T().row(5) == stored.col(5).T())) << type;
    }
  }
}

TEST(Random, EveryEngineHasTheRightMoments) {
  for (const af::randomEngineType kind : engine_types) {
    for (const af::dtype type : {f16, kiln::bf16, f32, f64}) {
      af::randomEngine engine(kind, 3);
      const array uniform = af::randu(200000, type, engine);
      const array normal = af::randn(200000, type, engine);
      EXPECT_NEAR(af::mean<double>(uniform), 0.5, 0.005);
      EXPECT_NEAR(af::stdev<double>(uniform, AF_VARIANCE_POPULATION), 0.2887, 0.005);
      EXPECT_NEAR(af::mean<double>(normal), 0, 0.01);
      EXPECT_NEAR(af::mean<double>(af::abs(normal) < 1), 0.6827, 0.005);
    }
  }
}

// The Mersenne engine as the manual describes it, out of the standard library's generators.
class Twisters {
 public:
  explicit Twisters(unsigned long long seed) : philox_(AF_RANDOM_ENGINE_PHILOX, seed) {}

  std::vector<unsigned> draw(size_t count) {
    const size_t rounds = (count + 623) / 624;
    const size_t run = 624 * std::max<size_t>((rounds + 1023) / 1024, 8);
    std::vector<unsigned> words(624 * rounds);
    seed((count + run - 1) / run);
    for (size_t at = 0; at < words.size(); ++at) words[at] = generators_[at / run]();
    words.resize(count);
    return words;
  }

 private:
  // A seed sequence that gives the state itself.
  struct State {
    using result_type = unsigned;
    std::function<unsigned(size_t)> word;

    template <class Iterator>
    void generate(Iterator first, Iterator last) const {
      for (size_t at = 0; first != last; ++at) *first++ = word(at);
    }
  };

  // Each 1024 of Philox's words hold 256 blocks, and the next start 1024 counters later.
  void seed(size_t generators) {
    if (generators <= generators_.size()) return;
    std::array<std::vector<unsigned>, 4> streams;
    for (size_t part = 0; part < 4; ++part) {
      philox_.setSeed(philox_.getSeed());
      if (part > 0) af::randu(256 * part, u32, philox_);
      streams[part].resize(156 * generators + 1024);
      af::randu(streams[part].size(), u32, philox_).host(streams[part].data());
    }
    while (generators_.size() < generators) {
      State state = {[&](size_t at) {
        const size_t counter = 156 * generators_.size() + at % 156;
        return streams[counter / 256 % 4][counter / 1024 * 1024 + at / 156 * 256 + counter % 256];
      }};
      const std::mt19937 generator(state);
      generators_.push_back(generator);
    }
  }

  af::randomEngine philox_;
  std::vector<std::mt19937> generators_;
};

void expect_twisted(const std::vector<size_t>& counts) {
  constexpr unsigned long long seed = 0x123456789ABCDEF;
  af::randomEngine engine(AF_RANDOM_ENGINE_MERSENNE, seed);
  Twisters reference(seed);
  for (const size_t count : counts) {
    std::vector<unsigned> words(count);
    af::randu(count, u32, engine).host(words.data());
    EXPECT_TRUE(words == reference.draw(count)) << count;
  }
}

TEST(Mersenne, MatchesTheStandardLibrary) { expect_twisted({1, 624, 5000, 3, 20'000, 7000}); }

TEST(Random, MersenneRunsGrowOnceEveryGeneratorIsBusy) { expect_twisted({5'200'000, 10'000}); }

TEST(Random, MersenneDrawsEveryTypeInOneKernelAsOnTheCpu) {
  const af::Backend own = af::getActiveBackend();
  for (const af::dtype type : {b8, u8, s16, s64, f16, f32, f64, c32, c64}) {
    const bool is_floating = array(1, type).isfloating();
    for (const bool is_normal : {false, true}) {
      if (is_normal && !is_floating) continue;
      std::vector<naive::Vector> results;
      // The engine draws on the CPU alone, and then moves between the back ends.
      for (const af::Backend backend : {AF_BACKEND_CPU, own}) {
        af::randomEngine engine(AF_RANDOM_ENGINE_MERSENNE, 9);
        const auto draw = [&] {
          return af::eval(is_normal ? af::randn(30'001, type, engine)
                                    : af::randu(30'001, type, engine));
        };
        af::setBackend(AF_BACKEND_CPU);
        draw();
        af::setBackend(backend);
        array drawn;
        EXPECT_EQ(naive::launches([&] { drawn = draw(); }), 1);
        results.push_back(naive::numbers_of(drawn));
      }
      const double length = naive::length(results[0]);
      EXPECT_LE(naive::distance(results[0], results[1]),
                is_normal ? (type == f16 ? 1e-3 : 1e-5) * length : 0);
      const double mean_square = type == b8    ? 0.5
                                 : type == u8  ? 255 * 511 / 6.0
                                 : is_floating ? (is_normal ? 1 : 1 / 3.0)
                                               : std::pow(256.0, 2 * af::getSizeOf(type)) / 12;
      const int parts = type == c32 || type == c64 ? 2 : 1;
      EXPECT_NEAR(length * length / 30'001 / parts / mean_square, 1, 0.04) << type;
    }
  }
}

TEST(Random, SeedsRepeatAndCopiesShareAStream) {
  for (const af::randomEngineType kind : engine_types) {
    af::randomEngine engine(kind, 5);
    af::randomEngine copy = engine;
    const array first = af::randu(50, f32, engine);
    EXPECT_FALSE(af::anyTrue<bool>(first == af::randu(50, f32, copy)));
    copy.setSeed(5);
    EXPECT_TRUE(af::allTrue<bool>(first == af::randu(50, f32, engine)));
  }
}

}  // namespace
