#include "backends/cpu/interpreter/bytecode.h"

#include <numeric>

#include "backends/cpu/interpreter/linear.h"
#include "base/scalar.h"
#include "base/text.h"

namespace kiln::cpu {
namespace {

using ir::none;
using ir::Op;

// Long blocks from the second cache measure faster than short ones from the first.
constexpr int cache_bytes = 160 << 10;
constexpr int least_block = 256;

bool opens(const BytecodeOp& step) { return step.op == Op::branch || step.op == Op::loop; }

bool is_same_for_every_group(const ir::Instruction& instruction, const std::vector<bool>& same) {
  if (instruction.op == Op::constant || instruction.op == Op::argument) return true;
  return is_elementwise(instruction.op) &&
         std::all_of(instruction.operands.begin(), instruction.operands.end(),
                     [&](int operand) { return operand == none || same[operand]; });
}

class Translator {
 public:
  Translator(const ir::Kernel& kernel, Bytecode& bytecode)
      : kernel_(kernel),
        steps_(bytecode.steps),
        step_of_(kernel.code.size(), none),
        absorbs_(kernel.code.size(), none),
        is_absorbed_(kernel.code.size()) {
    std::vector<bool> same(kernel.code.size());
    for (size_t id = 0; id < same.size(); ++id) {
      same[id] = is_same_for_every_group(kernel.code[id], same);
      if (same[id]) translate(id);
    }
    bytecode.prologue = static_cast<int>(steps_.size());
    find_pairs();
    for (size_t id = 0; id < same.size(); ++id) {
      if (!same[id] && !is_absorbed_[id]) translate(id);
    }
  }

 private:
  OnLanes pair_routine(const ir::Instruction& outer, int position) const {
    return routines().pair({kernel_.code[outer.operands[position]].op, outer.op, position == 0},
                           outer.type);
  }

  // A result that is read once, before any branch or loop begins or ends, need not be stored.
  void find_pairs() {
    std::vector<int> readers(kernel_.code.size());
    std::vector<bool> varies(kernel_.code.size());
    for (size_t id = 0; id < readers.size(); ++id) {
      const ir::Instruction& instruction = kernel_.code[id];
      varies[id] = instruction.op == Op::thread || instruction.op == Op::get;
      for (const int operand : instruction.operands) {
        if (operand == none) continue;
        ++readers[operand];
        varies[id] = varies[id] || varies[operand];
      }
    }
    int block_start = 0;
    for (int id = 0; id < static_cast<int>(readers.size()); ++id) {
      const ir::Instruction& outer = kernel_.code[id];
      if (outer.op >= Op::branch) block_start = id;
      for (int position = 0; position < 2 && is_elementwise(outer.op) && absorbs_[id] == none;
           ++position) {
        const int inner = outer.operands[position];
        // What is the same in every lane is cheaper on its own.
        if (inner < block_start || readers[inner] != 1 || absorbs_[inner] != none || !varies[inner])
          continue;
        if (pair_routine(outer, position) == nullptr) continue;
        absorbs_[id] = position;
        is_absorbed_[inner] = true;
      }
    }
  }

