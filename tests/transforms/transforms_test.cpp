// The C and C++ interfaces of the transforms. Every rule meets them in gradient_rules_test.cpp.
#include <kiln/kernel.h>
#include <kiln/transforms.h>

#include "support/differences.h"

namespace {

using af::array;
using af::dim4;
using af::span;
using kiln::grad;
using kiln::unmapped;
using kiln::vmap;
using naive::holds;
using naive::launches;
using naive::refuses;
using In = const array&;

array total(In x) { return af::sum<array>(x); }
array numbers() { return array({1.0F, 2.0F, 3.0F}); }
array input(const dim4& dims, unsigned seed = 1) { return naive::noise(dims, seed, f32); }
testing::AssertionResult near(In found, In wanted) {
  return naive::matches(found, naive::to_host(wanted), 1e-4);
}

struct Layer {
  array weights, bias;
  float gain;
  void fields(kiln::leaves& list) { list(weights, bias); }

  array operator()(In x) const { return gain * af::tanh(af::matmul(weights, x) + bias); }
};

struct Network {
  std::vector<Layer> layers;
  std::map<std::string, array> extras;
  void fields(kiln::leaves& list) { list(layers, extras); }
};

Network network() {
  return {{{input(dim4(13, 11)), input(13, 2), 2}, {input(dim4(3, 13), 3), input(3, 4), 1}},
          {{"target", input(3, 5)}}};
}

array loss(const Network& net, array x) {
  for (const Layer& layer : net.layers) x = layer(x);
  return total(af::pow(x - net.extras.at("target"), 2));
}

TEST(Transforms, TakeNests) {
  const array x = input(11);
  Network net = network();
  Network slopes = grad([&](const Network& own) { return loss(own, x); })(net);
  kiln::eval(slopes, std::make_tuple(x, std::make_pair(x(0) + 1, std::array<array, 1>{x})));
  EXPECT_EQ(slopes.layers[0].gain, 2);
  ASSERT_EQ(kiln::leaves_of(slopes).size(), 5);
  for (size_t slot = 0; slot < 5; ++slot) {
    const auto alone = [&](In leaf) {
      Network own = net;
      *kiln::leaves_of(own)[slot] = leaf;
      return loss(own, x);
    };
    EXPECT_TRUE(near(*kiln::leaves_of(slopes)[slot], grad(alone)(*kiln::leaves_of(net)[slot])));
  }
}

TEST(Vmap, TakesAnyDims) {
  const array x = input(dim4(4, 5, 3));
  EXPECT_TRUE(near(vmap([](In a) { return af::accum(a, 1); }, 0)(x), af::accum(x, 2)));
  EXPECT_TRUE(near(vmap([](In a) { return a.T(); }, 1, 2)(x), af::reorder(x, 2, 0, 1)));
  const auto product = [](In a, In b) { return total(a * b); };
  const auto table = vmap(vmap(product, {1, unmapped}, 0), {unmapped, 1});
  EXPECT_TRUE(near(table(x(span, span, 0), x(span, span, 1)),
                   af::matmulTN(x(span, span, 0), x(span, span, 1))));
  const auto [same, fixed] = vmap([](In a) { return std::make_pair(a, numbers()); }, 2, 1)(x);
  EXPECT_TRUE(near(same, af::reorder(x, 0, 2, 1)));
  EXPECT_TRUE(near(fixed, af::tile(numbers(), 1, 3)));
}

TEST(Vmap, GivesGradientsOfEachExampleInTheLaunchesOfAFew) {
  const Network net = network();
  const auto each = vmap([&](In x) { return std::get<0>(grad(loss)(net, x)); }, 1, 2);
  const auto cost = [&](int count) {
    const array x = input(dim4(11, count));
    return launches([&] { kiln::eval(each(x)); });
  };
  // Larger sizes split some sums, and call a library.
  EXPECT_LE(cost(400), 2 * cost(40));
  const array x = input(dim4(11, 7));
  EXPECT_TRUE(near(each(x).layers[0].weights(span, span, 4),
                   std::get<0>(grad(loss)(net, x.col(4))).layers[0].weights));
}

TEST(Vmap, LoopsWhereAnOperationCannotBatch) {
  const array images = input(dim4(9, 8, 3));
  const array mask = af::constant(1, 3, 3);
  EXPECT_TRUE(
      near(vmap([&](In x) { return af::dilate(x, mask); }, 2)(images), af::dilate(images, mask)));
}

TEST(Vmap, RunsAKernelWithARuleOfItsOwn) {
  const kiln::Kernel cubes("cubes", [](kiln::In<float> in, kiln::Out<float> out) {
    const kiln::Int i = kiln::global_id();
    out[i] = in[i] * in[i] * in[i];
  });
  const auto by_kernel = [&](In x) {
    array y(x.dims());
    cubes(x.elements(), x, y);
    return y;
  };
  const auto cube = kiln::custom_vjp(by_kernel, [](In g, In, In x) { return 3 * g * x * x; });
  const array x = input(dim4(5, 3));
  EXPECT_TRUE(near(vmap(cube, 1)(x), x * x * x));
  EXPECT_TRUE(near(grad([&](In all) { return total(vmap(cube, 1)(all)); })(x), 3 * x * x));
}

TEST(Vmap, DrawsForEachExample) {
  const array drawn = vmap([](In x) { return x + af::randu(50); }, 1)(af::constant(0, 50, 2));
  EXPECT_FALSE(af::anyTrue<bool>(drawn.col(0) == drawn.col(1)));
}

TEST(Vmap, RefusesWhatCannotWork) {
  const array x = input(dim4(4, 5));
  const auto same = [](In a) { return a; };
  EXPECT_TRUE(refuses([&] { vmap([](In a) { return a / af::sum<float>(a); }, 1)(x); },
                      AF_ERR_NOT_SUPPORTED, {"af_sum_all", "reading to the host", "vmap"}));
  EXPECT_TRUE(refuses([&] { vmap([](In a) { return af::where(a > 0); }, 1)(x); },
                      AF_ERR_NOT_SUPPORTED, {"counting", "vmap"}));
  EXPECT_TRUE(refuses(
      [&] {
        vmap([](In a, In b) { return a(0) + b(0); }, {0, 1})(x, x);
      },
      AF_ERR_SIZE, {"4 examples", "has 5"}));
  EXPECT_TRUE(refuses([&] { vmap(same, 4, 0)(x); }, AF_ERR_ARG, {"is 4"}));
  EXPECT_TRUE(refuses([&] { vmap(same, {0, 1})(x); }, AF_ERR_ARG, {"2 dims for 1"}));
  EXPECT_TRUE(refuses([&] { vmap(same, unmapped)(x); }, AF_ERR_ARG, {"at least one"}));
  EXPECT_TRUE(refuses([&] { vmap([](In a) { return af::tile(a, 1, 1, 1, 2); }, 1)(x); },
                      AF_ERR_SIZE, {"no dim"}));
  EXPECT_THROW(vmap([](In) -> array { throw std::out_of_range("own"); }, 1)(x), std::out_of_range);
}

TEST(Transforms, PushForwardAndPullBack) {
  const auto f = [](In x) { return std::vector<array>{x * x, total(x), x > 1}; };
  const auto [values, tangents] = kiln::jvp(f, numbers(), array({1.0F, 0.0F, -1.0F}));
  EXPECT_TRUE(holds(values[0], {1, 4, 9}));
  EXPECT_TRUE(holds(tangents[0], {2, 0, -6}));
  EXPECT_TRUE(holds(tangents[1], {0}));
  EXPECT_TRUE(holds(tangents[2], {0, 0, 0}));
  EXPECT_TRUE(
      refuses([&] { kiln::jvp(f, numbers(), input(4)); }, AF_ERR_SIZE, {"tangent 0", "f32[4"}));

  array y = numbers() + 1;
  const auto [value, pullback] = kiln::vjp([](In a, In b) { return a * b; }, numbers(), y);
  y(0) = 100;
  EXPECT_TRUE(holds(std::get<0>(pullback(numbers())), {2, 6, 12}));
  EXPECT_TRUE(holds(std::get<1>(pullback(value)), {2, 12, 36}));
  EXPECT_TRUE(refuses([pull = pullback] { pull(input(2)); }, AF_ERR_SIZE, {"cotangent 0"}));
}

TEST(Transforms, GiveJacobiansAndHessians) {
  for (const dim4& dims : {dim4(3, 7), dim4(7, 3)}) {
    const array w = input(dims);
    const array x = input(dims[1], 2);
    const array slopes = af::tile(af::cos(af::matmul(w, x)), 1, dims[1]);
    EXPECT_TRUE(
        near(kiln::jacobian([&](In a) { return af::sin(af::matmul(w, a)); })(x), slopes * w));
  }
  const auto f = [](In x, In y) { return total(x * x) * y; };
  EXPECT_TRUE(holds(af::flat(kiln::hessian(f)(array({1.0F, 2.0F}), af::constant(5, 1))),
                    {10, 0, 2, 0, 10, 4, 2, 4, 0}));
  const auto cost = [](int side) {
    const array x = input(side);
    return launches(
        [&] { kiln::hessian([](In a) { return total(af::sin(af::accum(a))); })(x).eval(); });
  };
  EXPECT_LE(cost(60), cost(20) + 2);
}

TEST(Checkpoint, CutsThePeakOfMemory) {
  const array x = input(dim4(32, 2048));
  const array w = input(dim4(32, 32), 2) / 4;
  const auto gradient = [&](bool forgets) {
    const auto f = [&](In weights) {
      array y = x;
      for (int block = 0; block < 6; ++block) {
        // By the backward pass, what this refers to has gone.
        const float gain = 1 + 0.1F * static_cast<float>(block);
        const auto steps = [&](array z) {
          for (int step = 0; step < 6; ++step) z = af::tanh(gain * af::matmul(weights, z));
          return z;
        };
        y = forgets ? kiln::checkpoint(steps)(y) : steps(y);
      }
      return total(y * y);
    };
    array slopes = grad(f)(w);
    return af::eval(slopes);
  };
  EXPECT_TRUE(near(gradient(true), gradient(false)));
  EXPECT_LT(naive::extra_peak([&] { gradient(true); }),
            0.6 * naive::extra_peak([&] { gradient(false); }));
}

TEST(Checkpoint, ReproducesRandomNumbers) {
  for (const af::randomEngineType type : {AF_RANDOM_ENGINE_PHILOX, AF_RANDOM_ENGINE_MERSENNE}) {
    af::randomEngine engine(type, 5);
    array noise;
    const auto f = [&](In x) {
      return total(af::exp(x * (noise = af::randu(dim4(3), f32, engine))));
    };
    const array slopes = grad(kiln::checkpoint(f))(numbers());
    EXPECT_TRUE(near(slopes, noise * af::exp(numbers() * noise)));
  }
}

TEST(CustomRules, ServeEveryTransform) {
  const auto by_host = [](In x) { return af::constant(std::exp(x.scalar<float>()), 1); };
  const auto power = kiln::custom_vjp(by_host, [](In g, In y, In) { return g * y; });
  const array one = af::constant(1, 1);
  EXPECT_TRUE(holds(grad(grad(power))(one), {std::exp(1)}, 1e-6));
  EXPECT_TRUE(holds(kiln::jvp(power, one, one * 2).second, {2 * std::exp(1)}, 1e-6));

  const auto clipped = kiln::custom_vjp(
      [](In x, In y) { return x * y; },
      [](In g, In, In, In y) { return std::make_tuple(af::min(g * y, 2.5), array()); });
  const auto [of_x, of_y] = vmap(grad(clipped), 0)(numbers(), numbers());
  EXPECT_TRUE(holds(of_x, {1, 2, 2.5}));
  EXPECT_TRUE(holds(of_y, {0, 0, 0}));
}

TEST(CustomRules, ReportMistakes) {
  const auto through = [](auto rule) {
    return [rule] { grad(kiln::custom_vjp(total, rule))(numbers()); };
  };
  EXPECT_TRUE(
      refuses(through([](In g, In, In) { return g; }), AF_ERR_SIZE, {"argument 0", "f32[3"}));
  EXPECT_THROW(through([](In, In, In) -> array { throw std::out_of_range("own"); })(),
               std::out_of_range);
  const auto captures = [](In x) {
    return kiln::custom_vjp([&](In y) { return total(x * y); }, [](In, In, In y) { return y; })(x);
  };
  EXPECT_TRUE(refuses([&] { grad(captures)(numbers()); }, AF_ERR_ARG, {"captures"}));
}

TEST(Transforms, CheckTheArgumentsOfC) {
  const kiln_array_function same = [](kiln_arrays* out, kiln_arrays in, void*) {
    return kiln_create_arrays(out, in.count, in.items);
  };
  const array x = numbers();
  af_array handle = x.get();
  const kiln_arrays one = {&handle, 1};
  kiln_arrays out{};
  kiln_pullback pullback = nullptr;
  ASSERT_EQ(kiln_vjp(&out, &pullback, same, nullptr, one), AF_SUCCESS);
  EXPECT_EQ(out.count, 1);
  EXPECT_EQ(kiln_release_arrays(out), AF_SUCCESS);
  EXPECT_EQ(kiln_pull_back(&out, pullback, {}), AF_ERR_ARG);
  EXPECT_EQ(kiln_release_pullback(pullback), AF_SUCCESS);
  EXPECT_EQ(kiln_pull_back(&out, pullback, one), AF_ERR_ARG);
  EXPECT_EQ(kiln_vmap(&out, same, nullptr, one, nullptr, 0), AF_ERR_ARG);
  EXPECT_EQ(kiln_jacobian(&out, nullptr, nullptr, one), AF_ERR_ARG);
  EXPECT_EQ(kiln_checkpoint(nullptr, same, nullptr, one), AF_ERR_ARG);
  int releases = 0;
  const auto count = [](void* context) { ++*static_cast<int*>(context); };
  EXPECT_EQ(kiln_custom_vjp(&out, same, nullptr, &releases, count, one), AF_ERR_ARG);
  EXPECT_EQ(releases, 1);
}

}  // namespace
