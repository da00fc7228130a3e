// Runs foreign code in a child process, where a crash, an exit or a hang harms nobody.
#pragma once

#include <string>

namespace kiln {

class Library;

// Exercises a library, and throws if it is no good. On Windows the child is a new program, so all
// that goes there and comes back is the note. On Linux it is a copy of this process with only this
// thread, so the trial must take no lock that another might hold.
using Trial = void (*)(const Library& library, std::string& note);

struct Verdict {
  enum Outcome { passed, failed, died, not_run };
  Outcome outcome;
  std::string detail;  // The note that the trial left, what it threw, or how it died.
};

// With a null trial, the library is only loaded.
Verdict run_trial(const std::string& path, Trial trial, const std::string& note, int seconds);

}  // namespace kiln
