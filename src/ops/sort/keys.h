// Real numbers as unsigned keys whose ascending order is the one wanted. NaN always comes last.
#pragma once

#include "exec/primitives.h"

namespace kiln::ops {

enum class Order { ascending, descending };

constexpr DType key_type(DType type) { return size_of(type) == 8 ? DType::u64 : DType::u32; }

// Inside a kernel, on types of at least 32 bits. A `flip` of all ones makes the order descend.
ir::Value key_of(ir::Value number, ir::Value flip = {});
ir::Value value_of(ir::Value key, DType type, ir::Value flip = {});

// `values_of` gives the numbers back.
Array keys_of(const Array& x, Order order);
// The two zeros have one key here, as have all the NaNs, so that ties are seen.
Array tying_keys_of(const Array& x, Order order);
Array values_of(const Array& keys, DType type, Order order);

}  // namespace kiln::ops
