#include "support/naive.h"

namespace {

using af::array;
using naive::refuses;

TEST(Errors, NameTheFunctionTheArgumentAndTheValues) {
  const array a = af::randu(3, 4);
  const array b = af::randu(5, 2);
  EXPECT_TRUE(
      refuses([&] { a + b; }, AF_ERR_SIZE, {"af_add", "lhs f32[3 4 1 1]", "rhs f32[5 2 1 1]"}));
  EXPECT_TRUE(refuses([&] { af::matmul(a, b); }, AF_ERR_SIZE, {"af_matmul", "has 4 columns"}));
  EXPECT_TRUE(refuses([&] { af::matmul(a, b.as(f64)); }, AF_ERR_DIFF_TYPE, {"f32", "f64"}));
  EXPECT_TRUE(refuses([&] { af::sum(a, 7); }, AF_ERR_ARG, {"af_sum", "dim is 7"}));
  EXPECT_TRUE(
      refuses([&] { array(a(3, 0)); }, AF_ERR_SIZE, {"dim 0", "from 3 to 3", "3 elements"}));
  EXPECT_TRUE(refuses([&] { af::moddims(a, 5); }, AF_ERR_SIZE, {"af_moddims", "12", "[5 1 1 1]"}));
  EXPECT_TRUE(refuses([&] { a& a; }, AF_ERR_TYPE, {"af_bitand", "integers"}));
  EXPECT_TRUE(refuses([&] { a.scalar<double>(); }, AF_ERR_TYPE, {"f32", "f64"}));
  EXPECT_TRUE(refuses([] { af::randu(-2); }, AF_ERR_SIZE, {"af_randu", "[-2 1 1 1]"}));
  EXPECT_TRUE(refuses([] { af::setDevice(99); }, AF_ERR_ARG, {"device is 99"}));
  EXPECT_TRUE(refuses([] { af::seq(5, 1); }, AF_ERR_ARG, {"from 5 to 1"}));
  EXPECT_EQ(af::count<int>(a >= 0), 12);
}

TEST(Errors, NullPointersThatOnlyTheCppApiSeesAreRefused) {
  array a = af::randu(2);
  array* list[] = {&a, nullptr};
  unsigned position = 7;
  float* nowhere = nullptr;
  const auto is_refused = [](const char* name, const std::function<void()>& call) {
    return refuses(call, AF_ERR_ARG, {name, "null pointer"});
  };
  EXPECT_TRUE(is_refused("eval: arrays", [] { af::eval(1, static_cast<array**>(nullptr)); }));
  EXPECT_TRUE(is_refused("eval: an entry", [&] { af::eval(2, +list); }));
  EXPECT_TRUE(is_refused("min: val", [&] { af::min(nowhere, &position, a); }));
  EXPECT_TRUE(is_refused("max: val", [&] { af::max(nowhere, &position, a); }));
  EXPECT_TRUE(is_refused("dim4: dims", [] { af::dim4(2U, static_cast<const dim_t*>(nullptr)); }));
  EXPECT_TRUE(is_refused("timeit: fn", [] { af::timeit(nullptr); }));
  EXPECT_TRUE(is_refused("batchFunc: func", [&] { af::batchFunc(a, a, nullptr); }));
  EXPECT_TRUE(is_refused("indices", [&] { array::array_proxy(a, nullptr); }));
  EXPECT_EQ(position, 7U);
  EXPECT_FALSE(af::gforGet());
  EXPECT_STREQ(af::exception(static_cast<const char*>(nullptr)).what(), "");
}

TEST(Errors, RunningOutOfMemoryLeavesTheLibraryUsable) {
  const array huge = af::constant(1, 1 << 24, 1 << 24);
  EXPECT_TRUE(refuses([&] { huge.eval(); }, AF_ERR_NO_MEM, {"1125899906842624 bytes"}));
  EXPECT_TRUE(refuses([] { af::constant(1, 1 << 30, 1 << 30, 1 << 30); }, AF_ERR_SIZE));
  EXPECT_EQ(af::sum<int>(huge(af::seq(3), af::seq(2))), 6);
}

TEST(Errors, AStaleHandleIsRefusedEvenWhenItsSlotIsReused) {
  const dim_t dims[] = {2};
  af_array stale = nullptr;
  ASSERT_EQ(af_constant(&stale, 1, 1, dims, f32), AF_SUCCESS);
  ASSERT_EQ(af_release_array(stale), AF_SUCCESS);
  const array successor = af::constant(2, 2);
  af_array out = &stale;
  EXPECT_EQ(af_sin(&out, stale), AF_ERR_INVALID_ARRAY);
  EXPECT_EQ(af_sin(&out, &stale), AF_ERR_INVALID_ARRAY);
  EXPECT_EQ(af_sin(&out, af::randomEngine().get()), AF_ERR_INVALID_ARRAY);
  EXPECT_EQ(af_release_array(stale), AF_ERR_INVALID_ARRAY);
  EXPECT_EQ(out, &stale);
  EXPECT_EQ(af_sin(nullptr, successor.get()), AF_ERR_ARG);
  EXPECT_EQ(af_release_array(nullptr), AF_SUCCESS);
}

TEST(Errors, TheLastErrorIsHandedOverOnce) {
  af_array out = nullptr;
  ASSERT_EQ(af_flat(&out, nullptr), AF_ERR_ARG);
  char* message = nullptr;
  dim_t length = 0;
  af_get_last_error(&message, &length);
  EXPECT_STREQ(message, "af_flat: in is a null pointer");
  EXPECT_EQ(length, 29);
  af_free_host(message);
  af_get_last_error(&message, &length);
  EXPECT_EQ(message, nullptr);
  EXPECT_EQ(length, 0);
}

TEST(Errors, AskingForABackEndNeverFallsBack) {
  const af::Backend active = af::getActiveBackend();
  const array own = af::randu(2);
  for (const af::Backend other :
       {AF_BACKEND_CPU, AF_BACKEND_CUDA, AF_BACKEND_OPENCL, AF_BACKEND_ONEAPI}) {
    if (other == active) continue;
    if ((af::getAvailableBackends() & other) == 0) {
      EXPECT_TRUE(refuses([&] { af::setBackend(other); }, AF_ERR_LOAD_LIB));
      EXPECT_EQ(af::getActiveBackend(), active);
      continue;
    }
    af::setBackend(other);
    EXPECT_EQ(af::getBackendId(af::randu(2)), other);
    EXPECT_TRUE(refuses([&] { own + 1; }, AF_ERR_ARR_BKND_MISMATCH));
    af::setBackend(active);
  }
}

}  // namespace
