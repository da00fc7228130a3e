// Prints a kernel in a language like C. A back end supplies what is particular to its own.
// Types keep Kiln's names, which the dialect's prelude defines.
#pragma once

#include "ir/kernel.h"

namespace kiln {

class Printer {
 public:
  explicit Printer(const ir::Kernel& kernel);
  virtual ~Printer() = default;

  std::string print() const;

 protected:
  const ir::Kernel& kernel() const { return kernel_; }
  bool uses(ir::Op op) const;
  bool uses(DType type) const;
  bool is_narrowed(size_t load) const;
  static std::string name(int id);
  static std::string element(const ir::Instruction& access, uint64_t part = 0);
  // The last argument of a scan, with its comma. A reduction has none.
  std::string first_thread(const ir::Instruction& collective) const;
  // Of an atomic instruction, such as "add" or "xor". The last two are for the exchanges.
  static std::string atomic_suffix(ir::Op combine, const char* exchange,
                                   const char* compare_exchange);
  static std::string atomic_arguments(const ir::Instruction& atomic);
  std::string arithmetic(ir::Op op, DType type, const std::string& a, const std::string& b) const;
  // Each parameter's declaration, with these words before and after a pointer's type.
  std::vector<std::string> parameters(const char* space, const char* restrict_word) const;

  // Everything up to the first instruction.
  virtual std::string opening() const = 0;
  // The instructions that differ: arguments, threads, groups, atomics, barriers, stops, reductions
  // and scans.
  virtual std::string special(const ir::Instruction& instruction) const = 0;
  // A quicker expression with the same value, if the dialect has one.
  virtual std::string shortcut(const ir::Instruction& /*instruction*/) const { return ""; }
  virtual std::string literal(uint64_t bits, DType type) const = 0;
  virtual std::string function(const std::string& c_name, DType type) const = 0;
  virtual std::string bit_cast(const std::string& x, DType to) const = 0;
  // Saturates, and turns NaN into 0.
  virtual std::string float_to_integer(const std::string& x, DType from, DType to) const = 0;
  virtual std::string wide_type(const ir::Instruction& access) const = 0;
  virtual std::string wide_value(const ir::Instruction& access, const std::string& parts) const = 0;
  virtual std::string wide_part(const std::string& value, DType type, uint64_t part) const = 0;
  virtual const char* space_of(const ir::Memory& memory) const = 0;

 private:
  std::string integer_arithmetic(ir::Op op, DType type, const std::string& a,
                                 const std::string& b) const;
  std::string conversion(const std::string& x, DType from, DType to) const;
  std::string expression(const ir::Instruction& instruction) const;
  std::string wide_element(const ir::Instruction& access, const char* qualifier) const;
  std::string store(const ir::Instruction& instruction) const;
  std::string statement(size_t id) const;

  const ir::Kernel& kernel_;
  std::vector<int> parts_used_;
};

}  // namespace kiln
