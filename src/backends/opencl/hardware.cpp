#include "backends/opencl/hardware.h"

#include <bit>

#include "base/error.h"
#include "platform/settings.h"

namespace kiln::opencl {
namespace {

// Larger groups gain nothing without sub-groups, and many drivers refuse them for real kernels.
constexpr size_t most_threads = 256;

cl_device_type type_named(const std::string& name, cl_device_type otherwise) {
  if (name.empty()) return otherwise;
  return name == "cpu"   ? CL_DEVICE_TYPE_CPU
         : name == "gpu" ? CL_DEVICE_TYPE_GPU
                         : CL_DEVICE_TYPE_ACCELERATOR;
}

void list_devices(const Platform& platform, std::vector<Candidate>& candidates,
                  std::vector<std::string>& skipped) {
  std::string name = "without a name";
  try {
    name = query_text(platform.api.clGetPlatformInfo, "clGetPlatformInfo", platform.id,
                      CL_PLATFORM_NAME);
    const cl_device_type visible = type_named(settings().opencl_type, CL_DEVICE_TYPE_ALL);
    cl_uint count = 0;
    check(platform.api.clGetDeviceIDs(platform.id, visible, 0, nullptr, &count), "clGetDeviceIDs");
    std::vector<cl_device_id> ids(count);
    check(platform.api.clGetDeviceIDs(platform.id, visible, count, ids.data(), nullptr),
          "clGetDeviceIDs");
    for (size_t number = 0; number < ids.size(); ++number) {
      const Hardware hardware = {platform, ids[number]};
      try {
        const bool is_preferred =
            hardware.is(type_named(settings().opencl_preferred_type, CL_DEVICE_TYPE_GPU));
        const bool shares_memory =
            hardware.number<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE;
        candidates.push_back(
            {hardware, info_of(hardware), (is_preferred ? 0 : 2) + (shares_memory ? 1 : 0)});
      } catch (const Failure& failure) {
        skipped.push_back(
            text("device {} of the platform {} was skipped: {}", number, name, failure.what()));
      }
    }
  } catch (const Failure& failure) {
    skipped.push_back(text("the platform {} was skipped: {}", name, failure.what()));
  }
}

}  // namespace

DeviceInfo info_of(const Hardware& hardware) {
  const std::string version = hardware.words(CL_DEVICE_VERSION);
  if (version.starts_with("OpenCL 1.0"))
    fail(Error::driver, "it has {}, and 1.1 is needed", version);
  if (hardware.number<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE)
    fail(Error::driver, "it has no compiler");
  if (hardware.number<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) == CL_FALSE)
    fail(Error::driver, "it is big-endian");
  if (hardware.words(CL_DEVICE_PROFILE) != "FULL_PROFILE" && !hardware.has("cles_khr_int64")) {
    fail(Error::driver, "it has no 64-bit integers");
  }
  const size_t threads =
      std::min(hardware.number<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
               hardware.number<std::array<size_t, 16>>(CL_DEVICE_MAX_WORK_ITEM_SIZES)[0]);
  const std::vector<std::string> version_words = split(version, ' ');
  return {
      .backend = Backend::opencl,
      .name = hardware.words(CL_DEVICE_NAME),
      .toolkit = text("{} {}", hardware.platform_name(), hardware.words(CL_DRIVER_VERSION)),
      .architecture = version_words.size() > 1 ? version_words[1] : version,
      .is_gpu = hardware.is(CL_DEVICE_TYPE_GPU),
      .target = {
          .kind = TargetKind::gpu,
          .has_addresses = false,
          .has_doubles = hardware.has("cl_khr_fp64"),
          .max_threads =
              static_cast<int>(std::bit_floor(std::clamp<size_t>(threads, 1, most_threads))),
          .largest_group = static_cast<int>(std::clamp<size_t>(threads, 1, 1024)),
          .shared_bytes = hardware.number<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE),
          .compute_units = static_cast<int>(hardware.number<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS)),
          .memory = hardware.number<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE),
          .largest_allocation = hardware.number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)}};
}

std::vector<Candidate> list_hardware(std::vector<std::string>& skipped) {
  std::vector<Candidate> candidates;
  for (const Platform& platform : find_platforms(skipped))
    list_devices(platform, candidates, skipped);
  std::ranges::stable_sort(candidates, {}, &Candidate::rank);
  return candidates;
}

}  // namespace kiln::opencl
