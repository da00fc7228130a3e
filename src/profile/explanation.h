// What evaluating some arrays would launch, and why each result would be stored. Nothing is run.
#pragma once

#include <string>
#include <vector>

#include "graph/array.h"

namespace kiln {

// How types and shapes are written: f32[4 3], or float32(3, 4).
enum class Notation { arrayfire, numpy };

struct Explanation {
  struct Value {
    std::string name;
    std::string formula;  // Such as "mul(in1, 2)". Empty if it is in memory already.
    std::string type;     // With its shape.
    std::vector<int> inputs;
    std::string reason;  // Empty unless it is stored.
  };
  // A kernel, a call, or the arrays in memory that the next of those is the first to read.
  struct Step {
    enum Kind { memory, kernel, call } kind;
    std::string title;
    int begin, end;  // Among the values.
  };

  std::vector<Value> values;  // One that two kernels compute is here twice.
  std::vector<Step> steps;
};

Explanation explain(std::span<const Array> arrays, Notation notation);

std::string as_text(const Explanation& explanation);
std::string as_svg(const Explanation& explanation);

}  // namespace kiln
