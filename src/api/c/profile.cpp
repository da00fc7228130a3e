#include "kiln/profile.h"

#include "api/c/entry.h"
#include "api/c/handle_table.h"
#include "platform/native.h"
#include "profile/explanation.h"
#include "profile/profile.h"

namespace kiln::api {
namespace {

HandleTable<std::unique_ptr<Profile>>& profiles() {
  static auto* const table = new HandleTable<std::unique_ptr<Profile>>('T');
  return *table;
}

Profile& profile_of(kiln_profile handle) { return *profiles().at(handle, "profile", "a profile"); }

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err kiln_start_profile(kiln_profile* out) {
  return entry(out, [] { return profiles().add(std::make_unique<Profile>()); });
}

af_err kiln_stop_profile(kiln_profile profile) {
  return entry([&] { profile_of(profile).stop(); });
}

af_err kiln_get_profile_table(char** table, kiln_profile profile) {
  return entry(table, [&] { return allocated_text(profile_of(profile).table()); });
}

af_err kiln_save_profile(kiln_profile profile, const char* filename) {
  return entry([&] { profile_of(profile).write_trace(path_of(to_text(filename, "filename"))); });
}

af_err kiln_release_profile(kiln_profile profile) {
  return entry([&] {
    if (profile == nullptr) return;
    profile_of(profile);
    profiles().remove(profile);
  });
}

af_err kiln_explain(char** explanation, unsigned count, const af_array* arrays,
                    kiln_explain_format format) {
  return entry(explanation, [&] {
    if (format != KILN_EXPLAIN_TEXT && format != KILN_EXPLAIN_SVG)
      refuse_enum("format", format, "kiln_explain_format");
    if (count > 0) require_pointer(arrays, "arrays");
    std::vector<Array> lazy;
    for (af_array handle : std::span(arrays, count)) lazy.push_back(held(handle, "arrays").array());
    const Explanation found = explain(lazy, Notation::arrayfire);
    return allocated_text(format == KILN_EXPLAIN_SVG ? as_svg(found) : as_text(found));
  });
}
