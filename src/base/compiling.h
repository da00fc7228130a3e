// Compilers have static destructors. They run before those of the program that opened them.
#pragma once

namespace kiln {

// Keep one while another library compiles. The process waits for it before it ends.
class Compiling {
 public:
  // Fails once compilers may have been destroyed.
  Compiling();
  Compiling(const Compiling&) = delete;
  Compiling& operator=(const Compiling&) = delete;
  ~Compiling();

  static bool is_too_late();
};

}  // namespace kiln
