// Kernels as lists of instructions: random control flow against a plain interpreter, and nonsense.
#include <kiln/instructions.h>

#include <cstdlib>
#include <map>

#include "support/naive.h"

namespace {

using List = std::vector<kiln_instruction>;
constexpr int none = -1;
constexpr int input_length = 16;
constexpr int private_length = 4;

// Parameter 0 is an input, and each work item stores to its own element of parameter 1.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed), may_stray_(seed % 4 == 0) {}

  List generate() {
    add(KILN_OP_ARRAY);
    add(KILN_OP_ARRAY);
    id_ = add(KILN_OP_GLOBAL_ID);
    own_ = add(KILN_OP_PRIVATE_ARRAY, {}, private_length);
    values_ = {add(KILN_OP_COPY, {id_}), constant(3), add(KILN_OP_GLOBAL_SIZE)};
    for (int part = 0; part < 4; ++part) {
      statements(0);
      record();
    }
    return list_;
  }

 private:
  int below(size_t count) { return static_cast<int>(random_() % count); }
  int any() { return values_[below(values_.size())]; }

  int add(kiln_op op, std::vector<int> operands = {}, unsigned long long immediate = 0) {
    operands.resize(4, none);
    list_.push_back({op, s32, {operands[0], operands[1], operands[2], operands[3]}, immediate});
    return static_cast<int>(list_.size()) - 1;
  }
  int constant(int value) { return add(KILN_OP_CONSTANT, {}, value); }
  int masked(int mask) { return add(KILN_OP_AND, {any(), constant(mask)}); }
  int condition() {
    return below(2) == 0 ? add(KILN_OP_LESS, {any(), any()})
                         : add(KILN_OP_EQUAL, {masked(1 + below(3)), constant(0)});
  }
  int index(int length) {
    return masked(may_stray_ && below(8) == 0 ? 2 * length - 1 : length - 1);
  }

  void record() {
    const int scaled = add(KILN_OP_MULTIPLY, {add(KILN_OP_LOAD, {1, id_}), constant(31)});
    add(KILN_OP_STORE, {1, id_, add(KILN_OP_ADD, {scaled, add(KILN_OP_XOR, {any(), any()})})});
  }

  void jump(int when) {
    const int target = labels_.empty() || below(20) == 0 ? none : labels_[below(labels_.size())];
    const bool continues = target != none && list_[target].op == KILN_OP_LOOP && below(2) == 0;
    add(continues ? KILN_OP_CONTINUE : KILN_OP_BREAK, {target, when});
  }

  void scope(int depth, kiln_op closer = KILN_OP_END) {
    const size_t visible = values_.size();
    statements(depth + 1);
    if (below(4) == 0) jump(none);
    values_.resize(visible);
    add(closer);
  }

  void compound(int depth) {
    const int kind = below(4);
    if (kind < 2) {
      add(KILN_OP_IF, {condition()});
      if (kind == 1) scope(depth, KILN_OP_ELSE);
      return scope(depth);
    }
    const int turns = below(2) == 0 ? constant(3) : masked(3);
    labels_.push_back(add(kind == 2 ? KILN_OP_BLOCK : KILN_OP_LOOP));
    if (kind == 3) {
      add(KILN_OP_BREAK, {labels_.back(), add(KILN_OP_LESS, {turns, constant(1)})});
      add(KILN_OP_SET, {turns, add(KILN_OP_SUBTRACT, {turns, constant(1)})});
    }
    scope(depth);
    labels_.pop_back();
  }

  void statements(int depth) {
    constexpr std::array operators = {KILN_OP_ADD, KILN_OP_SUBTRACT, KILN_OP_MULTIPLY, KILN_OP_XOR};
    for (int count = below(6); count > 0; --count) {
      switch (below(depth < 4 ? 12 : 9)) {
        case 0: values_.push_back(add(KILN_OP_LOAD, {0, index(input_length)})); break;
        case 1: values_.push_back(add(KILN_OP_LOAD, {own_, index(private_length)})); break;
        case 2: add(KILN_OP_STORE, {own_, index(private_length), any()}); break;
        case 3: values_.push_back(add(operators.at(below(4)), {any(), any()})); break;
        case 4: add(KILN_OP_SET, {any(), any()}); break;
        case 5:
        case 6: add(KILN_OP_SET, {any(), add(operators.at(below(4)), {any(), any()})}); break;
        case 7: record(); break;
        case 8: depth > 0 ? jump(condition()) : record(); break;
        default: compound(depth);
      }
    }
  }

