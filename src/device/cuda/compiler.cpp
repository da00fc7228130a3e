#include "device/cuda/compiler.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "device/disk_cache.h"

namespace kiln::cuda {
namespace {

Library open_nvrtc(int driver_version) {
  std::vector<std::string> files;
  for (int major = driver_version / 1000; major >= 12; --major) {
    files.push_back(text("libnvrtc.so.{}", major));
  }
  files.insert(files.end(), {"libnvrtc.so.11.2", "libnvrtc.so.11.1", "libnvrtc.so.11.0"});
  const std::string remedy =
      text("Install a CUDA toolkit no newer than {}, or name its folder in KILN_LIBRARY_PATH",
           driver_version / 1000);
  return Library::require("NVRTC", files, remedy, toolkit_folders());
}

}  // namespace

Compiler::Compiler(int driver_version) : library_(open_nvrtc(driver_version)) {
  nvrtc_.version(&major_, &minor_);
  // NVRTC opens this by its bare name, which fails when its own folder is off the search path.
  const auto builtins = std::filesystem::path(library_.path())
                            .replace_filename(text("libnvrtc-builtins.so.{}", version()));
  Library::find("NVRTC's built-ins", {builtins.string()});
  int count = 0;
  if (nvrtc_.target_count.exists() && nvrtc_.target_count(&count) == 0) {
    targets_.resize(count);
    nvrtc_.targets(targets_.data());
  } else {
    targets_ = {35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80};
  }
}

std::string Compiler::version() const { return text("{}.{}", major_, minor_); }

std::string Compiler::compile(const std::string& source, int capability) const {
  const auto newer = std::upper_bound(targets_.begin(), targets_.end(), capability);
  if (newer == targets_.begin()) {
    fail(Error::driver, "NVRTC {} at {} is too new for a GPU of compute capability {}.{}",
         version(), library_.path(), capability / 10, capability % 10);
  }
  const int target = *std::prev(newer);
  const bool to_machine_code = target == capability && nvrtc_.cubin.exists();
  const std::string architecture = text("-arch={}_{}", to_machine_code ? "sm" : "compute", target);
  // Fusing a multiply and an add would make a result depend on where kernels were cut.
  const std::vector<const char*> options = {architecture.c_str(), "--fmad=false", "--std=c++14"};

  const DiskCache cache(DiskCache::user_folder());
  const std::string recipe = text("NVRTC {} {}\n{}", version(), joined(options, " "), source);
  if (auto binary = cache.find(recipe)) return *std::move(binary);
  std::string binary = run(source, options, to_machine_code);
  cache.keep(recipe, binary);
  return binary;
}

std::string Compiler::run(const std::string& source, const std::vector<const char*>& options,
                          bool to_machine_code) const {
  void* program = nullptr;
  int status = nvrtc_.create(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
  const auto destroy = [&](void* handle) { nvrtc_.destroy(&handle); };
  const std::unique_ptr<void, decltype(destroy)> owner(program, destroy);
  const auto fetch = [&](const auto& measure, const auto& read) {
    size_t size = 0;
    measure(program, &size);
    std::string content(size, '\0');
    read(program, content.data());
    return content;
  };
  if (status == 0)
    status = nvrtc_.compile(program, static_cast<int>(options.size()), options.data());
  if (status != 0) {
    fail(Error::driver, "NVRTC {} at {} gave {}: {}", version(), library_.path(),
         nvrtc_.error_text(status), fetch(nvrtc_.log_size, nvrtc_.log).c_str());
  }
  return to_machine_code ? fetch(nvrtc_.cubin_size, nvrtc_.cubin)
                         : fetch(nvrtc_.ptx_size, nvrtc_.ptx);
}

}  // namespace kiln::cuda
