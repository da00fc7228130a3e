// tests/python/test_attention.py has the sizes, masks and gradients. This is for C's and C++'s
// part.
#include <kiln/attention.h>

#include <cmath>

#include "support/naive.h"

namespace {

using af::array;
using naive::refuses;

TEST(Attention, FollowsItsDefinition) {
  const array q = af::randn(5, 7, 4, 2);
  const array k = af::randn(5, 11, 2);
  const array v = af::randn(3, 11, 2, 2);
  kiln::attention_options options;
  options.causal = true;
  options.window = 6;
  options.mask = af::randn(11, 1, 4);
  const naive::Array queries = naive::to_host(q);
  const naive::Array keys = naive::to_host(k);
  const naive::Array values = naive::to_host(v);
  const naive::Array bias = naive::to_host(options.mask);
  const naive::Array wanted = naive::generate({3, 7, 4, 2}, [&](const naive::At& at) {
    const auto [place, query, head, batch] = at;
    double total = 0;
    double weighted = 0;
    for (dim_t key = std::max<dim_t>(query - 1, 0); key <= query + 4; ++key) {
      double product = 0;
      for (dim_t step = 0; step < 5; ++step)
        product += queries[{step, query, head, batch}] * keys[{step, key, head / 2, 0}];
      const double odds = std::exp(product / std::sqrt(5) + bias[{key, 0, head, 0}]);
      total += odds;
      weighted += odds * values[{place, key, head / 2, batch}];
    }
    return weighted / total;
  });
  EXPECT_TRUE(naive::matches(kiln::attention(q, k, v, options), wanted, 1e-5));
}

TEST(Attention, IsRecognisedInPlainCode) {
  constexpr dim_t length = 601;
  const array q = af::randn(8, length, 3);
  const array k = af::randn(8, length, 3);
  const array v = af::randn(5, length, 3);
  const naive::Array wanted = naive::to_host(kiln::attention(q, k, v, {.causal = true}));
  const af::dim4 square(length, length, 3);
  const auto down_columns = [&] {
    const array products = af::matmulTN(k, q) / std::sqrt(8);
    const array scores =
        af::select(af::range(square, 0) <= af::range(square, 1), products, -af::Inf);
    const array odds = af::exp(scores - af::tile(af::max(scores, 0), length));
    return af::matmul(v, odds / af::tile(af::sum(odds, 0), length));
  };
  const auto along_rows = [&] {
    const array mask = -1e9 * (1 - af::lower(af::constant(1, length, length)));
    const array scores = af::matmulNT(q.T(), k.T()) * std::sqrt(0.125) + mask;
    const array odds = af::exp(scores - af::max(scores, 1));
    return af::matmul(odds / af::sum(odds, 1), v.T()).T();
  };
  // Elsewhere a block of scores may be this large.
  const bool has_small_blocks =
      af::getActiveBackend() == AF_BACKEND_CPU && std::getenv("KILN_CPU_SCHEDULES") == nullptr;
  for (const std::function<array()>& program :
       {std::function(down_columns), std::function(along_rows)}) {
    array result;
    const size_t bytes = naive::extra_peak([&] { (result = program()).eval(); });
    EXPECT_TRUE(naive::matches(result, wanted, 1e-5));
    EXPECT_TRUE(!has_small_blocks || bytes < length * length) << bytes;
  }
}

TEST(Attention, RefusesWhatDoesNotFit) {
  const array q = af::randn(5, 7, 4, 2);
  const array k = af::randn(5, 11, 2);
  const auto with = [&](const array& key, const array& value,
                        const kiln::attention_options& options = {}) {
    return [=] { kiln::attention(q, key, value, options); };
  };
  EXPECT_TRUE(refuses(with(k, k.as(f16)), AF_ERR_TYPE, {"value f16"}));
  EXPECT_TRUE(refuses(with(k.rows(0, 3), k), AF_ERR_SIZE, {"same width"}));
  EXPECT_TRUE(refuses(with(k, k.cols(0, 3)), AF_ERR_SIZE, {"dims 1 and 2"}));
  EXPECT_TRUE(refuses(with(af::randn(5, 11, 3), af::randn(5, 11, 3)), AF_ERR_SIZE, {"4 heads"}));
  EXPECT_TRUE(refuses(with(k, af::randn(5, 11, 2, 3)), AF_ERR_BATCH, {"dim 3"}));
  EXPECT_TRUE(refuses(with(k, k, {.scale = NAN}), AF_ERR_ARG, {"scale is nan"}));
  EXPECT_TRUE(refuses(with(k, k, {.window = -1}), AF_ERR_ARG, {"window is -1"}));
  EXPECT_TRUE(refuses(with(k, k, {.mask = af::randn(7, 11)}), AF_ERR_SIZE, {"mask is f32[7 11"}));
  EXPECT_TRUE(refuses(with(k, k, {.mask = af::randu(11, s32)}), AF_ERR_TYPE, {"mask is s32"}));
}

}  // namespace
