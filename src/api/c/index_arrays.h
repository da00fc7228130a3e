// Arrays of positions. One that lies outside its dim is mirrored for a read, and fails a write.
#pragma once

#include "ops/data/selection.h"

namespace kiln::api {

struct IndexArray {
  // Fails unless `given` can index a dim of that extent.
  IndexArray(Array given, Index extent, int axis);

  Array for_reading() const;
  // -1 where it strays.
  Array for_writing() const;

  Array given;
  Index extent;
  int axis;
};

struct WrittenList {
  IndexArray list;
  Array positions;  // From `for_writing`.
};

// Runs `write`, which writes through these. A stray position fails it before it starts or, on a
// device that the host does not wait for, raises one of the alarms that it is given.
void write_checked(std::span<const WrittenList> lists,
                   const std::function<void(std::span<const Alarm>)>& write);

}  // namespace kiln::api