  BytecodeOp plain_step(const ir::Instruction& instruction) const {
    BytecodeOp step{.op = instruction.op,
                    .combine = instruction.combine,
                    .type = instruction.type,
                    .is_wide = size_of(instruction.type) == 8,
                    .operands = {none, none, none, none},
                    .immediate = static_cast<int64_t>(instruction.immediate)};
    for (size_t position = 0; position < step.operands.size(); ++position) {
      const int operand = instruction.operands[position];
      if (operand != none) step.operands[position] = step_of_[operand];
    }
    const Op op = instruction.op;
    if (instruction.operands[0] == none) return step;
    const DType first = kernel_.code[instruction.operands[0]].type;
    if (is_elementwise(op)) {
      step.arithmetic = routines().arithmetic(op, first, step.type);
      if (op == Op::multiply_add) step.pair = step.arithmetic.on_lanes;
      step.is_simple_index = (first == DType::s32 || first == DType::s64) && has_small_form(op);
      step.is_slow = op == Op::div || op == Op::sqrt || op > Op::round;
      step.is_index = first == DType::s32 || first == DType::s64 || first == DType::b8;
    } else if (op == Op::load || op == Op::store || op == Op::atomic) {
      step.transfer = routines().transfer(step.type, first);
      step.is_private_sum = op == Op::atomic && instruction.combine == Op::add &&
                            is_integer(step.type) &&
                            kernel_.memories[instruction.immediate].parameter == none;
    } else if (op == Op::set) {
      step.arithmetic = routines().arithmetic(Op::select, DType::b8, step.type);
    }
    if (op == Op::reduce || op == Op::scan ||
        (op == Op::atomic && is_elementwise(instruction.combine))) {
      step.arithmetic = routines().arithmetic(instruction.combine, step.type, step.type);
    }
    return step;
  }

  // A wide access becomes one step for each of its elements.
  void translate(size_t id) {
    const ir::Instruction& instruction = kernel_.code[id];
    if (instruction.op == Op::component) {
      step_of_[id] = step_of_[instruction.operands[0]] + static_cast<int>(instruction.immediate);
      return;
    }
    step_of_[id] = static_cast<int>(steps_.size());
    BytecodeOp step = plain_step(instruction);
    if (const int position = absorbs_[id]; position != none) {
      const ir::Instruction& inner = kernel_.code[instruction.operands[position]];
      step.pair = pair_routine(instruction, position);
      step.operands = {step_of_[inner.operands[0]], step_of_[inner.operands[1]],
                       step.operands[1 - position], none};
    }
    for (; step.part < instruction.width; ++step.part) {
      if (step.op == Op::store)
        step.operands = {step.operands[0], step.operands[1],
                         step_of_[instruction.operands[2 + step.part]], none};
      steps_.push_back(step);
    }
  }

