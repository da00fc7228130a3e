// Lanewise instructions of every kind. Those of maths.h are inlined, and what the C library
// computes is a call to the interpreter's routine.
#pragma once

#include <span>

#include "backends/cpu/llvm/writer.h"

namespace kiln::cpu::llvm {

class Functions {
 public:
  // `table` is where the compiled code will find `called()`.
  Functions(Writer& writer, Pointer table) : writer_(writer), table_(std::move(table)) {}

  Value compute(ir::Op op, DType result, std::span<const Value> operands);
  // The routine as a pointer to a function of this type.
  std::string import(const void* routine, const char* type);
  const std::vector<const void*>& called() const { return called_; }

 private:
  Value call_routine(ir::Op op, DType result, std::span<const Value> operands);
  template <class Number>
  Value inlined(ir::Op op, std::span<const Value> operands);

  Writer& writer_;
  Pointer table_;
  std::vector<const void*> called_;
};

}  // namespace kiln::cpu::llvm
