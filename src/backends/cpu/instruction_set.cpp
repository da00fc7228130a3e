// Chooses among the sets of routines.
#include <vector>

#include "backends/cpu/routines.h"
#include "base/error.h"
#include "platform/settings.h"

namespace kiln::cpu {
namespace {

const Routines& choose() {
  std::vector<std::pair<std::string_view, const Routines*>> usable = {
      {"baseline", &baseline_routines}};
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("f16c"))
    usable.emplace_back("avx2", &avx2_routines);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    usable.emplace_back("avx512", &avx512_routines);
  }
#endif
  const std::string& wanted = settings().instruction_set;
  if (wanted.empty()) return *usable.back().second;
  for (const auto& [name, set] : usable) {
    if (name == wanted) return *set;
  }
  fail(Error::argument, "KILN_CPU_ISA is \"{}\", but the best this processor runs is {}", wanted,
       usable.back().first);
}

}  // namespace

const Routines& routines() {
  static const Routines& chosen = choose();
  return chosen;
}

}  // namespace kiln::cpu
