// Einstein's notation, such as "ij,jk->ik": a label for each axis of each operand and of the
// result.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/shape.h"

namespace kiln::ops {

// A label is a letter. The axes that "..." stands for get control characters.
struct Subscripts {
  std::vector<std::string> operands;
  std::string result;
};

// The end of each term at which the front end writes the axis that varies fastest. Ellipses of
// different lengths line up there, and a result that is left out has its ellipsis at the other.
enum class FastestAxis { first, last };

// The labels stay in the order in which they were written. Without "->", the result has the letters
// that occur only once, in alphabetical order. If the fastest axis is first, an operand may have
// more labels than its rank, and they name axes of extent 1.
Subscripts parse_subscripts(std::string_view text, std::span<const int> ranks, FastestAxis fastest);

}  // namespace kiln::ops
