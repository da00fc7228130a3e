// The launches that evaluate a capture, ready to be repeated with other buffers and values.
#pragma once

#include "compiler/expression.h"
#include "runtime/device.h"

#include <optional>

namespace kiln {

// Where one argument of a kernel comes from.
struct Binding {
  enum Source : uint8_t { fixed, value, buffer };
  Source source;
  uint64_t word;  // The argument itself, or a position among the capture's values or buffers.
};

// A footprint, but for what each launch has of its own.
struct PlannedFootprint {
  struct Access {
    Footprint::Access access;  // Its buffer is a position among the capture's.
    // It is moved on by some of the capture's values, each times so many bytes.
    std::vector<std::pair<int, Index>> offsets;
  };

  Footprint order;  // Without accesses.
  std::vector<Access> accesses;
};

struct Plan {
  struct Output {
    int slot;
    DType type;
    Size elements;
    std::string name;
    const char* reason;  // Null if the caller asked for it.
  };
  struct Step {
    std::weak_ptr<const Program> program;
    Size groups;
    // These two are for as many elements as `volume` had when the plan was made.
    Index bytes;
    double work;
    Size volume;
    std::vector<Binding> arguments;
    std::optional<PlannedFootprint> footprint;
    std::vector<Output> outputs;
    std::vector<int> expired;  // Buffers that nothing needs afterwards.
    bool assigns = false;
    std::vector<int> computed;  // The slots of the nodes that it computes, inputs first.
    WorkSize product{};         // That of its matrix product, if it has one.
    std::string tuning_recipe;  // For the disk cache, if it is worth tuning and has not been.
  };

  std::vector<Step> steps;
  int slots = 0;
  Sizes sizes;
  // In seconds, roughly: of those steps, and of all their runs so far. The graph's lock guards
  // that.
  double untuned_time = 0;
  mutable double time_run = 0;
  std::vector<float> costs;  // Of an element of each of the capture's nodes.
};

// A plan, with each step's program kept alive.
struct Prepared {
  std::shared_ptr<const Plan> plan;
  std::vector<ProgramRef> programs;
};

}  // namespace kiln
