// Random kernels, rich in positions and control, must give the same bits compiled as interpreted.
#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "backends/cpu/interpreter/interpreter.h"
#include "backends/cpu/llvm/llvm.h"
#include "backends/cpu/llvm/source.h"
#include "ir/builder.h"
#include "platform/machine_code.h"
#include "platform/settings.h"
#include "runtime/host_threads.h"
#include "support/libraries.h"

namespace kiln::cpu {
namespace {

using ir::Op;
using ir::Value;

constexpr int groups = 3;
constexpr int input_length = 1000;
constexpr int results_per_thread = 4;

class Author {
 public:
  explicit Author(unsigned seed)
      : random_(seed), threads_(pick({4, 32, 256})), builder_("random", threads_) {}

  ir::Kernel write() {
    inputs_ = {builder_.input(DType::s32), builder_.input(DType::u8), builder_.input(DType::s16)};
    output_ = builder_.output(DType::s32);
    shared_ = builder_.shared(DType::s32, threads_);
    own_ = builder_.group() * threads_ + builder_.thread();
    values_ = {builder_.argument(DType::s32), builder_.group(), builder_.thread(), own_};
    block(0, true, 14);
    for (const ir::Variable& variable : variables_) store(variable.get());
    store(values_.back());
    return builder_.finish();
  }

 private:
  int below(size_t count) { return static_cast<int>(random_() % count); }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  Value number(int64_t value) { return builder_.integer(value, DType::s32); }
  Value any() { return below(5) == 0 ? number(below(300) - 50) : values_[below(values_.size())]; }

  Value condition() {
    const DType type = pick({DType::s32, DType::s32, DType::u32, DType::s64});
    const Op op = pick({Op::less, Op::less, Op::less_equal, Op::equal, Op::not_equal});
    const Value left = cast(any(), type);
    return apply(op, left, cast(any(), type));
  }

  Value load() {
    const ir::MemoryId memory = inputs_[below(inputs_.size())];
    const Value at = any();
    return cast(below(2) == 0 ? builder_.load(memory, min(max(at, 0), input_length - 1))
                              : builder_.load(memory, at, (at >= 0) & (at < input_length)),
                DType::s32);
  }

  Value expression() {
    const Value a = any();
    const Value b = any();
    switch (below(10)) {
      case 0: return a * pick({-1, 2, -3, 4, 7, 1 << 16});
      case 1: return a + pick({1, -2, INT32_MAX - 100});
      case 2: return select(condition(), a, b);
      case 3:
      case 4: return load();
      case 5:
        return bit_cast(
            apply(pick({Op::tanh, Op::sin, Op::atan, Op::round}), cast(a, DType::f32) * 0.01),
            DType::s32);
      case 6: return variables_.empty() ? a : variables_[below(variables_.size())].get();
      default:
        return apply(pick({Op::add, Op::sub, Op::min, Op::max, Op::div, Op::rem, Op::bit_xor}), a,
                     b);
    }
  }

  void store(Value value, Value guard = {}) {
    const int result = below(results_per_thread);
    const Value at = own_ + result * groups * threads_;
    builder_.store(output_, at, builder_.load(output_, at) * 31 + value, guard);
  }

  Value from_other_threads() {
    const Value x = any();
    const Op combine = pick({Op::add, Op::max});
    if (below(3) == 0) return builder_.reduce(combine, x, pick({2, threads_}));
    if (below(2) == 0) return builder_.scan(combine, x);
    builder_.barrier();
    builder_.store(shared_, builder_.thread(), x);
    builder_.barrier();
    return builder_.load(shared_, any() & (threads_ - 1));
  }

  void nested(int depth, bool has_all_threads, Value turn = {}) {
    const size_t values = values_.size();
    const size_t variables = variables_.size();
    if (turn.exists()) values_.insert(values_.end(), {turn, turn + any()});
    block(depth + 1, has_all_threads, 5);
    store(values_.back());
    values_.resize(values);
    variables_.resize(variables);
  }

  void statement(int depth, bool has_all_threads) {
    switch (below(depth < 3 ? 12 : 8)) {
      case 0: return variables_.push_back(builder_.variable(any()));
      case 1:
        if (!variables_.empty()) variables_[below(variables_.size())].set(any());
        return;
      case 2: {
        const Value guard = condition();
        return store(any(), guard);
      }
      case 3: return values_.push_back(has_all_threads ? from_other_threads() : expression());
      case 8: return builder_.when(condition(), [&] { nested(depth, false); });
      case 9: return builder_.when(builder_.group() > 0, [&] { nested(depth, has_all_threads); });
      case 10:
        return builder_.repeat(number(3),
                               [&](Value turn) { nested(depth, has_all_threads, turn); });
      case 11:
        return builder_.repeat((any() & 3) + 1, [&](Value turn) { nested(depth, false, turn); });
      default: values_.push_back(expression());
    }
  }

  void block(int depth, bool has_all_threads, int length) {
    for (int count = 0; count < length; ++count) statement(depth, has_all_threads);
  }

  std::mt19937 random_;
  int threads_;
  ir::Builder builder_;
  std::array<ir::MemoryId, 3> inputs_{};
  ir::MemoryId output_ = ir::none, shared_ = ir::none;
  Value own_;
  std::vector<Value> values_;
  std::vector<ir::Variable> variables_;
};

TEST(CpuTiers, RandomKernelsGiveTheSameBits) {
  llvm::Llvm* llvm = llvm::Llvm::open();
  ASSERT_FALSE(was_rejected("LLVM"));
  if (llvm == nullptr) GTEST_SKIP() << "it needs LLVM";
  std::mt19937 random(1);
  std::vector<int32_t> input(input_length + 1);
  for (int32_t& value : input) value = static_cast<int32_t>(random() % 1200) - 100;
  const std::vector<std::byte> zeros(2 * llvm::zeros_reach);
  const auto address = std::bit_cast<uint64_t>(input.data());
  const int count = std::stoi(environment("KILN_TEST_PROGRAMS").value_or("60"));
  for (int seed = 0; seed < count; ++seed) {
    const ir::Kernel kernel = Author(seed).write();
    std::vector<int32_t> wanted(size_t{results_per_thread} * groups * kernel.threads);
    std::vector<int32_t> got = wanted;
    std::array<uint64_t, 5> arguments = {address, address + 1, address + 2,
                                         std::bit_cast<uint64_t>(wanted.data()), random() % 400};
    const Program program;
    interpret(Bytecode(kernel), {program, groups, arguments, 0}, 0, groups);

    const auto source = llvm::source_of(kernel, routines().vector_bytes);
    if (!source) FAIL() << "no source for\n" << describe(kernel);
    arguments[3] = std::bit_cast<uint64_t>(got.data());
    const MachineCode code = load_object(llvm->compile(source->code), source->name);
    std::bit_cast<llvm::Entry>(code.entry)(arguments.data(), source->routines.data(),
                                           &zeros[llvm::zeros_reach],
                                           thread_scratch(source->scratch_bytes), 0, groups, 0);
    ASSERT_TRUE(got == wanted) << "seed " << seed << '\n' << describe(kernel);
  }
}

}  // namespace
}  // namespace kiln::cpu
