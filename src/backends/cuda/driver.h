// NVIDIA's driver, opened and started, and what its errors mean.
#pragma once

#include "backends/cuda/imports.h"
#include "runtime/driver_start.h"

namespace kiln::cuda {

inline constexpr const char* driver_purpose = "the NVIDIA driver";

class Runtime {
 public:
  // Fails with the cause if there is no driver, or it has no GPU.
  static Runtime open();

  template <class Function, class... Arguments>
  void call(const Function& function, Arguments... arguments) const {
    start.require_alive("CUDA");
    check(function(arguments...), function.name());
  }
  void check(int status, const char* function) const;
  std::string describe_failure(const char* function, int status) const;

  Driver driver;
  int version = 0;
  DriverStart start;

 private:
  explicit Runtime(const Library& library);
};

// Whether loading a module failed because the driver cannot use that kind of code.
bool is_wrong_target(int status);

}  // namespace kiln::cuda
