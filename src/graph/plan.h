// The launches that evaluate a tape, ready to be repeated with other buffers and values.
#pragma once

#include "device/device.h"
#include "graph/term.h"

namespace kiln {

// Where one argument of a kernel comes from.
struct Binding {
  enum Source : uint8_t { fixed, value, buffer };
  Source source;
  uint64_t word;  // The argument itself, or a position among the tape's values or buffers.
};

struct Plan {
  struct Output {
    int slot;
    DType type;
    Index elements;
    std::string name;
    const char* reason;  // Null if the caller asked for it.
  };
  struct Step {
    std::weak_ptr<const Program> program;
    Index groups;
    Index bytes;
    double work;
    std::vector<Binding> arguments;
    std::vector<Output> outputs;
    std::vector<int> expired;  // Buffers that nothing needs afterwards.
    bool assigns = false;
  };

  std::vector<Step> steps;
  int slots = 0;
  std::vector<float> costs;  // Of an element of each of the tape's terms.
};

// A plan, with each step's program kept alive.
struct Prepared {
  std::shared_ptr<const Plan> plan;
  std::vector<ProgramRef> programs;
};

// Compiles any kernel that the device does not have.
Prepared make_plan(const std::vector<Term>& terms, Device& device);

}  // namespace kiln
