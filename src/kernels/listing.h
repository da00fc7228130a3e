// A user's kernel: its instructions, once they are checked, and what is known about them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ir/kernel.h"
#include "kiln/instructions.h"

namespace kiln::kernels {

struct Statement {
  kiln_op op;
  DType type = DType::b8;  // Of its value, or its array's elements.
  std::array<int, 4> operands;
  uint64_t immediate = 0;

  int scope = ir::none;  // The BLOCK, LOOP, IF or ELSE that it stands in.
  int end = ir::none;    // Of one of those: its ELSE or END.
  int last_use = ir::none;
  bool is_idle = false;      // A jump to where control goes anyway, or a block with no other jump.
  bool is_variable = false;  // It is set in a deeper scope, so renaming is not enough.
  bool is_written = false;   // For an array.
  uint8_t narrow_sizes = 0;  // Which of an array's four extents and length are wanted as s32.
};

inline constexpr int whole_length = 4;  // The bit of `narrow_sizes`.

struct Listing {
  // Fails with the first mistake.
  Listing(std::string name, std::span<const kiln_instruction> instructions);

  const Statement& operator[](int position) const { return statements[position]; }
  int size() const { return static_cast<int>(statements.size()); }

  std::string name;
  std::string identifier;  // The name, as generated code may hold it.
  std::vector<Statement> statements;
  int parameters = 0;  // They are the first statements.
  std::vector<int> results;
  bool is_function = true;  // It has no arrays, ids, barriers, checks or early end.
  bool names_groups = false;
  bool cooperates = false;  // It has barriers or shared arrays.
  bool has_loops = false;
  bool has_doubles = false;
  size_t shared_bytes = 0;
  size_t private_bytes = 0;
};

constexpr bool is_array(kiln_op op) { return op >= KILN_OP_ARRAY && op <= KILN_OP_PRIVATE_ARRAY; }
constexpr bool is_jump(kiln_op op) { return op == KILN_OP_BREAK || op == KILN_OP_CONTINUE; }

// The low bits that such a number has.
uint64_t trimmed(uint64_t bits, DType type);

}  // namespace kiln::kernels
