// Where NVRTC is installed, generated kernels must compile, which needs no GPU.
#include <gtest/gtest.h>

#include "backends/cuda/compiler.h"
#include "backends/cuda/hopper/attention.h"
#include "backends/cuda/hopper/source.h"
#include "backends/cuda/source.h"
#include "base/error.h"
#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/linear/matmul.h"
#include "ops/maths/maths.h"
#include "ops/network/attention_routine.h"
#include "ops/random/random.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"
#include "ops/sort/sort.h"
#include "support/libraries.h"

namespace kiln {
namespace {

using namespace ops;

// Compiles each kernel for a GPU, and runs nothing.
class CompilingDevice final : public Device {
 public:
  explicit CompilingDevice(int capability)
      : Device({.target = {.kind = TargetKind::gpu,
                           .has_matrix_units = capability == cuda::hopper::capability,
                           .max_threads = 1024,
                           .memory = size_t{1} << 40}}),
        compiler_(cuda::Compiler::open({"a GPU", capability, 99000})) {}

  EventRef mark(NativeQueue /*queue*/) override { return nullptr; }

  int compiler_version() const { return compiler_.version(); }

  std::string last_source;

 private:
  void* allocate(Space /*space*/, size_t /*bytes*/) override { return &memory_; }
  void release(Space /*space*/, void* /*memory*/) noexcept override {}
  void move(const Transfer& /*transfer*/, NativeQueue /*queue*/) override {}
  void finish(NativeQueue /*queue*/) override {}
  void run(const Launch& /*launch*/) override {}
  bool run(const Gemm& /*gemm*/) override { return false; }

  bool run(const Attention& work) override {
    const auto launches = cuda::hopper::launches_for(work, 2);
    for (const auto& launch : launches) compile_source(launch.kernel.source(), true);
    return !launches.empty();
  }

  std::unique_ptr<Program> compile(const ir::Kernel& kernel) override {
    compile_source(cuda::source_of(kernel), kernel.product.has_value());
    return std::make_unique<Program>();
  }

  void compile_source(std::string source, bool is_specific) {
    last_source = std::move(source);
    cuda::Target target = compiler_.targets().front();
    target.is_specific = is_specific;
    EXPECT_TRUE(compiler_.compile(last_source, target).starts_with("\177ELF"));
  }

  // KILN_LIBRARY_PATH chooses among versions of NVRTC.
  cuda::Compiler compiler_;
  alignas(16) std::byte memory_{};
};

class CudaSource : public testing::Test {
 protected:
  void SetUp() override {
    const char* wanted = std::getenv("KILN_TEST_NVRTC");
    try {
      // Cached plans refer to their device, so like a real one it is never destroyed.
      static auto* const shared = new CompilingDevice(80);
      device = shared;
    } catch (const Failure& failure) {
      ASSERT_EQ(wanted, nullptr) << failure.what();
      ASSERT_FALSE(was_rejected("NVRTC")) << failure.what();
      GTEST_SKIP() << failure.what();
    }
    if (wanted != nullptr) {
      ASSERT_EQ(cuda::version_text(device->compiler_version()), wanted);
    }
  }

  Array input(DType type, const Shape& shape) const { return allocate(*device, type, shape); }

  CompilingDevice* device = nullptr;
};

TEST_F(CudaSource, EveryTypeCompilesInEverySchedule) {
  RandomEngine engine(Algorithm::philox, 0);
  for (int number = 0; number < dtype_count; ++number) {
    const auto type = static_cast<DType>(number);
    const Array x = input(type, {512, 512});
    const Array y = engine.draw(*device, Distribution::uniform, type, x.shape());
    const uint64_t before = device->compilations();
    evaluate(cast(pow(x, y) / maximum(x, y), DType::s16));
    evaluate(transpose(x));
    if (is_narrow_float(type))
      evaluate(cast(input(DType::f64, {99}), type) + cast(input(DType::s64, {99}), type));
    evaluate(std::array{sum(x, every_axis), locate(Extreme::least, x, 1, DType::u32).position});
    evaluate(cumulative(Combine::sum, x, 0, is_zero(x)));
    if (!is_complex(type)) evaluate(sort_with_origins(x, 0, Order::ascending).values);
    // u8 shares a kernel with b8.
    EXPECT_GE(device->compilations(), before + (type == DType::u8 ? 3 : 4)) << describe(type);
  }
}

TEST_F(CudaSource, AnAlignedStencilLoadsEachRunOnce) {
  const Array u = input(DType::f32, {1024, 1024});
  evaluate(u + shift(u, {1, 0}) + shift(u, {-1, 0}) + shift(u, {0, 1}) + shift(u, {0, -1}));
  const auto occurrences = [&](std::string_view word) {
    int found = 0;
    for (size_t at = 0; (at = device->last_source.find(word, at + 1)) != std::string::npos;)
      ++found;
    return found;
  };
  EXPECT_EQ(occurrences("(const Wide<f32, 4>*)&m0["), 3);
  EXPECT_EQ(occurrences("= m0["), 2);
}

class HopperSource : public CudaSource {
 protected:
  void SetUp() override {
    CudaSource::SetUp();
    if (IsSkipped() || device->compiler_version() < cuda::hopper::first_version) GTEST_SKIP();
    static auto* const shared = new CompilingDevice(cuda::hopper::capability);
    device = shared;
  }
};

TEST_F(HopperSource, AProductAndItsEpilogueAreOneKernel) {
  for (const auto& [type, result, rows] :
       {std::tuple(DType::bf16, DType::bf16, 512), std::tuple(DType::f16, DType::f32, 384),
        std::tuple(DType::s8, DType::s32, 123)}) {
    const Array product = matmul(input(type, {304, rows, 1, 1}), MatrixForm::transposed,
                                 input(type, {304, 256, 1, 1}), MatrixForm::plain, result);
    const uint64_t before = device->launches();
    evaluate(maximum(product + input(result, {rows}), scalar_like(product, 0)));
    EXPECT_EQ(device->launches(), before + 1);
    EXPECT_NE(device->last_source.find("wgmma"), std::string::npos);
  }
}

TEST_F(HopperSource, EachPassOfAttentionCompiles) {
  const Indices order = {0, 1, 2, 3};
  const Array narrow = input(DType::f16, {40, 300, 2, 1});
  const Array wide = input(DType::bf16, {128, 300, 2, 1});
  const auto forward = attend_by_routine(wide, wide, wide, {}, order);
  ASSERT_TRUE(forward);
  EXPECT_TRUE(
      attention_gradients_by_routine(wide, wide, wide, {}, *forward, wide, {order, order, order}));
  EXPECT_TRUE(attend_by_routine(narrow, narrow, narrow,
                                {.mask = input(DType::b8, {300, 300, 1, 1})}, order));
}

}  // namespace
}  // namespace kiln