  std::mt19937 random_;
  bool may_stray_;
  List list_;
  std::vector<int> values_, labels_;
  int id_ = none, own_ = none;
};

// Runs one work item, and gives its first fault.
kiln_fault interpret(const List& list, int item, std::vector<int> input, std::vector<int>& output,
                     bool& has_stray_write) {
  std::vector<int> ends(list.size());
  std::vector<int> open;
  for (int at = 0; at < std::ssize(list); ++at) {
    if (list[at].op == KILN_OP_ELSE || list[at].op == KILN_OP_END) {
      ends[ends[open.back()] = at] = open.back();
      open.pop_back();
    }
    if (list[at].op >= KILN_OP_BLOCK && list[at].op <= KILN_OP_ELSE) open.push_back(at);
  }
  kiln_fault fault = {none};
  std::vector<int> own(private_length);
  std::vector<unsigned> values(list.size());
  for (int at = 0; at < std::ssize(list); ++at) {
    const auto [a, b, c, unused] = list[at].operands;
    std::vector<int>& memory = a == 0 ? input : a == 1 ? output : own;
    const bool accesses = list[at].op == KILN_OP_LOAD || list[at].op == KILN_OP_STORE;
    const bool strays = accesses && values[b] >= memory.size();
    if (strays && fault.instruction == none) fault = {at, {item}, values[b]};
    switch (list[at].op) {
      case KILN_OP_CONSTANT: values[at] = list[at].immediate; break;
      case KILN_OP_GLOBAL_ID: values[at] = item; break;
      case KILN_OP_GLOBAL_SIZE: values[at] = output.size(); break;
      case KILN_OP_COPY: values[at] = values[a]; break;
      case KILN_OP_SET: values[a] = values[b]; break;
      case KILN_OP_ADD: values[at] = values[a] + values[b]; break;
      case KILN_OP_SUBTRACT: values[at] = values[a] - values[b]; break;
      case KILN_OP_MULTIPLY: values[at] = values[a] * values[b]; break;
      case KILN_OP_XOR: values[at] = values[a] ^ values[b]; break;
      case KILN_OP_AND: values[at] = values[a] & values[b]; break;
      case KILN_OP_EQUAL: values[at] = values[a] == values[b]; break;
      case KILN_OP_LESS:
        values[at] = static_cast<int>(values[a]) < static_cast<int>(values[b]);
        break;
      case KILN_OP_LOAD: values[at] = strays ? 0 : memory[values[b]]; break;
      case KILN_OP_STORE:
        has_stray_write |= strays;
        if (!strays) memory[values[b]] = static_cast<int>(values[c]);
        break;
      case KILN_OP_IF: at = values[a] != 0 ? at : ends[at]; break;
      case KILN_OP_ELSE: at = ends[at]; break;
      case KILN_OP_END: at = list[ends[at]].op == KILN_OP_LOOP ? ends[at] : at; break;
      case KILN_OP_BREAK:
      case KILN_OP_CONTINUE:
        if (b != none && values[b] == 0) break;
        if (a == none) return fault;
        at = list[at].op == KILN_OP_BREAK ? ends[a] : a;
        break;
      default: break;
    }
  }
  return fault;
}

af_err create(kiln_kernel* kernel, const List& list) {
  return kiln_create_kernel(kernel, "random", list.data(), static_cast<int>(list.size()));
}

