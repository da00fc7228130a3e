// Handles on the positions of a mask, and on the elements that those pick, which are counted only
// once something needs their dims. So `z(m) = f(z(m), c(m))` and a total of `x(m)` never wait for
// that. Whatever gives a handle here gives null if the usual way must be taken.
#pragma once

#include "af/index.h"
#include "api/c/arguments.h"
#include "ops/data/masked.h"

namespace kiln::api {

struct Handle;
struct Uncounted;

af_array uncounted_positions(const Array& mask);
af_array read_uncounted(const Array& x, std::span<const af_index_t> indexers);
// The target with these values in those places.
std::optional<Array> written_uncounted(af_array target, std::span<const af_index_t> indexers,
                                       af_array values);

// Null unless it is uncounted.
std::shared_ptr<Uncounted> uncounted_of(af_array handle);
af_array wrap(std::shared_ptr<Uncounted> uncounted);
// Of any handle, which it does not count.
DType element_type(af_array handle);

// `work` is element-wise. An operand that is not uncounted has one element.
af_array map_uncounted(af_array lhs, af_array rhs,
                       const std::function<Array(const Array&, const Array&)>& work);
// Floats, for a total over all of them.
std::optional<ops::Masked> picked_floats(af_array handle);

// Gives the handle its array.
void count_picks(Handle& handle);
// A program that waits for the device, or drops a result unused, expects the work to be done.
void count_all(const Device& device);
void count_if_unused(Handle& handle);
void forget_uncounted(Handle& handle);

}  // namespace kiln::api
