// Other libraries tear themselves down as the process ends, even under a call that is using them,
// and before the static destructors of the program that opened them.
#pragma once

namespace kiln {

// Keep one while using such a library. The process waits for it before it ends.
class ExitDelayed {
 public:
  ExitDelayed();
  ExitDelayed(const ExitDelayed&) = delete;
  ExitDelayed& operator=(const ExitDelayed&) = delete;
  ~ExitDelayed();

  // Then the library may be gone already.
  bool is_too_late() const { return is_too_late_; }

 private:
  bool is_too_late_;
};

// Makes the process do that waiting before it tells the libraries that have been opened so far.
void precede_exit_handlers();

// Has `work` called as the process ends, before any library is torn down if that can be had. It may
// be called twice. There is room for only one.
void run_before_exit(void (*work)());

// Does that waiting now. From here on, it is too late for every thread but this one.
void begin_exit_of_main_thread();

// An ExitDelayed for a compiler, which may register exit handlers at any use.
class Compiling {
 public:
  // Fails if it is too late.
  Compiling();
  ~Compiling() { precede_exit_handlers(); }

 private:
  ExitDelayed delayed_;
};

}  // namespace kiln
