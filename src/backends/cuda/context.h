// Which context is current on a thread. Other libraries take that as the choice of their device.
#pragma once

#include "backends/cuda/driver.h"

namespace kiln::cuda {

// From now on each call leaves the thread's context as it found it. Otherwise Kiln's stays current,
// as ArrayFire's programs expect when they launch kernels of their own.
void restore_contexts();

// Makes a context current for at least its own lifetime. It never fails: the next call will.
class CurrentContext {
 public:
  CurrentContext(const Runtime& runtime, void* context) noexcept;
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();

 private:
  const Driver& driver_;
  void* previous_ = nullptr;
  bool restores_ = false;
};

}  // namespace kiln::cuda
