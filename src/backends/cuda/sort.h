// Long sorts through CUB, if its module was built and the driver takes it.
#pragma once

#include "runtime/device.h"

namespace kiln::cuda {

class Cub {
 public:
  static void open();
  // The stream's context must be current. False if Kiln's own kernels should do this sort.
  bool sort_lines(Device& device, const Sort& sort, void* stream);

 private:
  std::atomic<bool> is_refused_ = false;
};

}  // namespace kiln::cuda
