// A function with a derivative that its author gives.
#pragma once

#include "transforms/reverse.h"

namespace kiln::transforms {

// From a cotangent for each result, one for each argument. An absent one is 0.
using CustomRule = std::function<std::vector<std::optional<Array>>(
    const Arrays& cotangents, const Arrays& results, const Arrays& arguments)>;

// The function is given constants, so it may do what has no derivative. The rule is kept until the
// gradient has been taken. If it is made of operations with derivatives, forward mode and higher
// derivatives follow from it.
Arrays call_with_rule(const ArrayFunction& function, CustomRule rule, const Arrays& arguments);

}  // namespace kiln::transforms
