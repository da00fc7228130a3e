#include "device/cpu/compiled/placement.h"

#include <algorithm>
#include <utility>

#include "base/scalar.h"

namespace kiln::cpu::compiled {
namespace {

using ir::Instruction;
using ir::none;
using ir::Op;

// Over a group's lanes, such steps stay far from overflow.
constexpr int64_t longest_step = 1 << 16;

bool is_access(Op op) { return op == Op::load || op == Op::store || op == Op::atomic; }
bool is_word(DType type) { return is_integer(type) && size_of(type) >= 4; }

ir::Kernel without_wide_accesses(const ir::Kernel& kernel) {
  ir::Kernel result = kernel;
  result.code.clear();
  const auto append = [&](const Instruction& instruction) {
    result.code.push_back(instruction);
    return static_cast<int>(result.code.size()) - 1;
  };
  std::vector<std::array<int, ir::max_width>> parts;
  for (Instruction instruction : kernel.code) {
    auto& own = parts.emplace_back();
    if (instruction.op == Op::component) {
      own[0] = parts[instruction.operands[0]].at(instruction.immediate);
      continue;
    }
    for (int& operand : instruction.operands) {
      if (operand != none) operand = parts[operand][0];
    }
    for (int part = 0; part < instruction.width; ++part) {
      Instruction single = instruction;
      single.width = 1;
      single.operands[2] = instruction.operands[2 + part];
      if (instruction.op == Op::store)
        std::fill(single.operands.begin() + 3, single.operands.end(), none);
      if (part > 0) {
        const DType type = result.code[single.operands[0]].type;
        const int distance =
            append({.op = Op::constant, .type = type, .immediate = static_cast<uint64_t>(part)});
        single.operands[0] =
            append({.op = Op::add,
                    .type = type,
                    .operands = {single.operands[0], distance, none, none, none, none}});
      }
      own[part] = append(single);
    }
  }
  remove_dead_code(result);
  return result;
}

class Placer {
 public:
  explicit Placer(const ir::Kernel& kernel)
      : kernel_(kernel),
        code_(kernel.code),
        size_(static_cast<int>(code_.size())),
        facts_(size_),
        addresses_(size_) {
    int block = none;
    for (int id = 0; id < size_; ++id) {
      facts_[id].block = block;
      if (code_[id].op == Op::branch || code_[id].op == Op::loop) block = id;
      if (code_[id].op == Op::end) block = facts_[block].block;
    }
    find_addresses();
  }

  std::optional<std::vector<Fact>> run() && {
    do {
      while (spread_variation()) {
      }
      if (!find_outer_control()) return std::nullopt;
      find_homes();
    } while (demote_variables());
    find_escapes();
    return std::move(facts_);
  }

 private:
  template <class Test>
  bool any_operand(int id, const Test& test) const {
    return std::ranges::any_of(code_[id].operands,
                               [&](int operand) { return operand != none && test(operand); });
  }

  bool is_outer(int block) const { return block == none || facts_[block].is_outer; }

  void find_addresses() {
    for (int id = size_ - 1; id >= 0; --id) {
      const Instruction& instruction = code_[id];
      if (is_access(instruction.op)) addresses_[instruction.operands[0]] = true;
      if (!addresses_[id] || !is_lanewise(instruction.op) || !is_word(instruction.type)) continue;
      for (const int operand : instruction.operands) {
        if (operand != none) addresses_[operand] = true;
      }
    }
  }

  // One pass. True if it learnt anything.
  bool spread_variation() {
    bool has_changed = false;
    const auto mark = [&](int id) { has_changed |= !std::exchange(facts_[id].varies, true); };
    for (int id = 0; id < size_; ++id) {
      const Instruction& instruction = code_[id];
      const Op op = instruction.op;
      bool varies = op == Op::lane || op == Op::atomic || op == Op::scan ||
                    any_operand(id, [&](int operand) { return facts_[operand].varies; });
      if (op == Op::reduce) varies = instruction.immediate < static_cast<uint64_t>(kernel_.lanes);
      if (op == Op::set) {
        const int variable = instruction.operands[0];
        for (int block = facts_[id].block; block != facts_[variable].block;
             block = facts_[block].block)
          varies |= facts_[block].varies;
        if (varies) mark(variable);
      }
      if (varies) mark(id);
      if (varies && op == Op::leave) mark(facts_[id].block);
    }
    return has_changed;
  }

