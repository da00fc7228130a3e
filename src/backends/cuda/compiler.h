// Turns CUDA C++ into something the driver loads, through NVRTC and the disk cache.
#pragma once

#include "backends/cuda/imports.h"

namespace kiln::cuda {

// Versions are numbered as the driver does it: 12040 is CUDA 12.4. Capability 90 is 9.0.
std::string version_text(int version);
std::string capability_text(int capability);

struct Gpu {
  std::string name;
  int capability;
  int driver_version;
};

// Machine code runs on GPUs of its own major capability. PTX runs on any later one, but only a
// driver as new as the compiler reads it.
struct Target {
  int capability;
  bool is_machine_code;
  bool is_specific = false;  // It may use instructions that no other capability has.
};

std::string describe(const Target& target);

class Compiler {
 public:
  // Opens the best NVRTC that can serve this GPU, other than those `avoided`.
  static Compiler open(const Gpu& gpu, const Paths& avoided = {});
  // The note has the GPU's capability, its driver's version and its name.
  static void try_compiling(const Library& library, std::string& note);

  const std::string& path() const { return path_; }
  int version() const { return version_; }
  // Those that should load, best first. There is at least one.
  const std::vector<Target>& targets() const { return targets_; }
  // Why the first target is not the GPU's own; empty if it is.
  const std::string& compromise() const { return compromise_; }

  std::string compile(const std::string& source, const Target& target) const;

 private:
  Compiler(const Library& library, const Gpu& gpu);
  std::vector<int> capabilities(int highest) const;
  void choose_targets(const Gpu& gpu);
  std::string run(const std::string& source, const Target& target) const;

  std::string path_;
  Nvrtc nvrtc_;
  int version_ = 0;
  std::string builtins_;  // Its file's name, and why that did not load.
  std::vector<Target> targets_;
  std::string compromise_;
};

}  // namespace kiln::cuda
