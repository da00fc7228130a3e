// Profiles, and explanations of pending work.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "arguments.h"
#include "origins.h"
#include "platform/native.h"
#include "profile/explanation.h"
#include "profile/profile.h"

namespace kiln::python {
namespace {

// Names of files may be any bytes.
nb::object decoded(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeFSDefaultAndSize(bytes.data(), std::ssize(bytes)));
}

nb::list rows_of(Profile& profile) {
  nb::list rows;
  for (const ProfileRow& row : *unlocked([&] { return &profile.rows(); })) {
    const bool is_known = row.origin != nullptr;
    rows.append(
        nb::make_tuple(describe(row.kind), row.name,
                       row.device != nullptr ? nb::cast(DeviceName{row.device}) : nb::none(),
                       is_known ? decoded(row.origin->place) : nb::none(),
                       is_known ? row.origin->line : 0, row.calls, row.seconds,
                       static_cast<int64_t>(row.bytes), unlocked([&] { return row.roofline(); })));
  }
  return rows;
}

nb::object run_as_fallback(const std::string& name, nb::handle device, const nb::callable& work) {
  const Recorded recorded({ActivityKind::fallback, name, &to_device(device)});
  return work();
}

}  // namespace

void bind_profiles(nb::module_& module) {
  set_origin_finder(running_line);
  start_profile_if_asked();
  nb::class_<Profile>(module, "Recording")
      .def(nb::init<>())
      .def("stop", [](Profile& self) { unlocked([&] { self.stop(); }); })
      .def("seconds", [](Profile& self) { return unlocked([&] { return self.seconds(); }); })
      .def("table", [](Profile& self) { return decoded(unlocked([&] { return self.table(); })); })
      .def("rows", rows_of)
      .def("save", [](Profile& self, const nb::bytes& path) {
        const std::string name(path.c_str(), path.size());
        unlocked([&] { self.write_trace(path_of(name)); });
      });
  module.def("run_as_fallback", run_as_fallback);
  module.def("explain", [](const nb::args& nests) {
    std::vector<Array> arrays;
    for (const nb::handle nest : nests) collect_work(nest, arrays);
    const Explanation found = unlocked([&] { return explain(arrays, Notation::numpy); });
    return nb::make_tuple(as_text(found), as_svg(found));
  });
}

}  // namespace kiln::python
