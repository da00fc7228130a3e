// Forward mode, with no rules of its own. A pullback is linear in its cotangents, so recording one
// and running that backwards gives its transpose, which takes tangents forwards.
#pragma once

#include "transforms/reverse.h"

namespace kiln::transforms {

// Watches the arguments, calls the function and finishes the recording. It gives the results.
Arrays record(Recording& recording, const ArrayFunction& function, const Arrays& arguments);

class Pushforward {
 public:
  // It uses up the recording, which gave these results.
  Pushforward(Recording& recording, const Arrays& results);

  // From a tangent for each argument, one for each result. Those of integers are 0.
  Arrays push(std::span<const std::optional<Array>> tangents, Pass kind);

 private:
  Recording transposed_;
  Arrays zeros_;  // Like the results.
};

struct Tangents {
  Arrays results, tangents;
};
Tangents jvp(const ArrayFunction& function, const Arrays& arguments, const Arrays& tangents);

}  // namespace kiln::transforms
