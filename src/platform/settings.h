// What the environment asks of Kiln. docs/reference/settings.md describes each variable.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "base/text.h"

namespace kiln {

enum class When { automatic, always, never };

// The levels of KILN_DEBUG. Each includes those before it.
enum class Debug { launches = 1, stores, ir, source };

struct Settings {
  std::string backend;  // Empty for the best that works.
  int threads = 0;      // 0 for as many as the process may use.
  int debug = 0;
  When specialization = When::automatic;
  When cpu_compiler = When::automatic;
  When tuning = When::automatic;
  int cache_bytes = 0;         // What the CPU takes a core's cache to hold; 0 to ask the system.
  bool gpu_schedules = false;  // The CPU runs kernels shaped for a GPU.
  std::string instruction_set;
  bool check_indices = false;
  bool strict = false;
  bool uses_vendor_libraries = true;
  int trial_seconds = 10;
  int cuda_capability = 0;  // The highest to compile for; 0 for the GPU's own.
  int cuda_device = 0;
  int opencl_device = 0;
  std::string opencl_type;  // "cpu", "gpu" or "acc"; empty for any.
  std::string opencl_preferred_type;
  bool is_synchronous = false;
  bool keeps_buffers = true;
  size_t most_cached_buffers = 1000;
  std::array<int, 3> expression_depths = {100, 100, 100};  // For the CPU, CUDA and OpenCL.
  bool traces_kernels = false;
  bool traces_memory = false;
  bool traces_libraries = false;
  bool shows_build_logs = false;
  std::string source_trace;  // "stdout", "stderr" or a folder.
};

// Read at first use. A bad value fails every call that needs the settings.
const Settings& settings();

// Nothing if the variable is unset or empty.
std::optional<std::string> environment(const char* name);

inline bool debugging(Debug level) { return settings().debug >= static_cast<int>(level); }

// Writes one line to standard error.
void log_line(const std::string& line);

template <class... Arguments>
void note(std::string_view pattern, const Arguments&... arguments) {
  log_line(text(pattern, arguments...));
}

}  // namespace kiln
