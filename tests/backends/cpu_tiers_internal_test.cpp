// Random kernels, rich in positions and control, must give the same bits compiled as interpreted.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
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

class CpuTiers : public testing::Test {
 protected:
  void SetUp() override {
    llvm_ = llvm::Llvm::open();
    ASSERT_FALSE(was_rejected("LLVM"));
    if (llvm_ == nullptr) GTEST_SKIP() << "it needs LLVM";
  }

  // What each tier leaves in so many zeros, whose address is the argument at `output`.
  template <class T>
  std::array<std::vector<T>, 2> results_of(const ir::Kernel& kernel, int group_count,
                                           std::vector<uint64_t> arguments, int output,
                                           size_t length) {
    std::array results = {std::vector<T>(length), std::vector<T>(length)};
    arguments[output] = std::bit_cast<uint64_t>(results[0].data());
    const Program program;
    interpret(Bytecode(kernel), {program, group_count, arguments, 0}, 0, group_count);

    const llvm::Source source = llvm::source_of(kernel, routines().vector_bytes).value();
    arguments[output] = std::bit_cast<uint64_t>(results[1].data());
    const MachineCode code = load_object(llvm_->compile(source.code), source.name);
    std::bit_cast<llvm::Entry>(code.entry)(arguments.data(), source.routines.data(),
                                           &zeros_[llvm::zeros_reach],
                                           thread_scratch(source.scratch_bytes), 0, group_count, 0);
    return results;
  }

  template <class T>
  void check_rows(DType type, int length, bool is_indexed);
  template <class T, class Bits>
  void check_functions(DType type);

 private:
  llvm::Llvm* llvm_ = nullptr;
  std::vector<std::byte> zeros_{2 * llvm::zeros_reach};
};

TEST_F(CpuTiers, RandomKernelsGiveTheSameBits) {
  std::mt19937 random(1);
  std::vector<int32_t> input(input_length + 1);
  for (int32_t& value : input) value = static_cast<int32_t>(random() % 1200) - 100;
  const auto address = std::bit_cast<uint64_t>(input.data());
  const int count = std::stoi(environment("KILN_TEST_PROGRAMS").value_or("60"));
  for (int seed = 0; seed < count; ++seed) {
    const ir::Kernel kernel = Author(seed).write();
    const auto [wanted, got] =
        results_of<int32_t>(kernel, groups, {address, address + 1, address + 2, 0, random() % 400},
                            3, size_t{results_per_thread} * groups * kernel.threads);
    ASSERT_TRUE(got == wanted) << "seed " << seed << '\n' << describe(kernel);
  }
}

// Each thread copies a row backwards, into a place that leaves a gap after it.
template <class T>
void CpuTiers::check_rows(DType type, int length, bool is_indexed) {
  constexpr int threads = 128;
  constexpr int rows = 11 * threads - 5;
  std::mt19937 random(length);
  std::vector<T> in(size_t{rows} * length);
  for (T& value : in) value = static_cast<T>(random());
  // Some lie near each other, and the rest anywhere.
  std::vector<int32_t> sources(rows);
  for (int row = 0; row < rows; ++row)
    sources[row] = !is_indexed ? row : row < threads ? row / 3 : static_cast<int>(random() % rows);

  ir::Builder builder("rows", threads);
  const std::array memories = {builder.input(type), builder.input(DType::s32),
                               builder.output(type)};
  const Value row = builder.group() * threads + builder.thread();
  builder.when(row < rows, [&] {
    const Value first = (is_indexed ? builder.load(memories[1], row) : row) * length;
    for (int at = 0; at < length; ++at) {
      builder.store(memories[2], row * (length + 3) + at,
                    builder.load(memories[0], first + (length - 1 - at)));
    }
  });
  std::vector<T> wanted(size_t{rows} * (length + 3));
  for (size_t at = 0; at < rows; ++at) {
    const auto source = in.begin() + ptrdiff_t{sources[at]} * length;
    std::reverse_copy(source, source + length, &wanted[at * (length + 3)]);
  }
  const std::vector<uint64_t> arguments = {std::bit_cast<uint64_t>(in.data()),
                                           std::bit_cast<uint64_t>(sources.data()), 0};
  EXPECT_TRUE(results_of<T>(builder.finish(), 11, arguments, 2, wanted.size())[1] == wanted)
      << length << " of " << size_of(type) << " bytes";
}

