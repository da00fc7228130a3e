// Runs foreign code in a child process, where a crash, an exit or a hang harms nobody.
#pragma once

#include <functional>
#include <string>

namespace kiln {

struct Verdict {
  enum Outcome { passed, failed, died, not_run };
  Outcome outcome;
  std::string detail;  // What the work returned or threw, or how it died.
};

// The child is a copy of this process, so it meets the same libraries. It has only this thread:
// the work must take no lock that another might hold.
Verdict run_trial(const std::function<std::string()>& work, int seconds);

}  // namespace kiln
