// Memory whose address the user has. It may change at any time, so nothing lazy may wait on it.
#pragma once

#include "exec/evaluate.h"

namespace kiln {

// Evaluates everything held that reads the storage.
void evaluate_readers(Device& device, const Storage& storage, const char* reason);

// Evaluates the array, which is not empty, and everything held that reads its memory.
Layout expose(const Array& array);
// The user has finished with the address.
void conceal(Storage& storage);

// An exposed array over the user's memory, which it takes over.
Array adopt(Device& device, DType type, const Shape& shape, void* memory);

// Exposed storage over memory that stays its owner's. `owner` goes when the storage does, perhaps
// under the graph's lock, and while kernels that use the memory are still queued.
std::shared_ptr<Storage> borrow(Device& device, DType type, Index count, void* memory,
                                std::shared_ptr<void> owner);

// Writes into the memory of an exposed array, at this offset and these strides in its storage.
// `values` stretches to the shape, and does not read that memory.
void overwrite_exposed(const Array& target, const Shape& shape, Index offset,
                       const Strides& strides, const Array& values);

// The same, at each offset in its storage that is not negative.
void scatter_exposed(const Array& target, const Array& offsets, const Array& values);

// A front end calls this on each result before the user gets it.
void settle(const Array& result);

}  // namespace kiln
