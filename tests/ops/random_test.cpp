#include "support/naive.h"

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
  for (const af::dtype type : {f16, f32, f64, u8, s64, c32}) {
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
    for (const af::dtype type : {f16, f32, f64}) {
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
