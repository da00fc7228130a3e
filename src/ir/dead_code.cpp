// Removes instructions and parameters that nothing needs.
#include "ir/kernel.h"

namespace kiln::ir {

namespace {

// A variable's assignments matter only once it is known to be read.
std::vector<bool> find_live(const Kernel& kernel) {
  std::vector<bool> live(kernel.code.size());
  std::vector<std::vector<int>> sets(kernel.code.size());
  std::vector<int> waiting;
  for (int id = 0; id < static_cast<int>(live.size()); ++id) {
    const Instruction& instruction = kernel.code[id];
    if (instruction.op == Op::set) {
      sets[instruction.operands[0]].push_back(id);
    } else if (!has_result(instruction) || instruction.op == Op::atomic) {
      waiting.push_back(id);
    }
  }
  while (!waiting.empty()) {
    const int id = waiting.back();
    waiting.pop_back();
    if (id == none || live[id]) continue;
    live[id] = true;
    waiting.insert(waiting.end(), kernel.code[id].operands.begin(), kernel.code[id].operands.end());
    waiting.insert(waiting.end(), sets[id].begin(), sets[id].end());
  }
  return live;
}

}  // namespace

void remove_dead_code(Kernel& kernel) {
  const std::vector<bool> live = find_live(kernel);
  std::vector<int> moved_to(kernel.code.size(), none);
  int kept = 0;
  for (size_t id = 0; id < kernel.code.size(); ++id) {
    if (!live[id]) continue;
    Instruction instruction = kernel.code[id];
    for (int& operand : instruction.operands) {
      if (operand != none) operand = moved_to[operand];
    }
    moved_to[id] = kept;
    kernel.code[kept++] = instruction;
  }
  kernel.code.erase(kernel.code.begin() + kept, kernel.code.end());
}

std::vector<int> remove_unused_parameters(Kernel& kernel) {
  std::vector<bool> read(kernel.parameters.size());
  for (const Instruction& instruction : kernel.code) {
    if (instruction.op == Op::argument) read[instruction.immediate] = true;
  }
  std::vector<int> kept;
  std::vector<int> moved_to(read.size(), none);
  for (int position = 0; position < static_cast<int>(read.size()); ++position) {
    if (!read[position] && !kernel.parameters[position].is_pointer) continue;
    moved_to[position] = static_cast<int>(kept.size());
    kernel.parameters[kept.size()] = kernel.parameters[position];
    kept.push_back(position);
  }
  kernel.parameters.resize(kept.size());
  for (Instruction& instruction : kernel.code) {
    if (instruction.op == Op::argument) instruction.immediate = moved_to[instruction.immediate];
  }
  for (Memory& memory : kernel.memories) {
    if (memory.parameter != none) memory.parameter = moved_to[memory.parameter];
  }
  return kept;
}

}  // namespace kiln::ir