TEST(RandomPrograms, KernelsJumpAsAnInterpreterDoes) {
  const char* wanted_count = std::getenv("KILN_TEST_PROGRAMS");
  const int count = wanted_count != nullptr ? std::atoi(wanted_count) : 40;
  const std::vector<int> input = {3, -1, 4, 1, -5, 9, 2, 6, 5, -3, 5, 8, 9, 7, 0, 3};
  const af::array in(input_length, input.data());
  for (int seed = 0; seed < count; ++seed) {
    const List list = Generator(seed).generate();
    kiln_kernel kernel = nullptr;
    kiln::check(create(&kernel, list));
    std::vector<int> wanted(70);
    std::map<int, kiln_fault> faults;
    bool has_stray_write = false;
    for (int item = 0; item < std::ssize(wanted); ++item) {
      if (const kiln_fault fault = interpret(list, item, input, wanted, has_stray_write);
          fault.instruction != none)
        faults[item] = fault;
    }
    const af::array out = af::constant(0, std::ssize(wanted), s32);
    const std::array<kiln_argument, 2> arguments = {{{in.get()}, {out.get()}}};
    const kiln_range range = {{std::ssize(wanted), 1, 1}};
    kiln_fault fault = {none};
    const bool is_checked = seed % 8 < 2;
    af_err status =
        kiln_run_kernel(kernel, &range, arguments.data(), 2, is_checked ? &fault : nullptr);
    if (status == AF_SUCCESS) status = af_sync(-1);
    EXPECT_EQ(status, !is_checked && has_stray_write ? AF_ERR_ARG : AF_SUCCESS) << "seed " << seed;
    kiln::check(kiln_release_kernel(kernel));
    if (is_checked && !faults.empty()) {
      ASSERT_TRUE(fault.instruction != none && faults.contains(fault.item[0])) << "seed " << seed;
      EXPECT_EQ(fault.instruction, faults[fault.item[0]].instruction) << "seed " << seed;
      EXPECT_EQ(fault.value, faults[fault.item[0]].value) << "seed " << seed;
      continue;
    }
    EXPECT_EQ(fault.instruction, none) << "seed " << seed;
    ASSERT_TRUE(naive::holds(out, {wanted.begin(), wanted.end()})) << "seed " << seed;
  }
}

TEST(Instructions, DamagedListsAreRefusedOrElseWellFormed) {
  if (af::getActiveBackend() != AF_BACKEND_CPU || std::getenv("KILN_CPU_COMPILER") != nullptr)
    GTEST_SKIP() << "it would compile hundreds of kernels";
  std::mt19937 random(1);
  const af::array array = af::constant(0, 4, s32);
  const std::array<kiln_argument, 2> arguments = {{{array.get()}, {array.get()}}};
  const kiln_range range = {{4, 1, 1}, {2, 1, 1}};
  int accepted = 0;
  for (unsigned seed = 0; seed < 5000; ++seed) {
    List list = Generator(seed).generate();
    kiln_instruction& victim = list[random() % list.size()];
    if (random() % 2 == 0) victim.op = static_cast<kiln_op>(static_cast<int>(random() % 132) - 2);
    if (random() % 2 == 0) victim.type = static_cast<af_dtype>(random() % 15);
    if (random() % 2 == 0)
      victim.operands[random() % 4] = static_cast<int>(random() % list.size()) - 2;
    if (random() % 4 == 0) victim.immediate = uint64_t{1} << random() % 64;
    kiln_kernel kernel = nullptr;
    af_err code = create(&kernel, list);
    if (code == AF_SUCCESS) code = kiln_compile_kernel(kernel, &range, arguments.data(), 2, true);
    accepted += code == AF_SUCCESS ? 1 : 0;
    if (code == AF_ERR_INTERNAL) kiln::check(code);
  }
  EXPECT_GT(accepted, 500);
  EXPECT_LT(accepted, 4000);
}

TEST(Instructions, LimitsAreStated) {
  kiln_kernel kernel = nullptr;
  const auto refused = [&](const List& list, const std::string& words) {
    return naive::refuses([&] { kiln::check(create(&kernel, list)); }, AF_ERR_ARG, {words});
  };
  EXPECT_TRUE(refused(List(100001, {KILN_OP_CONSTANT}), "limit is 100000"));
  EXPECT_TRUE(refused(List(301, {KILN_OP_BLOCK}), "limit of 300"));
  EXPECT_TRUE(refused(List(101, {KILN_OP_ARRAY}), "100 may be arrays"));
  EXPECT_TRUE(refused({{KILN_OP_LOOP}, {KILN_OP_END}}, "nothing leaves"));
  EXPECT_TRUE(refused({{KILN_OP_PRIVATE_ARRAY, f64, {}, 5000}}, "40000 bytes"));
  EXPECT_EQ(kernel, nullptr);
}

}  // namespace