  Step constant_of(int id) const {
    if (code_[id].op != Op::constant) return std::nullopt;
    const double value = decode(code_[id].immediate, code_[id].type);
    return std::abs(value) <= longest_step ? Step(static_cast<int64_t>(value)) : std::nullopt;
  }

  // Of a lanewise instruction. One that `knows_run` may take for granted that a run is under way.
  Step step_of(int id, Step Fact::*form, bool knows_run) {
    const Instruction& instruction = code_[id];
    const auto& operands = instruction.operands;
    if (any_operand(id, [&](int operand) { return !(facts_[operand].*form); })) return std::nullopt;
    const auto step = [&](int operand) { return *(facts_[operand].*form); };
    if (!any_operand(id, step)) return 0;
    const auto pick = [&](int a, int b) -> Step {
      if (!knows_run || !addresses_[id]) return std::nullopt;
      if (step(a) == step(b)) return step(a);
      facts_[id].favourite = step(b) == 1 || step(a) == 0 ? b : a;
      return step(facts_[id].favourite);
    };
    const auto bounded = [](Step factor, int64_t other) {
      return factor && std::abs(*factor * other) <= longest_step ? Step(*factor * other)
                                                                 : std::nullopt;
    };
    const int a = operands[0];
    const int b = operands[1];
    if (is_comparison(instruction.op)) return knows_run ? Step(0) : std::nullopt;
    if (!is_word(instruction.type)) return std::nullopt;
    switch (instruction.op) {
      case Op::add: return bounded(1, step(a) + step(b));
      case Op::sub: return bounded(1, step(a) - step(b));
      case Op::mul:
        return step(a) == 0 ? bounded(constant_of(a), step(b)) : bounded(constant_of(b), step(a));
      case Op::shift_left: {
        const int64_t count = constant_of(b).value_or(-1);
        return count >= 0 && count <= 16 ? bounded(1 << count, step(a)) : std::nullopt;
      }
      case Op::div:
      case Op::rem: {
        const bool is_known = knows_run && step(a) == 1 && step(b) == 0;
        return is_known ? Step(instruction.op == Op::rem ? 1 : 0) : std::nullopt;
      }
      case Op::min:
      case Op::max: return pick(a, b);
      case Op::select: return step(b) == step(operands[2]) ? step(b) : pick(b, operands[2]);
      case Op::bit_cast:
      case Op::cast: {
        // A value that wraps in its own type would not in a wider one. A run ends before that.
        return knows_run || !may_wrap_apart(instruction, code_[a]) ? Step(step(a)) : std::nullopt;
      }
      default: return std::nullopt;
    }
  }

  void find_steps(int id, bool knows_run) {
    Fact& fact = facts_[id];
    fact.favourite = none;
    if (!fact.varies || code_[id].op == Op::lane) {
      fact.steady = fact.general = fact.varies ? 1 : 0;
    } else if (is_lanewise(code_[id].op)) {
      fact.steady = step_of(id, &Fact::steady, knows_run);
      fact.general = step_of(id, &Fact::general, false);
    } else {
      fact.steady = fact.general = std::nullopt;
    }
  }

  // A loop that moves along neighbouring elements is best taken by all lanes before its next turn.
  bool streams_in(int id, int loop) const {
    const Instruction& instruction = code_[id];
    if (!is_access(instruction.op) || kernel_.memories[instruction.immediate].parameter == none)
      return false;
    const int index = instruction.operands[0];
    const int64_t step = std::abs(facts_[index].steady.value_or(0));
    return code_[loop].op == Op::loop && index > loop && step >= 1 && step <= 2;
  }

  bool find_outer_control() {
    for (int id = 0; id < size_; ++id) {
      facts_[id].is_outer = false;
      find_steps(id, true);
      const bool cooperates = is_collective(code_[id].op) || code_[id].op == Op::barrier;
      int innermost = cooperates ? facts_[id].block : none;
      for (int block = facts_[id].block; block != none; block = facts_[block].block) {
        if (code_[block].op == Op::loop && facts_[block].varies) {
          if (cooperates) return false;
          innermost = none;
        } else if (innermost == none && streams_in(id, block)) {
          innermost = block;
        }
      }
      for (int block = innermost; block != none; block = facts_[block].block)
        facts_[block].is_outer = true;
    }
    return true;
  }

