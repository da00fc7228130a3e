#include "platform/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <vector>

#include "base/error.h"
#include "platform/system.h"

namespace kiln {
namespace {

int integer_setting(const char* name, int least, int most) {
  const auto value = environment(name);
  if (!value) return 0;
  int number = 0;
  const char* end = value->data() + value->size();
  const auto parsed = std::from_chars(value->data(), end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number < least || number > most) {
    fail(Error::argument, "{} is \"{}\", but must be a whole number from {} to {}", name, *value,
         least, most);
  }
  return number;
}

std::string choice_setting(const char* name, const std::vector<std::string>& choices) {
  const auto value = environment(name);
  if (!value) return "";
  std::string lower = in_lower_case(*value);
  if (std::find(choices.begin(), choices.end(), lower) == choices.end()) {
    fail(Error::argument, "{} is \"{}\", but must be one of: {}", name, *value,
         joined(choices, ", "));
  }
  return lower;
}

When when_setting(const char* name) {
  const std::string choice = choice_setting(name, {"auto", "always", "never"});
  return choice == "always" ? When::always : choice == "never" ? When::never : When::automatic;
}

// ArrayFire takes any value but 0 for true.
bool flag_setting(const char* name) { return environment(name).value_or("0") != "0"; }

void read_arrayfire_settings(Settings& result) {
  result.is_synchronous = flag_setting("AF_SYNCHRONOUS_CALLS");
  result.keeps_buffers = !flag_setting("AF_MEM_DEBUG");
  if (const int count = integer_setting("AF_MAX_BUFFERS", 0, INT32_MAX))
    result.most_cached_buffers = count;
  auto* depth = result.expression_depths.begin();
  for (const char* name : {"AF_CPU_MAX_JIT_LEN", "AF_CUDA_MAX_JIT_LEN", "AF_OPENCL_MAX_JIT_LEN"}) {
    if (const int length = integer_setting(name, 1, INT32_MAX)) *depth = length;
    ++depth;
  }
  const std::vector<std::string> topics = split(environment("AF_TRACE").value_or(""), ',');
  const auto traces = [&](const char* topic) {
    return std::ranges::count(topics, topic) + std::ranges::count(topics, "all") > 0;
  };
  result.traces_kernels = traces("jit");
  result.traces_memory = traces("mem");
  result.traces_libraries =
      traces("platform") || traces("unified") || flag_setting("AF_SHOW_LOAD_PATH");
  result.shows_build_logs = flag_setting("AF_OPENCL_SHOW_BUILD_INFO");
  result.source_trace = environment("AF_JIT_KERNEL_TRACE").value_or("");
}

Settings read_settings() {
  Settings result;
  result.backend = choice_setting("KILN_BACKEND", {"cpu", "cuda", "opencl"});
  result.threads = integer_setting("KILN_THREADS", 1, 1024);
  const int processes = integer_setting("KILN_PROCESSES", 1, INT32_MAX);
  if (result.threads == 0 && processes > 1)
    result.threads = std::max(1, usable_processors() / processes);
  result.debug = integer_setting("KILN_DEBUG", 0, 4);
  result.specialization = when_setting("KILN_SPECIALIZE");
  result.tuning = when_setting("KILN_TUNE");
  result.cpu_compiler = when_setting("KILN_CPU_COMPILER");
  result.gpu_schedules = choice_setting("KILN_CPU_SCHEDULES", {"cpu", "gpu"}) == "gpu";
  result.cache_bytes = integer_setting("KILN_CPU_CACHE_BYTES", 64, 1 << 30);
  result.instruction_set = choice_setting("KILN_CPU_ISA", {"baseline", "avx2", "avx512"});
  result.check_indices = integer_setting("KILN_CHECK", 0, 1) == 1;
  result.uses_vendor_libraries = choice_setting("KILN_TUNED_LIBRARIES", {"0", "1"}) != "0";
  result.strict = integer_setting("KILN_STRICT", 0, 1) == 1;
  if (const int seconds = integer_setting("KILN_TRIAL_SECONDS", 1, 3600))
    result.trial_seconds = seconds;
  result.cuda_capability = integer_setting("KILN_CUDA_ARCH", 30, 9999);
  result.cuda_device = integer_setting("AF_CUDA_DEFAULT_DEVICE", 0, 1023);
  result.opencl_device = integer_setting("AF_OPENCL_DEFAULT_DEVICE", 0, 1023);
  result.opencl_type = choice_setting("AF_OPENCL_DEVICE_TYPE", {"cpu", "gpu", "acc"});
  result.opencl_preferred_type =
      choice_setting("AF_OPENCL_DEFAULT_DEVICE_TYPE", {"cpu", "gpu", "acc"});
  read_arrayfire_settings(result);
  return result;
}

}  // namespace

const Settings& settings() {
  // Never destroyed, like all of Kiln's globals, so static destructors may still use the library.
  static const Settings* const instance = new Settings(read_settings());
  return *instance;
}

void log_line(const std::string& line) { std::fprintf(stderr, "kiln: %s\n", line.c_str()); }

}  // namespace kiln
