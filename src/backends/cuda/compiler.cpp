#include "backends/cuda/compiler.h"

#include <algorithm>
#include <memory>
#include <sstream>

#include "backends/cuda/toolkit.h"
#include "backends/trials.h"
#include "base/error.h"
#include "platform/disk_cache.h"
#include "platform/native.h"
#include "platform/settings.h"
#include "runtime/device.h"

namespace kiln::cuda {
namespace {

constexpr int oldest_version = 11000;
constexpr int oldest_capability = 30;
constexpr int bad_option = 5;
constexpr const char* empty_kernel = "extern \"C\" __global__ void nothing() {}";

// From CUDA 12 on, the name has no minor version.
std::string nvrtc_file(int major, int minor = 0) {
  if (is_windows) return text("nvrtc64_{}{}_0.dll", major, minor);
  return major >= 12 ? text("libnvrtc.so.{}", major) : text("libnvrtc.so.{}.{}", major, minor);
}

// Those that cannot serve come last, so that the message can say why.
std::vector<std::string> nvrtc_files(int driver_version) {
  std::vector<std::string> files;
  const int newest = driver_version / 1000;
  for (int major = newest; major >= 12; --major) files.push_back(nvrtc_file(major));
  for (const int minor : {2, 1, 0}) files.push_back(nvrtc_file(11, minor));
  for (int major = newest + 1; major <= newest + 3; ++major) files.push_back(nvrtc_file(major));
  for (const int minor : {2, 1, 0}) files.push_back(nvrtc_file(10, minor));
  return files;
}

// Fusing a multiply and an add would make a result depend on where kernels were cut.
std::vector<std::string> options_for(const Target& target) {
  return {text("-arch={}_{}{}", target.is_machine_code ? "sm" : "compute", target.capability,
               target.is_specific ? "a" : ""),
          "--fmad=false", "--std=c++14"};
}

class Compilation {
 public:
  Compilation(const Nvrtc& nvrtc, int version, const std::string& source, const Target& target)
      : nvrtc_(nvrtc) {
    std::vector<std::string> options = options_for(target);
    // From here on NVRTC keeps a cache through the driver, which would only repeat ours.
    if (version >= 12090) options.emplace_back("--no-cache");
    std::vector<const char*> pointers(options.size());
    std::ranges::transform(options, pointers.begin(), &std::string::c_str);
    status = nvrtc.create(&program_, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
    if (status == 0)
      status = nvrtc.compile(program_, static_cast<int>(pointers.size()), pointers.data());
  }
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;
  ~Compilation() { nvrtc_.destroy(&program_); }

  template <class Measure, class Read>
  std::string fetch(const Measure& measure, const Read& read) const {
    size_t size = 0;
    measure(program_, &size);
    std::string content(size, '\0');
    read(program_, content.data());
    return content;
  }

  int status = 0;

 private:
  const Nvrtc& nvrtc_;
  void* program_ = nullptr;
};

}  // namespace

std::string version_text(int version) { return text("{}.{}", version / 1000, version % 1000 / 10); }
std::string capability_text(int capability) {
  return text("{}.{}", capability / 10, capability % 10);
}

std::string describe(const Target& target) {
  return text("{} for {}", target.is_machine_code ? "machine code" : "PTX",
              capability_text(target.capability));
}

void Compiler::try_compiling(const Library& library, std::string& note) {
  Gpu gpu{};
  std::istringstream words(note);
  words.imbue(std::locale::classic());
  std::getline(words >> gpu.capability >> gpu.driver_version >> std::ws, gpu.name);
  const Compiler compiler(library, gpu);
  compiler.run(empty_kernel, compiler.targets().front());
}

const Trial nvrtc_trial = {"NVRTC", Compiler::try_compiling};

Compiler Compiler::open(const Gpu& gpu, const Paths& avoided) {
  const int major = gpu.driver_version / 1000;
  LibraryRequest request = toolkit_request(
      "NVRTC", nvrtc_files(gpu.driver_version),
      text("Install CUDA {0} (the toolkit, conda's cuda-nvrtc or pip's nvidia-cuda-nvrtc{1}), or "
           "name its folder in KILN_LIBRARY_PATH",
           version_text(gpu.driver_version), major < 13 ? text("-cu{}", major) : ""));
  request.avoided = avoided;
  request.patience = 3;
  request.companions = is_windows ? "nvrtc-builtins64_*.dll" : "libnvrtc-builtins.so*";
  request.trial_note = text("{} {} {}", gpu.capability, gpu.driver_version, gpu.name);
  request.trial = &nvrtc_trial;
  std::optional<Compiler> opened;
  open_library(request, [&](const Library& library) {
    return version_text(opened.emplace(Compiler(library, gpu)).version());
  });
  return *std::move(opened);
}

Compiler::Compiler(const Library& library, const Gpu& gpu)
    : path_(library.path()), nvrtc_{&library} {
  int major = 0;
  int minor = 0;
  nvrtc_.version(&major, &minor);
  version_ = 1000 * major + 10 * minor;
  if (version_ < oldest_version)
    fail(Error::driver, "it is NVRTC {}, and 11.0 or later is needed", version_text(version_));
  if (major > gpu.driver_version / 1000) {
    fail(Error::driver,
         "it is NVRTC {}, but the driver supports only CUDA {}, so update the driver or use an "
         "older toolkit",
         version_text(version_), version_text(gpu.driver_version));
  }
  // NVRTC opens this by its bare name, and would find none, or another toolkit's.
  builtins_ =
      text(is_windows ? "nvrtc-builtins64_{}{}.dll" : "libnvrtc-builtins.so.{}.{}", major, minor);
  const Paths beside = copies_in({std::filesystem::path(path_).parent_path().string()}, builtins_);
  const auto fault = beside.empty() ? "it is not beside NVRTC" : preload(beside.front());
  if (fault) builtins_ += text(" ({})", *fault);
  choose_targets(gpu);
}

// The oldest versions have no list, and must be asked about each in turn.
std::vector<int> Compiler::capabilities(int highest) const {
  std::vector<int> list;
  if (int count = 0; nvrtc_.target_count.exists() && nvrtc_.target_count(&count) == 0) {
    list.resize(count);
    nvrtc_.targets(list.data());
    return list;
  }
  for (int capability = highest; capability >= oldest_capability && list.empty(); --capability) {
    if (Compilation(nvrtc_, version_, empty_kernel, {capability, false}).status != bad_option)
      list.push_back(capability);
  }
  return list;
}

void Compiler::choose_targets(const Gpu& gpu) {
  const int wanted = settings().cuda_capability > 0
                         ? std::min(settings().cuda_capability, gpu.capability)
                         : gpu.capability;
  const std::vector<int> known = capabilities(wanted);
  int best = 0;
  for (const int capability : known)
    best = capability <= wanted ? std::max(best, capability) : best;
  const std::string card =
      text("{} has compute capability {}", gpu.name, capability_text(gpu.capability));
  if (best == 0)
    fail(Error::driver, "{}, which NVRTC {} no longer supports, so use an older toolkit", card,
         version_text(version_));

  const bool has_cubin = nvrtc_.cubin.exists() && best / 10 == gpu.capability / 10;
  if (has_cubin && best == gpu.capability) targets_.push_back({best, true});
  if (version_ <= gpu.driver_version) targets_.push_back({best, false});
  if (has_cubin && best != gpu.capability) targets_.push_back({best, true});
  const std::string gap = text("{}, and NVRTC {} knows up to {}", card, version_text(version_),
                               capability_text(std::ranges::max(known)));
  if (targets_.empty()) {
    fail(Error::driver,
         "{}. Its PTX needs a driver for CUDA {}, and this one is for {}, so update the driver or "
         "the toolkit",
         gap, version_text(version_), version_text(gpu.driver_version));
  }
  if (wanted != gpu.capability) {
    compromise_ = text("KILN_CUDA_ARCH is {}, so kernels are {}", wanted, targets_.front());
  } else if (best != gpu.capability) {
    compromise_ =
        text("{}, so kernels are {}. A newer toolkit may make them faster", gap, targets_.front());
  }
}

std::string Compiler::compile(const std::string& source, const Target& target) const {
  const DiskCache cache(DiskCache::user_folder());
  const std::string recipe =
      text("NVRTC {} {}\n{}", version_, joined(options_for(target), " "), source);
  if (auto binary = cache.find(recipe)) return *std::move(binary);
  note_compiling("NVRTC");
  std::string binary = run(source, target);
  cache.keep(recipe, binary);
  return binary;
}

std::string Compiler::run(const std::string& source, const Target& target) const {
  const Compilation compilation(nvrtc_, version_, source, target);
  if (compilation.status != 0) {
    fail(Error::driver, "{}: NVRTC {} gave {} ({}). It needs its own {}. Its log says: {}", path_,
         version_text(version_), nvrtc_.error_text(compilation.status), compilation.status,
         builtins_,
         joined(split(compilation.fetch(nvrtc_.log_size, nvrtc_.log).c_str(), '\n'), " "));
  }
  return target.is_machine_code ? compilation.fetch(nvrtc_.cubin_size, nvrtc_.cubin)
                                : compilation.fetch(nvrtc_.ptx_size, nvrtc_.ptx);
}

}  // namespace kiln::cuda
