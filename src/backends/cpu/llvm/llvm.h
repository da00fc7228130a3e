// Turns LLVM's text into machine code for this processor, with whichever libLLVM is installed.
#pragma once

#include <string>

namespace kiln::cpu::llvm {

class Llvm {
 public:
  // It is opened by the first call. Null if no copy is usable, the processor is too old, or the
  // process is ending.
  static Llvm* open();
  static bool is_open();

  virtual ~Llvm() = default;

  // Everything but the source that an object file depends on.
  virtual const std::string& target() const = 0;
  // Gives an object file, for `load_object`.
  virtual std::string compile(const std::string& source) = 0;
};

}  // namespace kiln::cpu::llvm
