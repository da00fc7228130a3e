#include "backends/cuda/sort.h"

#include <filesystem>

#include "backends/cuda/cub/module.h"
#include "platform/native.h"
#include "runtime/vendor_library.h"

namespace kiln::cuda {
namespace {

// CUB takes one line at a time, which must be long enough to fill the device.
constexpr Index shortest_alone = 1 << 16;
constexpr Index shortest_of_many = 1 << 21;
constexpr const char* work_name = "long sorts on CUDA";

struct Module {
  Library library;
  KILN_IMPORT(kiln_cub_sort);
};

const Module* open_module() {
  if (is_windows) return nullptr;  // There, nvcc works only with Microsoft's compiler.
  static const auto* const module = open_vendor_library<Module>(
      work_name, {.purpose = "CUB",
                  .files = {"libkiln_cub.so"},
                  .remedy = "Build Kiln where nvcc is installed",
                  .near = {std::filesystem::path(own_path()).parent_path().string()}});
  return module;
}

}  // namespace

void Cub::open() { open_module(); }

bool Cub::sort_lines(Device& device, const Sort& sort, void* stream) {
  if (sort.length < (sort.lines == 1 ? shortest_alone : shortest_of_many) ||
      sort.length > INT32_MAX || is_refused_) {
    return false;
  }
  const Module* module = open_module();
  if (module == nullptr) return false;
  kiln_cub_job job = {.key_bytes = size_of(sort.type),
                      .count = static_cast<int32_t>(sort.length),
                      .origins = sort.origins.pointer<uint32_t>(),
                      .stream = stream};
  // Even asking for the size of the work space loads the module's code.
  if (const char* problem = module->kiln_cub_sort(&job)) {
    if (std::string_view(problem) == "out of memory") return false;  // Only for now.
    note_slow_path(work_name, text("CUB: {} does not run on {}: {}. Update the driver.",
                                   module->library.path(), device.info().name, problem));
    is_refused_ = true;
    return false;
  }
  const bool has_origins = job.origins != nullptr;
  const Workspace spare_keys(device, sort.length, job.key_bytes);
  const Workspace spare_origins(device, has_origins ? sort.length : 1, sizeof(uint32_t));
  const Workspace work(device, static_cast<Index>(job.work_bytes), 1);
  job.spare_keys = spare_keys.memory();
  job.spare_origins = static_cast<uint32_t*>(spare_origins.memory());
  job.work = work.memory();
  for (Index line = 0; line < sort.lines; ++line) {
    job.keys = sort.keys.pointer() + line * sort.length * job.key_bytes;
    if (has_origins) job.origins = sort.origins.pointer<uint32_t>() + line * sort.length;
    if (const char* problem = module->kiln_cub_sort(&job))
      fail(Error::driver, "CUB did not sort on {}: {}", device, problem);
  }
  return true;
}

}  // namespace kiln::cuda
