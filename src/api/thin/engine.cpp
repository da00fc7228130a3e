#include "api/thin/engine.h"

#include <af/device.h>
#include <af/exception.h>
#include <af/util.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "api/thin/engine_interface.h"
#include "base/error.h"
#include "loader/dependencies.h"
#include "platform/native.h"

namespace kiln::thin {
namespace {

constexpr const char* release = "Kiln " KILN_VERSION;

struct Engine {
  void* handle = nullptr;
  decltype(kilnCallingThrough)* calling_through = nullptr;
  std::string problem;
};

template <class Function>
Function* find(void* handle, const char* name) {
  return reinterpret_cast<Function*>(find_symbol(handle, name));
}

std::string release_of(void* handle) {
  std::array<int, 3> version{};
  if (auto* get = find<decltype(af_get_version)>(handle, "af_get_version"))
    get(&version[0], &version[1], &version[2]);
  auto* revision = find<decltype(af_get_revision)>(handle, "af_get_revision");
  return text("{} (ArrayFire {})", revision != nullptr ? revision() : "of another release",
              joined(version, "."));
}

// The search path may lead to another installation's libaf, so only the one beside us will do.
Engine open_engine() {
  const std::string own = own_path();
  const std::string path =
      std::filesystem::path(own).replace_filename(is_windows ? "af.dll" : "libaf.so.3").string();
  const Dependencies dependencies = follow_dependencies(path);
  void* handle = nullptr;
  std::string fault = dependencies.fault;
  try {
    if (!dependencies.is_dangerous) handle = load_library(path);
  } catch (const Failure& failure) {
    if (fault.empty()) fault = failure.what();
  }
  if (handle == nullptr)
    return {.problem = text("{} needs the libaf beside it, but {}", own, fault)};
  auto* calling_through = find<decltype(kilnCallingThrough)>(handle, "kilnCallingThrough");
  const std::string found = release_of(handle);
  if (calling_through != nullptr && found.starts_with(text("{} ", release)))
    return {handle, calling_through};
  return {.problem =
              text("{} is {} (ArrayFire {}), but {} is {}. Install them again, from one release",
                   own, release, AF_VERSION, path, found)};
}

const Engine& engine() {
  static const auto* const instance = new Engine(open_engine());
  return *instance;
}

}  // namespace

void* engine_function(const char* name) {
  return engine().handle != nullptr ? find_symbol(engine().handle, name) : nullptr;
}

Call::Call() : outer_(engine().calling_through(KILN_FLAVOUR)) {}
Call::~Call() { engine().calling_through(outer_); }

}  // namespace kiln::thin

// These two must work without the engine, to deliver the message that says so.
void af_get_last_error(char** msg, dim_t* len) {
  const auto& engine = kiln::thin::engine();
  if (engine.handle != nullptr)
    return kiln::thin::find<decltype(af_get_last_error)>(engine.handle, "af_get_last_error")(msg,
                                                                                             len);
  if (msg != nullptr) *msg = strdup(engine.problem.c_str());
  if (len != nullptr) *len = static_cast<dim_t>(engine.problem.size());
}

af_err af_free_host(void* ptr) {
  std::free(ptr);
  return AF_SUCCESS;
}