TEST_F(CpuTiers, ShortRowsMoveWhole) {
  for (const int length : {2, 3, 7, 17}) {
    check_rows<uint32_t>(DType::u32, length, true);
    check_rows<uint32_t>(DType::u32, length, false);
    check_rows<uint8_t>(DType::u8, length, length % 2 == 0);
  }
  check_rows<uint16_t>(DType::u16, 9, true);
  check_rows<uint64_t>(DType::u64, 5, true);
}

// Compiled code has shortcuts, and may use instructions that the interpreter does not.
template <class T, class Bits>
void CpuTiers::check_functions(DType type) {
  using Limits = std::numeric_limits<T>;
  constexpr int threads = 1024;
  constexpr int count = 8 * threads;
  std::array<std::vector<T>, 2> in;
  const std::array<T, 8> special = {
      0, 1, 2, Limits::denorm_min(), Limits::max(), Limits::infinity(), 1e9, Limits::quiet_NaN()};
  std::mt19937_64 random(1);
  for (int at = 0; at < count; ++at) {
    for (const int side : {0, 1}) {
      const int which = at >> 4 * side;
      const auto unit = static_cast<T>(static_cast<double>(random() >> 11) * 0x1p-53);
      const std::array<T, 4> kinds = {std::bit_cast<T>(static_cast<Bits>(random())), 3 * unit,
                                      (unit - T{0.5}) * 2 * (Limits::max_exponent - 20),
                                      std::sqrt(T{2}) * (1 << random() % 3)};
      in[side].push_back(at < 256 ? special[which % 8] * (which % 16 < 8 ? 1 : -1)
                                  : kinds[at / 256 % 4]);
    }
  }
  ir::Builder builder("functions", threads);
  const std::array memories = {builder.input(type), builder.input(type), builder.output(type)};
  const Value at = builder.group() * threads + builder.thread();
  const Value x = builder.load(memories[0], at);
  const Value y = builder.load(memories[1], at);
  std::vector<Value> values;
  for (const Op op : {Op::exp, Op::log, Op::log1p, Op::log2, Op::log10, Op::cbrt, Op::acos})
    values.push_back(apply(op, x));
  for (const Op op : {Op::pow, Op::hypot}) values.push_back(apply(op, x, y));
  for (const DType whole : {DType::s8, DType::u16, DType::s32, DType::u32, DType::s64, DType::u64})
    values.push_back(cast(cast(x, whole), type));
  for (const DType whole : {DType::s32, DType::u64}) {
    const Value divisor = cast(y, whole);
    values.push_back(cast(cast(x, whole) * divisor / divisor - cast(x, whole) / divisor, type));
  }
  for (size_t part = 0; part < values.size(); ++part)
    builder.store(memories[2], at + part * count, values[part]);
  const auto [wanted, got] = results_of<T>(
      builder.finish(), count / threads,
      {std::bit_cast<uint64_t>(in[0].data()), std::bit_cast<uint64_t>(in[1].data()), 0}, 2,
      values.size() * count);
  for (size_t place = 0; place < got.size(); ++place) {
    ASSERT_TRUE(std::isnan(wanted[place])
                    ? std::isnan(got[place])
                    : std::bit_cast<Bits>(got[place]) == std::bit_cast<Bits>(wanted[place]))
        << "function " << place / count << " of " << std::hexfloat << in[0][place % count]
        << " and " << in[1][place % count] << " is " << got[place] << ", not " << wanted[place];
  }
}

TEST_F(CpuTiers, FunctionsGiveTheSameBits) {
  check_functions<float, uint32_t>(DType::f32);
  check_functions<double, uint64_t>(DType::f64);
}

}  // namespace
}  // namespace kiln::cpu
