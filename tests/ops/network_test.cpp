#include <kiln/statistics.h>

#include "support/naive.h"

namespace {

using af::array;
using af::dim4;
using naive::At;
using naive::matches;
using naive::refuses;

struct Layer {
  dim4 signal, filter;
  dim4 stride = {1, 1}, padding = {0, 0, 0}, dilation = {1, 1};

  dim4 output() const {
    dim4 dims(1, 1, filter[3], signal[3]);
    for (const int dim : {0, 1})
      dims[dim] +=
          (signal[dim] + 2 * padding[dim] - (filter[dim] - 1) * dilation[dim] - 1) / stride[dim];
    return dims;
  }
  array convolve(const array& x, const array& weights) const {
    return af::convolve2NN(x, weights, stride, padding, dilation);
  }
  array gradient(const array& incoming, const array& x, const array& weights,
                 af::convGradientType which) const {
    return af::convolve2GradientNN(incoming, x, weights, incoming, stride, padding, dilation,
                                   which);
  }
};

// Every product of the definition, added to the three results in which it has a part.
struct Reference {
  naive::Array output, signal_gradient, filter_gradient;

  Reference(const Layer& layer, const naive::Array& x, const naive::Array& weights,
            const naive::Array& incoming)
      : output(zeros(incoming)), signal_gradient(zeros(x)), filter_gradient(zeros(weights)) {
    naive::for_each(incoming.dims, [&](const At& at) {
      const size_t out = incoming.position(at);
      naive::for_each({layer.filter[0], layer.filter[1], layer.filter[2]}, [&](At tap) {
        At from = {0, 0, tap[2], at[3]};
        for (const int dim : {0, 1}) {
          from[dim] = at[dim] * layer.stride[dim] - layer.padding[dim] +
                      (layer.filter[dim] - 1 - tap[dim]) * layer.dilation[dim];
          if (from[dim] < 0 || from[dim] >= layer.signal[dim]) return;
        }
        tap[3] = at[2];
        const size_t in = x.position(from);
        const size_t weight = weights.position(tap);
        output.values[out] += x.values[in] * weights.values[weight];
        signal_gradient.values[in] += incoming.values[out] * weights.values[weight];
        filter_gradient.values[weight] += incoming.values[out] * x.values[in];
      });
    });
  }

