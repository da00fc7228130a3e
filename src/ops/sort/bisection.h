// Selection inside one thread, which only ever counts its keys.
#pragma once

#include "ir/builder.h"

namespace kiln::ops {

using KeyVisitor = std::function<void(ir::Value)>;

// The key that would be at `rank`. `for_each_key` writes a loop over them, which runs once for each
// digit of the answer.
ir::Value bisect(const std::function<void(const KeyVisitor&)>& for_each_key, DType type,
                 ir::Value rank, int digit_bits);

}  // namespace kiln::ops
