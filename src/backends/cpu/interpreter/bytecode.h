// A kernel prepared for the interpreter: routines are looked up and values are given storage.
#pragma once

#include "backends/cpu/routines.h"
#include "runtime/device.h"

namespace kiln::cpu {

struct BytecodeOp {
  ir::Op op;
  ir::Op combine;
  DType type;
  bool is_wide;                  // Its lanes are 8 bytes.
  bool is_index = false;         // Its operands may be linear in the lane.
  bool is_simple_index = false;  // So `apply_small` may take it.
  bool is_slow = false;          // It takes long enough to hide the wait for memory.
  bool copies = false;           // A `get` whose variable changes while the result is needed.
  bool is_private_sum = false;   // An atomic addition to memory that only this thread sees.
  uint8_t last_uses = 0;         // Bit n: nothing reads operand n afterwards.
  std::array<int, 4> operands;
  int slot = ir::none;     // Where its lanes lie. For a branch or loop, where its mask does.
  int partner = ir::none;  // The `end` of a branch, loop or leave; the opener of an `end`.
  int part = 0;            // Added to the index of an access.
  int64_t immediate = 0;
  Arithmetic arithmetic{};
  // Set if it has three operands, as when it has absorbed another step, whose own come first.
  OnLanes pair = nullptr;
  Transfer transfer{};
};

struct Bytecode {
  explicit Bytecode(const ir::Kernel& kernel);

  // DecodedInstruction n computes register n. The first `prologue` are the same for every group.
  std::vector<BytecodeOp> steps;
  int prologue = 0;
  std::vector<ir::Memory> memories;
  int lanes;
  int block = 0;  // Lanes run together: the group, or a part whose registers stay in the cache.
  int slots = 0;
  int slot_bytes = 0;
  Index work_per_group = 0;
  bool has_loops = false;  // Then that is only a guess.
};

std::string describe(const Bytecode& bytecode);

}  // namespace kiln::cpu
