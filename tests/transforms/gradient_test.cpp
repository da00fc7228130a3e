// What gradients promise apart from their rules: the interface, the costs, and the refusals.
#include <af/internal.h>
#include <kiln/files.h>
#include <kiln/gradient.h>
#include <kiln/kernel.h>
#include <kiln/linear.h>
#include <kiln/statistics.h>

#include <thread>

#include "support/differences.h"
#include "support/temporary_folder.h"

namespace {

using af::array;
using af::dim4;
using kiln::grad;
using naive::holds;
using naive::launches;
using naive::refuses;
using In = const array&;

array total(In x) { return af::sum<array>(x); }
array squares(In x) { return total(x * x); }
array numbers() { return array({1.0F, 2.0F, 3.0F}); }
array input(const dim4& dims, unsigned seed = 1) { return naive::noise(dims, seed, f32); }

TEST(Gradients, TakeSeveralArgumentsAndVectors) {
  const auto f = [](In x, std::vector<array> rest) { return total(x * rest[0] + rest[1]); };
  const std::vector<array> rest = {2 * numbers(), af::constant(5, 1), numbers()};
  const auto [value, gradients] = kiln::value_and_grad(f)(numbers(), rest);
  const auto& [of_x, of_rest] = gradients;
  EXPECT_TRUE(holds(value, {43}));
  EXPECT_TRUE(holds(of_x, {2, 4, 6}));
  EXPECT_TRUE(holds(of_rest[0], {1, 2, 3}));
  EXPECT_TRUE(holds(of_rest[1], {3}));
  EXPECT_TRUE(holds(of_rest[2], {0, 0, 0}));

  const array x = numbers();
  EXPECT_TRUE(holds(grad(squares)(x(af::seq(2))), {2, 4}));
  EXPECT_TRUE(holds(grad([](In y) { return y; })(x(0)), {1}));
  EXPECT_TRUE(grad(squares)(array()).isempty());
}

TEST(Gradients, TellAnArgumentFromTheArrayThatItCameFrom) {
  const array x = numbers();
  EXPECT_TRUE(holds(grad([&](In y) { return total(x * y); })(x), {1, 2, 3}));
  const auto [first, second] = grad([](In a, In b) { return total(a * b * b); })(x, x);
  EXPECT_TRUE(holds(first, {1, 4, 9}));
  EXPECT_TRUE(holds(second, {2, 8, 18}));
  // An exponent that is known to be 2 is otherwise taken for a square.
  const auto power = [&](In exponent) { return total(af::pow(af::constant(3, 1), exponent)); };
  EXPECT_TRUE(holds(grad(power)(af::constant(2, 1)), {9 * std::log(3)}, 1e-6));
}

TEST(Gradients, Nest) {
  const array two = af::constant(2, 1);
  const auto fifth = [](In x) { return x * x * af::pow(x, 3); };
  EXPECT_TRUE(holds(grad(grad(grad(fifth)))(two), {240}, 1e-6));
  // The inner derivative is 1, whatever the outer argument is.
  const auto outer = [](In x) { return x * grad([&](In y) { return x + y; })(x); };
  EXPECT_TRUE(holds(grad(outer)(two), {1}));
  const auto both = [](In x) {
    const auto [value, slope] = kiln::value_and_grad([&](In y) { return x * y * y; })(x);
    return value + slope;
  };
  EXPECT_TRUE(holds(grad(both)(two), {20}));
}

TEST(Gradients, HaveTheTypesOfTheirArguments) {
  const array halves = af::constant(1, 1, 3000, f16);
  const array slope = grad([&](In x) { return total((x * halves).as(f32)); })(numbers().as(f16));
  EXPECT_EQ(slope.type(), f16);
  EXPECT_TRUE(holds(slope, {3000, 3000, 3000}));
  const array z =
      grad([](In x) { return squares(af::abs(x)); })(af::complex(numbers(), -1.0).as(c32));
  EXPECT_TRUE(holds(af::real(z), {2, 4, 6}, 1e-6));
  EXPECT_TRUE(holds(af::imag(z), {-2, -2, -2}, 1e-6));
}

TEST(Gradients, AreFiniteWhereTheFunctionIsFlatOrHasAKink) {
  const auto slopes = [](array (*f)(In), std::initializer_list<float> at) {
    return grad([&](In x) { return total(f(x)); })(array(at));
  };
  EXPECT_TRUE(holds(slopes(af::sigmoid, {-200, 0, 200}), {0, 0.25, 0}, 1e-7));
  EXPECT_TRUE(holds(slopes(af::tanh, {-200, 200}), {0, 0}));
  EXPECT_TRUE(holds(slopes(af::abs, {-1, 0, 1}), {-1, 0, 1}));
  EXPECT_TRUE(holds(slopes([](In x) { return af::max(x, 0.0); }, {-1, 0, 1}), {0, 0.5, 1}));
  EXPECT_TRUE(holds(slopes([](In x) { return af::pow(x, 0.0) + af::pow(x, 1.0); }, {0}), {1}));
  EXPECT_TRUE(holds(slopes([](In x) { return af::pow(0.0, x); }, {2}), {0}));
  EXPECT_TRUE(holds(slopes([](In x) { return af::hypot(x, x); }, {0}), {0}));
  EXPECT_TRUE(holds(slopes([](In x) { return af::max(x); }, {NAN, 4, 4}), {0, 1, 0}));
  EXPECT_TRUE(holds(slopes([](In x) { return af::min(x); }, {4, 4, NAN}), {0, 1, 0}));
  const auto spread = [](In x) { return af::var(x, AF_VARIANCE_POPULATION); };
  EXPECT_TRUE(holds(grad([&](In x) { return array(grad(spread)(x)(0)); })(af::constant(1, 2)),
                    {0.5, -0.5}, 1e-6));
}

TEST(Gradients, OfADeviationAreZeroForConstantDataAndFitAtAnySize) {
  const auto slopes = grad([](In x) { return af::stdev(x, AF_VARIANCE_POPULATION); });
  EXPECT_TRUE(holds(slopes(af::constant(0.1, 3)), {0, 0, 0}));
  for (const float size : {1e-30F, 1.0F, 3e38F})
    EXPECT_TRUE(holds(slopes(array({size, -size})), {0.5, -0.5}, 1e-6));
}

TEST(Gradients, GetNothingFromTheChoiceNotTaken) {
  const array at({-1.0F, 0.0F, 4.0F});
  const auto slopes = [&](const std::function<array(In)>& f) {
    return grad([&](In x) { return total(af::select(x > 0, f(x), 0.0)); })(at);
  };
  EXPECT_TRUE(holds(slopes([](In x) { return af::sqrt(x); }), {0, 0, 0.25}, 1e-6));
  EXPECT_TRUE(holds(slopes([](In x) { return af::sum(af::tile(af::log(x).T(), 2), 0).T(); }),
                    {0, 0, 0.5}, 1e-6));
  const auto replaced = [](In x) {
    array y = 1 / af::sqrt(x);
    af::replace(y, x > 0, 0.0);
    return total(y);
  };
  EXPECT_TRUE(holds(grad(replaced)(at), {0, 0, -0.0625}, 1e-6));
  const kiln::Function root("root",
                            [](const kiln::Float& x) { return kiln::sqrt(kiln::max(x, 0.0F)); });
  EXPECT_TRUE(
      holds(grad([&](In x) { return total(root(x)); })(array({-1.0F, 4.0F})), {0, 0.25}, 1e-6));
  // The second system is singular.
  const auto solved = [](In a) {
    const array x = af::solve(a, af::constant(1, 1, 1, 2));
    return total(af::select(af::isInf(x) || af::isNaN(x), 0.0, x));
  };
  EXPECT_TRUE(holds(grad(solved)(array(dim4(1, 1, 2), {2.0F, 0.0F})), {-0.25, 0}, 1e-6));
}

TEST(Gradients, OfATieGoToTheSameElementByKey) {
  const auto by_key = [](void (*reduce)(array&, array&, In, In, int)) {
    return grad([=](In x) {
      array keys;
      array values;
      reduce(keys, values, array({0, 0, 1, 1}), x, 0);
      return total(values);
    })(af::constant(5, 4));
  };
  EXPECT_TRUE(holds(by_key(af::maxByKey), {1, 0, 1, 0}));
  EXPECT_TRUE(holds(by_key(af::minByKey), {0, 1, 0, 1}));
}

TEST(Gradients, GoToTheOneValueThatARepeatedIndexKeeps) {
  const auto f = [](In x) {
    array target = af::constant(0, 2);
    target(array({1, 1, 1})) = x;
    return total(target);
  };
  const auto [value, slope] = kiln::value_and_grad(f)(numbers());
  EXPECT_TRUE(holds(total(slope), {1}));
  EXPECT_TRUE(holds(total(slope * numbers()), {value.scalar<float>()}));
}

TEST(Gradients, OutliveChangesToWhatTheyRead) {
  array weights = numbers();
  array x = numbers();
  const auto f = [&](In y) {
    const array result = total(y * y * weights);
    result.eval();
    weights(0) = 100;
    x(1) = 100;
    return result;
  };
  EXPECT_TRUE(holds(grad(f)(x), {2, 8, 18}));
}

TEST(Gradients, OutliveWritesThroughPointers) {
  if (af::getActiveBackend() != AF_BACKEND_CPU) GTEST_SKIP() << "it writes from the host";
  const auto spoil = [](In x) {
    void* memory = nullptr;
    ASSERT_EQ(af_get_raw_ptr(&memory, x.get()), AF_SUCCESS);
    af::sync();
    static_cast<float*>(memory)[1] = 100;
  };
  const array x = numbers();
  const array weights = numbers();
  const array exposed = numbers();
  exposed.lock();
  const auto f = [&](In y) {
    const array result = total(y * y * weights * exposed);
    for (const array* changed : {&x, &weights, &exposed}) spoil(*changed);
    return result;
  };
  EXPECT_TRUE(holds(grad(f)(x), {2, 16, 54}));
  exposed.unlock();
}

TEST(Gradients, LeaveOrdinaryArraysBehind) {
  array escaped;
  const auto f = [&](In x) -> array {
    escaped = x * 2;
    throw std::range_error("mine");
  };
  EXPECT_THROW(grad(f)(numbers()), std::range_error);
  EXPECT_TRUE(holds(escaped, {2, 4, 6}));
  EXPECT_TRUE(holds(grad([&](In x) { return total(x * escaped); })(numbers()), {2, 4, 6}));
}

TEST(Gradients, CanBeTakenOnAndAcrossThreads) {
  const array shared = numbers();
  const auto f = [](In x) {
    array part;
    std::thread([&] { part = grad([&](In y) { return total(x * x * y); })(x); }).join();
    return total(part);
  };
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&] {
      for (int turn = 0; turn < 20; ++turn) EXPECT_TRUE(holds(grad(f)(shared), {2, 4, 6}));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Gradients, FollowALongLoop) {
  const auto f = [](array x) {
    for (int turn = 0; turn < 5000; ++turn) x = x + 1e-4 * af::sin(x);
    return total(x);
  };
  double x = 1;
  double slope = 1;
  for (int turn = 0; turn < 5000; ++turn) {
    slope *= 1 + 1e-4 * std::cos(x);
    x += 1e-4 * std::sin(x);
  }
  EXPECT_TRUE(holds(grad(f)(af::constant(1, 2)), {slope, slope}, 1e-3));
}

TEST(Gradients, PassThroughAUsersFunctionButNotAKernel) {
  const kiln::Function power("power", [](kiln::Float x, kiln::Int exponent) {
    kiln::Float result = 1.0F;
    kiln::Int done = 0;
    kiln::repeat_while([&] { return done < exponent; },
                       [&] {
                         result *= x;
                         done += 1;
                       });
    kiln::when(x > 2.5F, [&] { result = -x; });
    return result;
  });
  const auto f = [&](In x) { return total(power(x, 3)); };
  EXPECT_TRUE(holds(grad(f)(numbers()), {3, 12, -1}));
  EXPECT_TRUE(holds(grad([&](In x) { return total(grad(f)(x)); })(numbers()), {6, 12, 0}));

  const kiln::Function lifted("lifted", [](const kiln::Float& x, kiln::Float y) {
    kiln::when(y < 0.0F, [&] { y = -y; });
    return x + kiln::sqrt(y);
  });
  EXPECT_TRUE(holds(grad([&](In x) { return total(lifted(x, 0.0F)); })(numbers()), {1, 1, 1}));

  const kiln::Kernel twice("twice", [](kiln::In<float> x) { return x[kiln::global_id()] * 2; });
  EXPECT_TRUE(refuses([&] { grad([&](In x) { return total(twice(3, x)); })(numbers()); },
                      AF_ERR_NOT_SUPPORTED, {"kernel 'twice' has no derivative"}));
}

TEST(GradientCosts, TheBackwardPassFuses) {
  const array x = input(dim4(512, 64));
  const array y = input(dim4(512, 64), 2);
  const auto kernels = [&](const std::function<array(In)>& f) {
    return launches([&] { grad(f)(x).eval(); });
  };
  EXPECT_EQ(launches([&] { grad(squares)(x); }), 0);
  EXPECT_EQ(kernels([&](In z) { return total(af::tanh(z * y + 1) * af::exp(-z * z)); }), 1);
  EXPECT_EQ(kernels([&](In z) { return af::mean(af::flat(af::pow(z - y, 2))); }), 1);
  EXPECT_EQ(kernels([](In z) { return squares(af::flip(af::shift(z, 3), 1).T()); }), 1);
  EXPECT_EQ(kernels([](In z) { return total(af::log(af::sum(af::exp(z), 0))); }), 1);
  EXPECT_EQ(kernels([](In z) { return total(af::max(z, 0)); }), 1);
  // The CPU stores the cotangent once, to spare reading it through borders.
  EXPECT_LE(kernels([](In z) { return total(af::diag(z.rows(0, 127))); }), 2);
  EXPECT_LE(kernels([](In z) {
              return total(af::pad(z, dim4(1, 2, 0, 0), dim4(2, 1, 0, 0), AF_PAD_SYM));
            }),
            2);
}

TEST(GradientCosts, ALoopOverColumnsTakesMemoryForColumns) {
  const array x = input(dim4(1000, 200));
  const auto f = [](In z) {
    array states = af::constant(0, z.dims());
    for (int i = 1; i < 200; ++i) states.col(i) = af::tanh(states.col(i - 1) + z.col(i));
    return total(states);
  };
  const size_t before = kiln::statistics().bytes_in_use;
  kiln::reset_peak_bytes();
  grad(f)(x).eval();
  EXPECT_LE(kiln::statistics().peak_bytes - before, 6 * x.bytes());
  EXPECT_EQ(kiln::statistics().bytes_in_use, before);
  EXPECT_EQ(naive::compilations([&] { grad(f)(x).eval(); }), 0);
}

TEST(GradientCosts, SharedWeightsDoNotKeepAProductForEachUse) {
  const array weights = input(dim4(300, 300)) / 20;
  const auto f = [](In w) {
    array state = af::constant(1, 300);
    for (int turn = 0; turn < 100; ++turn) state = af::tanh(af::matmul(w, state));
    return total(state);
  };
  const size_t before = kiln::statistics().bytes_in_use;
  kiln::reset_peak_bytes();
  grad(f)(weights).eval();
  EXPECT_LE(kiln::statistics().peak_bytes - before, 10 * weights.bytes());
}

TEST(GradientCosts, AGatherGivesTheSameBitsEveryTime) {
  const array x = input(300);
  const array at = (af::abs(input(50000, 2)) * 299).as(s32);
  const array weights = input(50000, 3);
  const auto f = grad([&](In z) { return total(z(at) * weights); });
  EXPECT_TRUE(naive::matches(f(x), naive::to_host(f(x))));
}

TEST(GradientErrors, NameTheArgumentOrTheResult) {
  EXPECT_TRUE(
      refuses([] { grad(squares)(numbers().as(s32)); }, AF_ERR_TYPE, {"argument 0", "s32"}));
  EXPECT_TRUE(
      refuses([] { grad([](In x) { return x; })(numbers()); }, AF_ERR_SIZE, {"f32[3 1 1 1]"}));
  EXPECT_TRUE(
      refuses([] { grad([](In x) { return total(x > 0); })(numbers()); }, AF_ERR_TYPE, {"u32"}));
  EXPECT_TRUE(refuses([] { grad([](In x) { return total(af::complex(x)); })(numbers()); },
                      AF_ERR_TYPE, {"c32"}));
}

TEST(GradientErrors, ReachTheCallerOfTheCFunction) {
  const array x = numbers();
  const af_array argument = x.get();
  af_array slope = nullptr;
  const kiln_objective sum = [](af_array* out, const af_array* in, void* dim) {
    return af_sum(out, in[0], *static_cast<int*>(dim));
  };
  int dim = 0;
  ASSERT_EQ(kiln_value_and_grad(nullptr, &slope, sum, &dim, 1, &argument), AF_SUCCESS);
  EXPECT_TRUE(holds(array(std::exchange(slope, nullptr)), {1, 1, 1}));
  const auto call = [&](kiln_objective f, const af_array* in) {
    return [=, &slope, &dim] { kiln::check(kiln_value_and_grad(nullptr, &slope, f, &dim, 1, in)); };
  };
  dim = 9;
  EXPECT_TRUE(refuses(call(sum, &argument), AF_ERR_ARG, {"af_sum", "dim is 9"}));
  EXPECT_TRUE(refuses(call(nullptr, &argument), AF_ERR_ARG, {"function"}));
  EXPECT_TRUE(refuses(call(sum, nullptr), AF_ERR_ARG, {"arguments"}));
  const kiln_objective idle = [](af_array*, const af_array*, void*) { return AF_SUCCESS; };
  EXPECT_TRUE(refuses(call(idle, &argument), AF_ERR_ARG, {"result"}));
  EXPECT_EQ(slope, nullptr);
}

TEST(GradientErrors, SpareConstantsAndPrinting) {
  const auto f = [](In x) {
    const char* text = af::toString("x", x);
    EXPECT_NE(std::string(text).find("3.0000"), std::string::npos);
    af::freeHost(text);
    EXPECT_EQ(af::count<int>(x > 1), 2);
    const array fixed = kiln::stop_gradient(x * 2);
    return total(x * af::medfilt1(fixed, 1)) / af::max<float>(fixed);
  };
  EXPECT_TRUE(holds(grad(f)(numbers()), {1.0 / 3, 2.0 / 3, 1}, 1e-6));
}

// Every function that takes floats and has no rule. The message must name the C function.
TEST(GradientErrors, NameEveryOperationWithNoDerivative) {
  const array image = input(dim4(48, 48)) * 100 + 100;
  const array mask = af::constant(1, 3, 3);
  const TemporaryFolder folder;
  const std::string file = folder / "x.npy";
  array a;
  array b;
  array c;
  af::features found;
  std::vector<float> host(image.elements());
#define REFUSED(name, ...)   \
  EXPECT_TRUE(refuses(       \
      [&] {                  \
        grad([&](array& x) { \
          __VA_ARGS__;       \
          return total(x);   \
        })(image);           \
      },                     \
      AF_ERR_NOT_SUPPORTED, {name, "has no derivative", "stop_gradient"}))
  REFUSED("af_get_data_ptr", x.host(host.data()));
  REFUSED("af_get_scalar", x.scalar<float>());
  REFUSED("af_sum_all", af::sum<float>(x));
  REFUSED("af_mean_all", af::mean<float>(x));
  REFUSED("af_imax_all", unsigned at = 0; af::max(host.data(), &at, x));
  REFUSED("af_norm", af::norm(x));
  REFUSED("af_det", af::det<float>(x));
  REFUSED("af_corrcoef", af::corrcoef<float>(x, image));
  REFUSED("af_get_device_ptr", x.device<float>());
  REFUSED("af_get_raw_ptr", void* memory = nullptr; kiln::check(af_get_raw_ptr(&memory, x.get())));
  REFUSED("af_lock", x.lock());
  REFUSED("af_write_array", x.write(host.data(), 8));
  REFUSED("af_assign_gen", a = image.copy(); a.lock(); a(0) = x(0));
  a.unlock();
  REFUSED("af_gemm", a = image.copy(); a.eval(); b = a.cols(0, 1); af_array out = b.get();
          const float one = 1;
          kiln::check(af_gemm(&out, AF_MAT_NONE, AF_MAT_NONE, &one, x.get(), b.get(), &one)));
  REFUSED("kiln_save", kiln::save(file, x));
  REFUSED("af_save_array", af::saveArray("x", x, file.c_str()));
  REFUSED("af_qr_inplace", af::qrInPlace(a, x));
  REFUSED("af_lu", af::lu(a, b, c, x.cols(0, 3)));
  REFUSED("af_cholesky", af::cholesky(a, -x));
  REFUSED("kiln_eig", kiln::eig(x));
  REFUSED("af_maxof", af::max(af::complex(x), af::complex(image)));
  REFUSED("af_dilate", af::dilate(x, mask));
  REFUSED("af_erode", af::erode(x, mask));
  REFUSED("af_dilate3", af::dilate3(af::moddims(x, 48, 12, 4), af::constant(1, 3, 3, 3)));
  REFUSED("af_minfilt", af::minfilt(x));
  REFUSED("af_gloh", af::gloh(found, a, x));
  REFUSED("af_moments_all", double moments[4]; af::moments(moments, x));
  REFUSED("af_median_all", af::median<float>(x));
  REFUSED("af_maxfilt", af::maxfilt(x));
  REFUSED("af_sobel", af::sobel(x));
  REFUSED("af_canny", af::canny(x, AF_CANNY_THRESHOLD_MANUAL, 0.1F, 0.5F));
  REFUSED("af_fast", af::fast(x));
  REFUSED("af_harris", af::harris(x));
  REFUSED("af_susan", af::susan(x));
  REFUSED("af_orb", af::orb(found, a, x));
  REFUSED("af_sift", af::sift(found, a, x));
  REFUSED("af_nearest_neighbour", af::nearestNeighbour(a, b, x, image));
  REFUSED("af_homography", int inliers = 0;
          af::homography(a, inliers, x.col(0), image.col(1), image.col(2), image.col(3)));
#undef REFUSED
}

}  // namespace
