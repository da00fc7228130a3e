// Turns CUDA C++ into something the driver loads, through NVRTC and the disk cache.
#pragma once

#include "device/cuda/imports.h"

namespace kiln::cuda {

class Compiler {
 public:
  // Opens the newest NVRTC whose output a driver of this version (12040 for 12.4) can load.
  explicit Compiler(int driver_version);

  std::string version() const;
  // Machine code for a compute capability (90 for 9.0), or PTX if NVRTC is older than the GPU.
  std::string compile(const std::string& source, int capability) const;

 private:
  std::string run(const std::string& source, const std::vector<const char*>& options,
                  bool to_machine_code) const;

  Library library_;
  Nvrtc nvrtc_{&library_};
  int major_ = 0;
  int minor_ = 0;
  std::vector<int> targets_;
};

}  // namespace kiln::cuda
