// Removes instructions and parameters that nothing needs.
#include "ir/kernel.h"

namespace kiln::ir {

void remove_dead_code(Kernel& kernel) {
  std::vector<bool> live(kernel.code.size());
  for (size_t id = kernel.code.size(); id-- > 0;) {
    const Instruction& instruction = kernel.code[id];
    if (!has_result(instruction) || instruction.op == Op::atomic) live[id] = true;
    if (!live[id]) continue;
    for (const int operand : instruction.operands) {
      if (operand != none) live[operand] = true;
    }
  }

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
