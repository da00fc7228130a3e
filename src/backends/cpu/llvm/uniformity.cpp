#include "backends/cpu/llvm/uniformity.h"

#include <algorithm>
#include <utility>

#include "base/scalar.h"

namespace kiln::cpu::llvm {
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
  std::vector<std::array<int, ir::max_load_width(DType::u8)>> parts;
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
      if (instruction.op == Op::store) {
        single.operands[2] = instruction.operands[2 + part];
        std::fill(single.operands.begin() + 3, single.operands.end(), none);
      }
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

class Analyser {
 public:
  explicit Analyser(const ir::Kernel& kernel)
      : kernel_(kernel),
        code_(kernel.code),
        size_(static_cast<int>(code_.size())),
        uniformities_(size_),
        addresses_(size_) {
    int block = none;
    for (int id = 0; id < size_; ++id) {
      uniformities_[id].block = block;
      if (code_[id].op == Op::branch || code_[id].op == Op::loop) block = id;
      if (code_[id].op == Op::end) block = uniformities_[block].block;
    }
    find_addresses();
  }

  std::optional<std::vector<Uniformity>> run() && {
    do {
      while (spread_variation()) {
      }
      if (!find_outer_control()) return std::nullopt;
      find_homes();
    } while (demote_variables());
    find_escapes();
    return std::move(uniformities_);
  }

 private:
  template <class Test>
  bool any_operand(int id, const Test& test) const {
    return std::ranges::any_of(code_[id].operands,
                               [&](int operand) { return operand != none && test(operand); });
  }

  bool is_outer(int block) const { return block == none || uniformities_[block].is_outer; }

  void find_addresses() {
    for (int id = size_ - 1; id >= 0; --id) {
      const Instruction& instruction = code_[id];
      if (is_access(instruction.op)) addresses_[instruction.operands[0]] = true;
      if (!addresses_[id] || !is_elementwise(instruction.op) || !is_word(instruction.type))
        continue;
      for (const int operand : instruction.operands) {
        if (operand != none) addresses_[operand] = true;
      }
    }
  }

  // One pass. True if it learnt anything.
  bool spread_variation() {
    bool has_changed = false;
    const auto mark = [&](int id) {
      has_changed |= !std::exchange(uniformities_[id].varies, true);
    };
    for (int id = 0; id < size_; ++id) {
      const Instruction& instruction = code_[id];
      const Op op = instruction.op;
      bool varies = op == Op::thread || op == Op::atomic || op == Op::scan ||
                    any_operand(id, [&](int operand) { return uniformities_[operand].varies; });
      if (op == Op::reduce) varies = instruction.immediate < static_cast<uint64_t>(kernel_.threads);
      if (op == Op::set) {
        const int variable = instruction.operands[0];
        for (int block = uniformities_[id].block; block != uniformities_[variable].block;
             block = uniformities_[block].block)
          varies |= uniformities_[block].varies;
        if (varies) mark(variable);
      }
      if (varies) mark(id);
      if (varies && op == Op::leave) mark(uniformities_[id].block);
    }
    return has_changed;
  }

  LaneStride constant_of(int id) const {
    if (code_[id].op != Op::constant) return std::nullopt;
    const double value = decode(code_[id].immediate, code_[id].type);
    return std::abs(value) <= longest_step ? LaneStride(static_cast<int64_t>(value)) : std::nullopt;
  }