  // Whether it is known at the start of a run if the instruction will be reached.
  bool is_foreseen(int id) const {
    for (int block = facts_[id].block; block != none; block = facts_[block].block) {
      const bool is_known = code_[block].op == Op::loop
                                ? facts_[block].is_outer
                                : facts_[code_[block].operands[0]].home != Home::vector;
      if (!is_known) return false;
    }
    return true;
  }

  bool is_set_inside_segment(int variable) const {
    for (int id = variable; id < size_; ++id) {
      if (code_[id].op == Op::set && code_[id].operands[0] == variable &&
          !is_outer(facts_[id].block))
        return true;
    }
    return false;
  }

  Home home_of(int id, Home latest_operand) {
    const Instruction& instruction = code_[id];
    Fact& fact = facts_[id];
    const bool is_once = is_outer(fact.block) && !fact.varies && latest_operand == Home::group;
    switch (instruction.op) {
      case Op::lane: return Home::run;
      case Op::load: {
        if (is_once) return Home::group;
        const bool is_steady =
            !any_operand(id, [&](int operand) { return facts_[operand].steady != 0; });
        if (!is_steady || latest_operand == Home::vector ||
            kernel_.memories[instruction.immediate].writable || !is_foreseen(id))
          return Home::vector;
        fact.steady = 0;
        return Home::run;
      }
      case Op::variable: return is_once && !is_set_inside_segment(id) ? Home::group : Home::vector;
      case Op::get:
      case Op::set: return is_once ? Home::group : Home::vector;
      case Op::barrier: return Home::group;
      case Op::reduce: return fact.varies ? Home::vector : Home::group;
      case Op::branch:
      case Op::loop: return fact.is_outer ? Home::group : Home::vector;
      case Op::leave:
      case Op::end: return is_outer(fact.block) ? Home::group : Home::vector;
      default: return instruction.op <= Op::copysign && fact.steady ? latest_operand : Home::vector;
    }
  }

  void find_homes() {
    int segment = 0;
    bool has_vectors = false;
    for (int id = 0; id < size_; ++id) {
      const Instruction& instruction = code_[id];
      const Op op = instruction.op;
      Fact& fact = facts_[id];
      Home latest = Home::group;
      for (const int operand : instruction.operands) {
        if (operand != none) latest = std::max(latest, facts_[operand].home);
      }
      find_steps(id, latest != Home::vector);
      // As outer control, a branch on the lane's position lets whole runs be skipped.
      if (op == Op::branch && fact.varies && latest == Home::run && !has_vectors &&
          is_outer(fact.block))
        fact.is_outer = true;
      fact.home = home_of(id, latest);
      fact.segment = segment;
      const bool is_ordered = op == Op::barrier || op >= Op::set ||
                              (op == Op::load && kernel_.memories[instruction.immediate].writable);
      fact.ends_segment = is_collective(op) || (fact.home == Home::group && is_ordered);
      has_vectors = !fact.ends_segment && (has_vectors || fact.home == Home::vector);
      segment += fact.ends_segment ? 1 : 0;
    }
  }

  // A scalar that a segment changes starts afresh for each vector, so nothing else may see it.
  bool demote_variables() {
    bool has_changed = false;
    for (int id = 0; id < size_; ++id) {
      if (code_[id].op != Op::get && code_[id].op != Op::set) continue;
      Fact& variable = facts_[code_[id].operands[0]];
      if (variable.varies || variable.home != Home::vector) continue;
      if (is_outer(facts_[id].block) || facts_[id].segment != variable.segment)
        variable.varies = has_changed = true;
    }
    return has_changed;
  }

  void find_escapes() {
    for (int id = 0; id < size_; ++id) {
      for (const int operand : code_[id].operands) {
        if (operand == none || facts_[operand].home != Home::vector) continue;
        facts_[operand].escapes |=
            facts_[operand].segment != facts_[id].segment || facts_[id].is_outer;
      }
    }
  }

  const ir::Kernel& kernel_;
  const std::vector<Instruction>& code_;
  int size_;
  std::vector<Fact> facts_;
  std::vector<bool> addresses_;  // Whether an index is made from it.
};

}  // namespace

std::optional<Placement> place(const ir::Kernel& kernel) {
  ir::Kernel narrow = without_wide_accesses(kernel);
  auto facts = Placer(narrow).run();
  if (!facts) return std::nullopt;
  return Placement{std::move(narrow), std::move(*facts)};
}

}  // namespace kiln::cpu::compiled