  const ir::Kernel& kernel_;
  std::vector<BytecodeOp>& steps_;
  std::vector<int> step_of_;
  std::vector<int> absorbs_;  // The position of the operand whose instruction each one takes in.
  std::vector<bool> is_absorbed_;
};

void pair_blocks(std::vector<BytecodeOp>& steps) {
  std::vector<int> open;
  for (int id = 0; id < static_cast<int>(steps.size()); ++id) {
    if (opens(steps[id])) open.push_back(id);
    if (steps[id].op == Op::leave) steps[id].partner = open.back();
    if (steps[id].op != Op::end) continue;
    steps[id].partner = open.back();
    steps[open.back()].partner = id;
    open.pop_back();
  }
  for (BytecodeOp& step : steps) {
    if (step.op == Op::leave) step.partner = steps[step.partner].partner;
  }
}

// The last step that needs each register. What a loop reads from outside lives to its end.
std::vector<int> find_lifetimes(const Bytecode& bytecode) {
  const auto count = static_cast<int>(bytecode.steps.size());
  std::vector<int> last(count);
  std::vector<int> loops;
  for (int id = 0; id < count; ++id) {
    const BytecodeOp& step = bytecode.steps[id];
    last[id] = id < bytecode.prologue ? count : opens(step) ? step.partner : id;
    if (step.op == Op::loop) loops.push_back(id);
    if (step.op == Op::end && bytecode.steps[step.partner].op == Op::loop) loops.pop_back();
    for (const int operand : step.operands) {
      if (operand == none) continue;
      const auto loop = std::upper_bound(loops.begin(), loops.end(), operand);
      last[operand] =
          std::max(last[operand], loop == loops.end() ? id : bytecode.steps[*loop].partner);
    }
  }
  return last;
}

// A `get` borrows its variable's lanes if no `set` comes before its last use.
void plan_borrowing(std::vector<BytecodeOp>& steps, std::vector<int>& last) {
  for (int id = 0; id < static_cast<int>(steps.size()); ++id) {
    if (steps[id].op != Op::get) continue;
    const int variable = steps[id].operands[0];
    steps[id].copies =
        std::any_of(steps.begin() + id, steps.begin() + last[id] + 1, [&](const BytecodeOp& later) {
          return later.op == Op::set && later.operands[0] == variable;
        });
    last[variable] = std::max(last[variable], last[id]);
  }
}

// How many registers are alive at once, of those that are likely to need their slots.
int count_busy_slots(const Bytecode& bytecode, const std::vector<int>& last) {
  std::vector<int> change(bytecode.steps.size() + 2);
  for (size_t id = bytecode.prologue; id < bytecode.steps.size(); ++id) {
    const BytecodeOp& step = bytecode.steps[id];
    if (step.is_index || step.op <= Op::group || (step.op > Op::load && step.op != Op::variable))
      continue;
    ++change[id];
    --change[last[id] + 1];
  }
  std::partial_sum(change.begin(), change.end(), change.begin());
  return std::ranges::max(change);
}

void assign_slots(Bytecode& bytecode, const std::vector<int>& last) {
  const auto count = static_cast<int>(bytecode.steps.size());
  std::vector<std::vector<int>> expiring(count + 1);
  std::vector<int> unused;
  for (int id = 0; id < count; ++id) {
    BytecodeOp& step = bytecode.steps[id];
    if (unused.empty()) unused.push_back(bytecode.slots++);
    step.slot = unused.back();
    unused.pop_back();
    expiring[last[id]].push_back(step.slot);
    unused.insert(unused.end(), expiring[id].begin(), expiring[id].end());
    for (size_t position = 0; position < step.operands.size(); ++position) {
      const int operand = step.operands[position];
      if (operand != none && last[operand] == id) step.last_uses |= 1U << position;
    }
  }
}

}  // namespace

Bytecode::Bytecode(const ir::Kernel& kernel) : memories(kernel.memories), lanes(kernel.threads) {
  const Translator translator(kernel, *this);
  pair_blocks(steps);
  std::vector<int> last = find_lifetimes(*this);
  plan_borrowing(steps, last);
  assign_slots(*this, last);
  const int busy_slots = count_busy_slots(*this, last);

  bool cooperates = false;
  int lane_bytes = 4;
  for (const BytecodeOp& step : steps) {
    cooperates |= step.op == Op::barrier || step.op == Op::reduce || step.op == Op::scan;
    has_loops |= step.op == Op::loop;
    if (step.is_wide) lane_bytes = 8;
    work_per_group += Index{lanes} * (is_maths(step.op) || step.op == Op::loop ? 16 : 1);
  }
  block = lanes;
  while (!cooperates && block > least_block && busy_slots * block * lane_bytes > cache_bytes) {
    block /= 2;
  }
  // The odd cache line keeps registers from all falling into the same sets of the cache.
  slot_bytes = std::max(block, chunk) * lane_bytes + 64;
}

std::string describe(const Bytecode& bytecode) {
  std::string listing = text("{} bytecode: blocks of {} lanes, {} slots of {} bytes\n",
                             routines().name, bytecode.block, bytecode.slots, bytecode.slot_bytes);
  for (size_t id = 0; id < bytecode.steps.size(); ++id) {
    const BytecodeOp& step = bytecode.steps[id];
    listing += text("  r{} in slot {}: {}{} {}", id, step.slot,
                    step.pair != nullptr && step.op != Op::multiply_add ? "paired " : "", step.op,
                    step.type);
    for (const int operand : step.operands) {
      if (operand != none) listing += text(" r{}", operand);
    }
    listing += static_cast<int>(id) < bytecode.prologue ? " (once)\n" : "\n";
  }
  return listing;
}

}  // namespace kiln::cpu
