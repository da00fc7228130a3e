// The system's loader starts every vendor's driver at once, and dies with any of them. So each is
// tried on its own first, and if one is no good the others are called through their own tables.
#include "backends/opencl/platforms.h"

#include <CL/cl_icd.h>
#undef near  // On Windows that brings <windows.h>, which has this macro.

#include <algorithm>
#include <filesystem>

#include "backends/opencl/opencl_device.h"
#include "backends/trials.h"
#include "base/error.h"
#include "loader/library.h"
#include "platform/file.h"
#include "platform/native.h"
#include "platform/settings.h"

namespace kiln::opencl {
namespace {

namespace fs = std::filesystem;

using ListPlatforms = decltype(::clGetPlatformIDs);

constexpr const char* loader_file = is_windows ? "OpenCL.dll" : "libOpenCL.so.1";
// Containers often have this driver without the file that lists it.
constexpr const char* nvidia_driver = "libnvidia-opencl.so.1";
constexpr const char* driver_packages = is_windows
                                            ? "the GPU vendor's driver"
                                            : "the GPU vendor's driver, such as nvidia-opencl-icd, "
                                              "intel-opencl-icd or mesa-opencl-icd, or "
                                              "pocl-opencl-icd for the CPU";

struct Listing {
  std::string source;  // The .icd file or the variable.
  std::string library;
};

std::string vendors_setting() {
  if (is_windows) return "the registry";
  return environment("OCL_ICD_VENDORS")
      .value_or(environment("OPENCL_VENDOR_PATH").value_or("/etc/OpenCL/vendors"));
}

std::vector<Listing> listed_drivers(std::vector<std::string>& skipped) {
  std::vector<Listing> listings;
  for (const std::string& library : folders_in("OCL_ICD_FILENAMES"))
    listings.push_back({"OCL_ICD_FILENAMES", library});
  // Each has a source of its own, since that names its record.
  for (const std::string& library : registered_opencl_drivers())
    listings.push_back({text("registry entry {}", listings.size() + 1), library});
  if (is_windows) return listings;
  const std::string vendors = vendors_setting();
  Paths files = matching(vendors, "*.icd");
  std::ranges::reverse(files);
  if (vendors.ends_with(".icd")) files = {(fs::path("/etc/OpenCL/vendors") / vendors).string()};
  if (std::error_code ignored; files.empty() && !fs::is_directory(vendors, ignored) &&
                               vendors.find(".so") != std::string::npos) {
    listings.push_back({"OCL_ICD_VENDORS", vendors});
  }
  for (const std::string& file : files) {
    try {
      const std::string content = read_file(file);
      const std::string line = content.substr(0, content.find_first_of("\r\n"));
      if (line.empty()) fail(Error::runtime, "{} names no library", file);
      listings.push_back({file, line.substr(0, line.find_last_not_of(" \t") + 1)});
    } catch (const Failure& failure) {
      skipped.emplace_back(failure.what());
    }
  }
  return listings;
}

std::vector<cl_platform_id> list_platforms(ListPlatforms* list) {
  cl_uint count = 0;
  const cl_int status = list(0, nullptr, &count);
  if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && count == 0)) return {};
  check(status, "clGetPlatformIDs");
  std::vector<cl_platform_id> ids(count);
  check(list(count, ids.data(), nullptr), "clGetPlatformIDs");
  return ids;
}

// Every object of an installable driver starts with a pointer to its table.
Api table_of(const void* object) {
  const cl_icd_dispatch& table = **static_cast<const cl_icd_dispatch* const*>(object);
#define TAKE(name) table.name,
  return {KILN_FOR_EACH_OPENCL_FUNCTION(TAKE) table.clEnqueueBarrierWithWaitList};
#undef TAKE
}

std::vector<Platform> platforms_of_driver(const Library& library) {
  constexpr const char* entry = "clIcdGetPlatformIDsKHR";
  auto* list = library.optional_function<ListPlatforms>(entry);
  if (list == nullptr) {
    list = reinterpret_cast<ListPlatforms*>(
        library.function<void*(const char*)>("clGetExtensionFunctionAddress")(entry));
  }
  if (list == nullptr) fail(Error::load_symbol, "it does not offer {}", entry);
  std::vector<Platform> platforms;
  for (cl_platform_id id : list_platforms(list)) platforms.push_back({table_of(id), id});
  return platforms;
}