  static naive::Array zeros(const naive::Array& x) {
    return {x.dims, naive::Line(x.values.size())};
  }
};

// Small whole numbers make the sums exact in any order.
void expect_right(const Layer& layer, af::dtype type = f32) {
  SCOPED_TRACE(testing::Message() << layer.signal << " * " << layer.filter << ", stride "
                                  << layer.stride << ", padding " << layer.padding << ", dilation "
                                  << layer.dilation << ", type " << type);
  std::mt19937 random(1);
  const naive::Array signal = naive::whole_numbers(layer.signal, -3, 3, random);
  const naive::Array filter = naive::whole_numbers(layer.filter, -3, 3, random);
  const naive::Array gradient = naive::whole_numbers(layer.output(), -3, 3, random);
  const Reference wanted(layer, signal, filter, gradient);
  const array x = naive::to_device(signal, type);
  const array weights = naive::to_device(filter, type);
  const array incoming = naive::to_device(gradient, type);
  const auto expect = [&](const array& got, const naive::Array& values) {
    EXPECT_EQ(got.type(), type);
    EXPECT_TRUE(matches(got, values, af::getSizeOf(type) > 2 ? 0 : type == f16 ? 1e-3 : 8e-3));
  };
  expect(layer.convolve(x, weights), wanted.output);
  expect(layer.gradient(incoming, x, weights, AF_CONV_GRADIENT_DATA), wanted.signal_gradient);
  expect(layer.gradient(incoming, x, weights, AF_CONV_GRADIENT_FILTER), wanted.filter_gradient);
}

TEST(Network, MatchesTheDefinitionInEachType) {
  for (const af::dtype type : {f16, kiln::bf16, f32, f64}) {
    expect_right({{9, 8, 11, 2}, {3, 2, 11, 4}, {2, 1}, {1, 2}, {1, 2}}, type);
    expect_right({{5, 4, 11, 3}, {1, 1, 11, 2}}, type);
    expect_right({{24, 23, 8, 4}, {3, 3, 8, 32}, {1, 1}, {1, 1}}, type);
  }
}

TEST(Network, TakesAnyStridePaddingAndDilation) {
  std::mt19937 random(2);
  const auto pick = [&](dim_t least, dim_t most) {
    return std::uniform_int_distribution<dim_t>(least, most)(random);
  };
  for (int trial = 0; trial < 24; ++trial) {
    Layer layer = {{0, 0, pick(1, 3), pick(1, 3)}, {pick(1, 5), pick(1, 5), 0, pick(1, 3)}};
    layer.filter[2] = layer.signal[2];
    for (const int dim : {0, 1}) {
      layer.stride[dim] = pick(1, 6);
      layer.padding[dim] = pick(0, 5);
      layer.dilation[dim] = pick(1, 4);
      const dim_t reach = (layer.filter[dim] - 1) * layer.dilation[dim] + 1;
      layer.signal[dim] = std::max<dim_t>(reach - 2 * layer.padding[dim], 1) + pick(0, 12);
    }
    expect_right(layer);
  }
}

TEST(Network, TakesWindowsThatMissTheSignal) {
  expect_right({{2, 2}, {1, 1}, {7, 1}, {3, 0, 0}});
  expect_right({{3, 2}, {2, 1, 1, 2}, {INT32_MAX, 1}, {INT32_MAX, 0, 0}, {2, INT32_MAX}});
}

// On a CPU these are cut along dims 0, 1 and 3.
TEST(Network, JoinsItsPieces) {
  expect_right({{40001, 1, 2}, {33, 1, 2}, {2, 1}, {16, 0, 0}, {3, 1}}, f64);
  expect_right({{150, 301, 2}, {5, 5, 2}, {1, 2}, {2, 2}}, f64);
  expect_right({{30, 30, 2, 29}, {5, 5, 2}, {1, 1}, {2, 2}}, f64);
}

TEST(Network, NeedsBoundedMemory) {
  const Layer layer = {{1024, 1024}, {11, 11, 1, 2}, {1, 1}, {5, 5}};
  array x = af::constant(1, layer.signal);
  array weights = af::constant(1, layer.filter);
  array incoming = af::constant(1, layer.output());
  af::eval(x, weights, incoming);
  kiln::reset_peak_bytes();
  const size_t before = kiln::statistics().bytes_in_use;
  EXPECT_EQ(af::max<float>(layer.convolve(x, weights)), 121);
  EXPECT_EQ(af::max<float>(layer.gradient(incoming, x, weights, AF_CONV_GRADIENT_DATA)), 242);
  EXPECT_EQ(af::max<float>(layer.gradient(incoming, x, weights, AF_CONV_GRADIENT_FILTER)), 1 << 20);
  // All the windows together take 484 MiB.
  const size_t mebibytes = af::getActiveBackend() == AF_BACKEND_CPU ? 40 : 320;
  EXPECT_LT(kiln::statistics().peak_bytes - before, mebibytes << 20);
}

TEST(Network, KeepsEveryBitOfSinglePrecision) {
  const Layer layer = {{32, 32, 64, 4}, {3, 3, 64, 64}, {1, 1}, {1, 1}};
  const double fine = 1 + 0x1p-14;
  const array x = af::constant(fine, layer.signal);
  const array ones = af::constant(1, layer.signal);
  const array weights = af::constant(1, layer.filter);
  const auto expect_unrounded = [&](const array& got, const array& whole) {
    EXPECT_GT(af::min<double>(got / whole), 1 + 0x1p-16);
  };
  expect_unrounded(layer.convolve(x, weights), layer.convolve(ones, weights));
  expect_unrounded(layer.gradient(x, x, weights, AF_CONV_GRADIENT_DATA),
                   layer.gradient(ones, x, weights, AF_CONV_GRADIENT_DATA));
  // Mostly zeros, so that the long sums stay exact.
  const array few = (af::iota(layer.signal) % 67 == 0).as(f32);
  expect_unrounded(layer.gradient(few, x, weights, AF_CONV_GRADIENT_FILTER),
                   layer.gradient(few, ones, weights, AF_CONV_GRADIENT_FILTER));
}

TEST(Network, GivesTheGradientOfABias) {
  const Layer layer = {{3, 3, 1, 2}, {2, 2, 1, 3}};
  const array incoming = af::range(layer.output(), 2) + 1;
  const array x = af::constant(1, layer.signal);
  const array weights = af::constant(1, layer.filter);
  EXPECT_TRUE(matches(layer.gradient(incoming, x, weights, AF_CONV_GRADIENT_BIAS),
                      {{1, 1, 3}, {8, 16, 24}}));
  EXPECT_EQ(layer.gradient(incoming, x, weights, AF_CONV_GRADIENT_DEFAULT).dims(), layer.signal);
}

TEST(Network, TakesAnyRealFilter) {
  const Layer layer = {{5, 5}, {3, 3}, {2, 2}, {2, 2}, {2, 2}};
  EXPECT_TRUE(matches(layer.convolve(af::constant(1, 5, 5), af::constant(2, 3, 3, s32)),
                      {{3, 3}, {8, 12, 8, 12, 18, 12, 8, 12, 8}}));
}

TEST(Network, TakesAMissingSecondSettingAsOne) {
  const Layer layer = {{9, 8, 2}, {3, 3, 2}, {2, 1}, {2, 1}, {2, 1}};
  const array x = af::iota(layer.signal) % 7;
  const array weights = af::iota(layer.filter) % 5;
  const array wanted = layer.convolve(x, weights);
  const dim_t two = 2;
  af_array out = nullptr;
  ASSERT_EQ(af_convolve2_nn(&out, x.get(), weights.get(), 1, &two, 1, &two, 1, &two), AF_SUCCESS);
  EXPECT_TRUE(matches(array(out), naive::to_host(wanted)));
  EXPECT_TRUE(matches(af::convolve2NN(x, weights, 2, 2, 2), naive::to_host(wanted)));
  for (const auto which : {AF_CONV_GRADIENT_DATA, AF_CONV_GRADIENT_FILTER}) {
    const naive::Array gradient = naive::to_host(layer.gradient(wanted, x, weights, which));
    ASSERT_EQ(af_convolve2_gradient_nn(&out, wanted.get(), x.get(), weights.get(), wanted.get(), 1,
                                       &two, 1, &two, 1, &two, which),
              AF_SUCCESS);
    EXPECT_TRUE(matches(array(out), gradient));
    EXPECT_TRUE(
        matches(af::convolve2GradientNN(wanted, x, weights, wanted, 2, 2, 2, which), gradient));
  }
  EXPECT_EQ(af_convolve2_nn(&out, x.get(), weights.get(), 0, &two, 1, &two, 1, &two), AF_ERR_ARG);
  EXPECT_EQ(af_convolve2_nn(&out, x.get(), weights.get(), 1, nullptr, 1, &two, 1, &two),
            AF_ERR_ARG);
}

TEST(Network, TakesABatchOfNoImages) {
  const Layer layer = {{4, 4, 1, 0}, {2, 1}};
  const array x(layer.signal);
  const array weights = af::constant(1, layer.filter);
  const array out = layer.convolve(x, weights);
  EXPECT_EQ(out.dims(), layer.output());
  EXPECT_TRUE(naive::holds(layer.gradient(out, x, weights, AF_CONV_GRADIENT_FILTER), {0, 0}));
  EXPECT_TRUE(naive::holds(layer.gradient(out, x, weights, AF_CONV_GRADIENT_BIAS), {0}));
}

TEST(Network, RefusesWhatDoesNotFit) {
  const array x = af::constant(1, 5, 5, 2);
  const array weights = af::constant(1, 3, 3, 2);
  const auto with = [&](const dim4& stride, const dim4& padding, const dim4& dilation) {
    return [=] { af::convolve2NN(x, weights, stride, padding, dilation); };
  };
  EXPECT_TRUE(refuses(with({1, 0, 0}, {0, 0, 0}, {1, 1}), AF_ERR_ARG, {"strides[1] is 0"}));
  EXPECT_TRUE(refuses(with({1, 1}, {-1, 0, 0}, {1, 1}), AF_ERR_ARG, {"paddings[0] is -1"}));
  EXPECT_TRUE(refuses(with({1, 1}, {0, 0, 0}, {1, 1LL << 62}), AF_ERR_ARG, {"dilations[1]"}));
  EXPECT_TRUE(refuses(with({1, 1}, {0, 0, 0}, {1, 3}), AF_ERR_SIZE, {"dim 1", "spans 7"}));
  EXPECT_THROW(with({1, 1}, {INT32_MAX, INT32_MAX}, {1, 1})(), af::exception);
  const Layer layer = {x.dims(), weights.dims()};
  EXPECT_TRUE(refuses([&] { layer.convolve(x, weights.slice(0)); }, AF_ERR_SIZE, {"2 channels"}));
  EXPECT_TRUE(refuses([&] { layer.convolve(x.as(s32), weights); }, AF_ERR_TYPE, {"signal"}));
  EXPECT_TRUE(refuses([&] { layer.convolve(x, weights.as(c32)); }, AF_ERR_TYPE, {"filter"}));
  EXPECT_TRUE(refuses([&] { layer.gradient(x, x, weights, AF_CONV_GRADIENT_DATA); }, AF_ERR_SIZE,
                      {"incoming_gradient", "[3 3 1 1]"}));
}

}  // namespace
