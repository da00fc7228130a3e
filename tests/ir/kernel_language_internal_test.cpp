// The parts of the kernel language that no schedule uses in full, on every back end present.
#include <gtest/gtest.h>

#include <numeric>

#include "backends/registry.h"
#include "base/error.h"
#include "ir/builder.h"

namespace kiln {
namespace {

using ir::Builder;
using ir::Op;
using ir::Value;

constexpr int threads = 128;
constexpr int groups = 3;
constexpr int count = threads * groups;

// Runs a kernel over a zeroed s32 output, and compares each element with `expected`.
void expect_output(const std::function<void(Builder&, ir::MemoryId out, Value position)>& body,
                   const std::function<int(int)>& expected) {
  Builder builder("test", threads);
  const ir::MemoryId out = builder.output(DType::s32);
  body(builder, out, builder.group() * threads + builder.thread());
  const ir::Kernel kernel = builder.finish();
  for (const Backend backend : backends_by_preference) {
    if (state_of(backend).problem) continue;
    Device& device = device_at(backend, 0);
    std::vector<int> values(count);
    const Buffer buffer(device, count, sizeof(int));
    device.upload({buffer.memory()}, values.data(), count * sizeof(int));
    const auto argument = std::bit_cast<uint64_t>(buffer.memory());
    device.launch({*device.program(kernel), groups, {&argument, 1}, 0});
    device.download(values.data(), {buffer.memory()}, count * sizeof(int));
    for (int position = 0; position < count; ++position) {
      ASSERT_EQ(values[position], expected(position))
          << "at " << position << " on " << describe(backend);
    }
  }
}

TEST(KernelLanguage, ThreadsBranchAndLoopApart) {
  const auto collatz_steps = [](Builder& builder, ir::MemoryId out, Value position) {
    const ir::Variable n = builder.variable(position + 1);
    const ir::Variable steps = builder.variable(like(position, 0));
    builder.repeat_while([&] { return n.get() > 1; },
                         [&] {
                           const Value old = n.get();
                           n.set(old / 2);
                           builder.when(equal(old & 1, 1), [&] { n.set(3 * old + 1); });
                           steps.set(steps.get() + 1);
                         });
    builder.store(out, position, steps.get());
  };
  expect_output(collatz_steps, [](int position) {
    int steps = 0;
    for (int n = position + 1; n > 1; ++steps) n = n % 2 == 1 ? 3 * n + 1 : n / 2;
    return steps;
  });
}

TEST(KernelLanguage, BarriersOrderWorkGroupMemory) {
  const auto reverse = [](Builder& builder, ir::MemoryId out, Value position) {
    const ir::MemoryId tile = builder.shared(DType::s32, threads);
    builder.store(tile, builder.thread(), position);
    builder.barrier();
    builder.store(out, position, builder.load(tile, threads - 1 - builder.thread()));
  };
  expect_output(reverse, [](int position) { return position ^ (threads - 1); });
}

TEST(KernelLanguage, AtomicsCountEveryAllowedThread) {
  const auto histogram = [](Builder& builder, ir::MemoryId out, Value position) {
    builder.atomic(Op::add, out, position % 4, like(position, 1), position < 300);
  };
  expect_output(histogram, [](int position) { return position < 4 ? 75 : 0; });
}

TEST(KernelLanguage, SubgroupsOfEverySizeReduce) {
  for (const int subgroup : {2, 16, 32, 64, 128}) {
    expect_output(
        [&](Builder& builder, ir::MemoryId out, Value position) {
          builder.store(out, position, builder.reduce(Op::add, position, subgroup));
        },
        [&](int position) {
          return position / subgroup * subgroup * subgroup + subgroup * (subgroup - 1) / 2;
        });
  }
}

TEST(KernelLanguage, GroupsScan) {
  expect_output(
      [](Builder& builder, ir::MemoryId out, Value position) {
        builder.store(out, position, builder.scan(Op::add, builder.thread()));
      },
      [](int position) { return position % threads * (position % threads + 1) / 2; });
}

TEST(KernelLanguage, TheVerifierRefusesMixedTypesAndEscapedValues) {
  Builder mixed("mixed", threads);
  mixed.store(mixed.output(DType::f32), mixed.thread(), mixed.thread());
  EXPECT_THROW(mixed.finish(), Failure);

  Builder escaped("escaped", threads);
  Value inner;
  escaped.when(escaped.thread() < 3, [&] { inner = escaped.thread() * 2; });
  escaped.store(escaped.output(DType::s32), escaped.thread(), inner);
  EXPECT_THROW(escaped.finish(), Failure);
}

}  // namespace
}  // namespace kiln
