// The copies that `device` makes of parts of arrays. A proxy is gone by the end of its statement,
// so they are listed here, where a later `unlock` can find them.
#pragma once

#include <vector>

#include "api/cpp/calls.h"

namespace af::locked_parts {

// A part of an array, by its indices. A part of a part has four more at each level.
struct Part {
  const array* whole;
  std::vector<index> indices;
};

// `copy` is locked, and has this memory.
void add(Part part, array copy, const void* memory);
bool has(const Part& part);

void unlock(const Part& part);
void unlock_all(const array* whole);

// These only take copies off the list: the program has freed one, or can no longer name its array.
void forget_memory(const void* memory);
void forget_all(const array* whole) noexcept;

}  // namespace af::locked_parts