// A refusal is left for the program itself to meet, since the driver may depend on what it has
// done.
void list_devices(const Library& library, std::string& /*note*/) {
  try {
    for (const Platform& platform : platforms_of_driver(library)) {
      cl_uint count = 0;
      platform.api.clGetDeviceIDs(platform.id, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    }
  } catch (const Failure&) {
    return;
  }
}

void open_driver(const Listing& listing, std::vector<Platform>& platforms) {
  const LibraryRequest request = {
      .purpose = text("{} driver of {}", purpose_prefix, listing.source),
      .files = {listing.library},
      .remedy = "Install that driver again, or stop listing it",
      .trial = &driver_trial};
  open_library(request, [&](const Library& library) {
    for (const Platform& platform : platforms_of_driver(library)) {
      if (std::ranges::count(platforms, platform.id, &Platform::id) == 0)
        platforms.push_back(platform);
    }
    return std::string();
  });
}

struct Loader {
  Library library;
  KILN_IMPORT(clGetPlatformIDs);
#define TAKE(name) library.function<decltype(::name)>(#name),
  Api api = {KILN_FOR_EACH_OPENCL_FUNCTION(TAKE)
                 library.optional_function<decltype(::clEnqueueBarrierWithWaitList)>(
                     "clEnqueueBarrierWithWaitList")};
#undef TAKE
};

}  // namespace

const Trial driver_trial = {"OpenCL", list_devices};

// Wine's loader passes on the objects of Linux drivers, whose tables only it can call.
Api api_of(const void* object) {
  const auto loader = is_windows ? loaded_copy(loader_file) : std::nullopt;
  return loader ? Loader{{load_library(*loader), *loader}}.api : table_of(object);
}

std::vector<Platform> find_platforms(std::vector<std::string>& skipped) {
  const std::vector<Listing> listings = listed_drivers(skipped);
  std::vector<Platform> platforms;
  const auto try_driver = [&](const Listing& listing) {
    try {
      open_driver(listing, platforms);
      // The system's loader would search for it again, and take that copy.
      for (const std::string& copy : is_windows ? Paths() : system_copies(listing.library)) {
        if (!copy.starts_with('/'))
          fail(Error::load_library, "passed over {}, which is in the working directory", copy);
      }
    } catch (const Failure& failure) {
      skipped.emplace_back(failure.what());
    }
  };
  std::ranges::for_each(listings, try_driver);

  std::optional<Failure> no_loader;
  if (skipped.empty()) {
    try {
      const std::unique_ptr<const Loader> loader(open_imports<Loader>(
          {text("{} loader", purpose_prefix),
           {loader_file},
           text("Install {}{}", is_windows ? "" : "ocl-icd-libopencl1 and ", driver_packages)}));
      const std::vector<cl_platform_id> ids = list_platforms(loader->clGetPlatformIDs);
      // It is stricter than we are about how its lists are written.
      if (ids.size() >= platforms.size()) {
        platforms.clear();
        for (cl_platform_id id : ids) platforms.push_back({loader->api, id, true});
      }
    } catch (const Failure& failure) {
      no_loader = failure;
    }
  }
  const auto is_nvidia = [](const Listing& listing) {
    return listing.library.find("libnvidia-opencl") != std::string::npos;
  };
  if (!environment("OCL_ICD_VENDORS") && std::ranges::none_of(listings, is_nvidia) &&
      !system_copies(nvidia_driver).empty()) {
    try_driver({"NVIDIA", nvidia_driver});
  }

  if (!platforms.empty()) return platforms;
  if (no_loader) fail(no_loader->code(), "{}", no_loader->what());
  if (!skipped.empty()) fail(Error::driver, "there are no platforms");
  fail(Error::driver, "there are no platforms (error -1001): {} lists {}.\nInstall {}.",
       vendors_setting(), listings.empty() ? "no driver" : "only drivers that find no hardware",
       driver_packages);
}

}  // namespace kiln::opencl
