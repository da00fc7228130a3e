// Runs foreign code in a helper process, where a crash, an exit or a hang harms nobody. The helper
// is spawned and never forked, since a fork upsets other libraries' threads and network cards.
#pragma once

#include <string>

namespace kiln {

class Library;
struct Dependencies;

// On Linux the helper has only the trials that src/trial/main.cpp lists.
struct Trial {
  const char* name;
  // Exercises a library, and throws if it is no good. All that goes to the helper and comes back is
  // the note.
  void (*run)(const Library& library, std::string& note);
};

struct Verdict {
  // It is not run if the helper cannot start, or cannot load what this process perhaps can.
  enum Outcome { passed, failed, died, not_run };
  Outcome outcome;
  std::string detail;  // The note that the trial left, what it threw, or how it died.
};

// With a null trial, the library is only loaded.
Verdict run_trial(const Dependencies& library, const Trial* trial, const std::string& note,
                  int seconds);

}  // namespace kiln