  // Of a lanewise instruction. One that `knows_run` may take for granted that a run is under way.
  LaneStride step_of(int id, LaneStride Uniformity::*form, bool knows_run) {
    const Instruction& instruction = code_[id];
    const auto& operands = instruction.operands;
    if (any_operand(id, [&](int operand) { return !(uniformities_[operand].*form); }))
      return std::nullopt;
    const auto step = [&](int operand) { return *(uniformities_[operand].*form); };
    if (!any_operand(id, step)) return 0;
    const auto pick = [&](int a, int b) -> LaneStride {
      if (!knows_run || !addresses_[id]) return std::nullopt;
      if (step(a) == step(b)) return step(a);
      uniformities_[id].favourite = step(b) == 1 || step(a) == 0 ? b : a;
      return step(uniformities_[id].favourite);
    };
    const auto bounded = [](LaneStride factor, int64_t other) {
      return factor && std::abs(*factor * other) <= longest_step ? LaneStride(*factor * other)
                                                                 : std::nullopt;
    };
    const int a = operands[0];
    const int b = operands[1];
    if (is_comparison(instruction.op)) return knows_run ? LaneStride(0) : std::nullopt;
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
        return is_known ? LaneStride(instruction.op == Op::rem ? 1 : 0) : std::nullopt;
      }
      case Op::min:
      case Op::max: return pick(a, b);
      case Op::select: return step(b) == step(operands[2]) ? step(b) : pick(b, operands[2]);
      case Op::bit_cast:
      case Op::cast: {
        // A value that wraps in its own type would not in a wider one. A run ends before that.
        return knows_run || !may_wrap_apart(instruction, code_[a]) ? LaneStride(step(a))
                                                                   : std::nullopt;
      }
      default: return std::nullopt;
    }
  }

  void find_steps(int id, bool knows_run) {
    Uniformity& uniformity = uniformities_[id];
    uniformity.favourite = none;
    if (!uniformity.varies || code_[id].op == Op::thread) {
      uniformity.steady = uniformity.general = uniformity.varies ? 1 : 0;
    } else if (is_elementwise(code_[id].op)) {
      uniformity.steady = step_of(id, &Uniformity::steady, knows_run);
      uniformity.general = step_of(id, &Uniformity::general, false);
    } else {
      uniformity.steady = uniformity.general = std::nullopt;
    }
  }

  // A loop that moves along neighbouring elements is best taken by all lanes before its next turn,
  // unless they are too few to repay starting a segment.
  bool streams_in(int id, int loop) const {
    if (kernel_.threads <= most_lanes_of_short_group) return false;
    const Instruction& instruction = code_[id];
    if (!is_access(instruction.op) || kernel_.memories[instruction.immediate].parameter == none)
      return false;
    const int index = instruction.operands[0];
    const int64_t step = std::abs(uniformities_[index].steady.value_or(0));
    return code_[loop].op == Op::loop && index > loop && step >= 1 && step <= longest_block_step;
  }

  bool find_outer_control() {
    for (int id = 0; id < size_; ++id) {
      uniformities_[id].is_outer = false;
      find_steps(id, true);
      const bool cooperates = is_collective(code_[id].op) || code_[id].op == Op::barrier;
      int innermost = cooperates ? uniformities_[id].block : none;
      for (int block = uniformities_[id].block; block != none; block = uniformities_[block].block) {
        if (code_[block].op == Op::loop && uniformities_[block].varies) {
          if (cooperates) return false;
          innermost = none;
        } else if (innermost == none && streams_in(id, block)) {
          innermost = block;
        }
      }
      for (int block = innermost; block != none; block = uniformities_[block].block)
        uniformities_[block].is_outer = true;
    }
    return true;
  }

  // Whether it is known at the start of a run if the instruction will be reached.
  bool is_foreseen(int id) const {
    for (int block = uniformities_[id].block; block != none; block = uniformities_[block].block) {
      const bool is_known = code_[block].op == Op::loop
                                ? uniformities_[block].is_outer
                                : uniformities_[code_[block].operands[0]].level != Level::vector;
      if (!is_known) return false;
    }
    return true;
  }

  bool is_set_inside_segment(int variable) const {
    for (int id = variable; id < size_; ++id) {
      if (code_[id].op == Op::set && code_[id].operands[0] == variable &&
          !is_outer(uniformities_[id].block))
        return true;
    }
    return false;
  }

  Level level_of(int id, Level latest_operand) {
    const Instruction& instruction = code_[id];
    Uniformity& uniformity = uniformities_[id];
    const bool is_once =
        is_outer(uniformity.block) && !uniformity.varies && latest_operand == Level::group;
    switch (instruction.op) {
      case Op::thread: return Level::run;
      case Op::load: {
        if (is_once) return Level::group;
        const bool is_steady =
            !any_operand(id, [&](int operand) { return uniformities_[operand].steady != 0; });
        if (!is_steady || latest_operand == Level::vector ||
            kernel_.memories[instruction.immediate].writable || !is_foreseen(id))
          return Level::vector;
        uniformity.steady = 0;
        return Level::run;
      }
      case Op::variable:
        return is_once && !is_set_inside_segment(id) ? Level::group : Level::vector;
      case Op::get:
      case Op::set: return is_once ? Level::group : Level::vector;
      case Op::barrier: return Level::group;
      case Op::reduce: return uniformity.varies ? Level::vector : Level::group;
      case Op::branch:
      case Op::loop: return uniformity.is_outer ? Level::group : Level::vector;
      case Op::leave:
      case Op::end: return is_outer(uniformity.block) ? Level::group : Level::vector;
      default:
        return instruction.op <= Op::copysign && uniformity.steady ? latest_operand : Level::vector;
    }
  }

  void find_homes() {
    int segment = 0;
    bool has_vectors = false;
    for (int id = 0; id < size_; ++id) {
      const Instruction& instruction = code_[id];
      const Op op = instruction.op;
      Uniformity& uniformity = uniformities_[id];
      Level latest = Level::group;
      for (const int operand : instruction.operands) {
        if (operand != none) latest = std::max(latest, uniformities_[operand].level);
      }
      find_steps(id, latest != Level::vector);
      // As outer control, a branch on the lane's position lets whole runs be skipped.
      if (op == Op::branch && uniformity.varies && latest == Level::run && !has_vectors &&
          is_outer(uniformity.block))
        uniformity.is_outer = true;
      uniformity.level = level_of(id, latest);
      uniformity.segment = segment;
      const bool is_ordered = op == Op::barrier || op >= Op::set ||
                              (op == Op::load && kernel_.memories[instruction.immediate].writable);
      uniformity.ends_segment =
          is_collective(op) || (uniformity.level == Level::group && is_ordered);
      has_vectors = !uniformity.ends_segment && (has_vectors || uniformity.level == Level::vector);
      segment += uniformity.ends_segment ? 1 : 0;
    }
  }

  // A scalar that a segment changes starts afresh for each vector, so nothing else may see it.
  bool demote_variables() {
    bool has_changed = false;
    for (int id = 0; id < size_; ++id) {
      if (code_[id].op != Op::get && code_[id].op != Op::set) continue;
      Uniformity& variable = uniformities_[code_[id].operands[0]];
      if (variable.varies || variable.level != Level::vector) continue;
      if (is_outer(uniformities_[id].block) || uniformities_[id].segment != variable.segment)
        variable.varies = has_changed = true;
    }
    return has_changed;
  }

  void find_escapes() {
    for (int id = 0; id < size_; ++id) {
      for (const int operand : code_[id].operands) {
        if (operand == none || uniformities_[operand].level != Level::vector) continue;
        uniformities_[operand].escapes |=
            uniformities_[operand].segment != uniformities_[id].segment ||
            uniformities_[id].is_outer;
      }
    }
  }

  const ir::Kernel& kernel_;
  const std::vector<Instruction>& code_;
  int size_;
  std::vector<Uniformity> uniformities_;
  std::vector<bool> addresses_;  // Whether an index is made from it.
};

}  // namespace

std::optional<Analysis> analyse_uniformity(const ir::Kernel& kernel) {
  ir::Kernel narrow = without_wide_accesses(kernel);
  auto uniformities = Analyser(narrow).run();
  if (!uniformities) return std::nullopt;
  return Analysis{std::move(narrow), std::move(*uniformities)};
}

}  // namespace kiln::cpu::llvm
