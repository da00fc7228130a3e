#include "backends/cuda/hopper/source.h"

#include <vector>

#include "base/text.h"

namespace kiln::cuda::hopper {

std::string function_for(const char* name, const Multiplication& instruction) {
  const auto& [type, columns, has_a_in_registers, a_along_depth, b_along_depth] = instruction;
  const bool is_float = is_floating(type);
  const int count = columns / 2;
  std::vector<std::string> places;
  std::vector<std::string> totals;
  for (int total = 0; total < count; ++total) {
    places.push_back(text("%{}", total));
    totals.push_back(text("\"+{}\"(totals[{}])", is_float ? 'f' : 'r', total));
  }
  const std::string a = has_a_in_registers ? text("{{%{}, %{}, %{}, %{}}}", count + 2, count + 3,
                                                  count + 4, count + 5)
                                           : text("%{}", count + 2);
  std::string options = is_float ? ", 1, 1" : "";
  if (is_float && !has_a_in_registers) options += a_along_depth ? ", 0" : ", 1";
  if (is_float) options += b_along_depth ? ", 0" : ", 1";
  return text(R"(
DEVICE void {0}({1} (&totals)[{2}], {3} a, u64 b, bool accumulates) {{
  asm volatile("{{ .reg .pred accumulates; setp.ne.b32 accumulates, %{4}, 0;"
               "wgmma.mma_async.sync.aligned.m64n{5}k{6}.{7}.{8}.{8} {{{9}}}, {10}, %{2}, accumulates{11}; }}"
               : {12}
               : "l"(b), "r"((int)accumulates), {13});
}}
)",
              name, is_float ? "f32" : "u32", count, has_a_in_registers ? "const u32*" : "u64",
              count + 1, columns, 32 / size_of(type), widened(type), type, joined(places, ", "), a,
              options, joined(totals, ", "),
              has_a_in_registers ? R"("r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]))" : R"("l"(a))");
}

}  // namespace kiln::cuda::hopper
