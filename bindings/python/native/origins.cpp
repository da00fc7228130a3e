#include "origins.h"

#include <nanobind/nanobind.h>

#include <unordered_map>

#include "gil.h"

namespace kiln::python {
namespace {

namespace nb = nanobind;

// The GIL guards these.
struct Code {
  nb::object code;  // So that no other gets its address.
  std::string file;
  bool is_library;
  std::unordered_map<long, const Origin*> origins;  // By the position of the instruction.
};

struct Names {
  nb::str back{"f_back"}, position{"f_lasti"};
  std::array<std::string, 2> libraries = {folder_of("kiln"), folder_of("numpy")};

  static std::string file_of(nb::handle name) {
    return nb::bytes(nb::steal(PyUnicode_EncodeFSDefault(name.ptr()))).c_str();
  }
  static std::string folder_of(const char* package) {
    const auto module = nb::borrow(PyDict_GetItemString(PyImport_GetModuleDict(), package));
    const std::string file = file_of(module.attr("__file__"));
    return file.substr(0, file.find_last_of("/\\") + 1);
  }
};

Code& code_of(PyFrameObject* frame, const Names& names) {
  // A program may make code without end.
  constexpr size_t most_known = 4096;
  static auto* const known = new std::unordered_map<PyObject*, Code>;
  const auto code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
  if (const auto found = known->find(code.ptr()); found != known->end()) return found->second;
  if (known->size() == most_known) {
    // Freeing code may run anything.
    defer([old = std::exchange(*known, {})] {});
  }
  std::string file = Names::file_of(code.attr("co_filename"));
  const bool is_library = std::ranges::any_of(
      names.libraries, [&](const std::string& folder) { return file.starts_with(folder); });
  return (*known)[code.ptr()] = {code, std::move(file), is_library, {}};
}

const Origin* search_frames() {
  static const auto* const names = new Names;
  auto frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  for (; frame.is_valid() && !frame.is_none(); frame = frame.attr(names->back)) {
    auto* own = reinterpret_cast<PyFrameObject*>(frame.ptr());
    Code& code = code_of(own, *names);
    if (code.is_library) continue;
    const Origin*& origin = code.origins[PyLong_AsLong(frame.attr(names->position).ptr())];
    if (origin == nullptr) origin = origin_at(code.file, PyFrame_GetLineNumber(own));
    return origin;
  }
  return nullptr;
}

}  // namespace

// The engine may hold its locks, so the collector, which drops arrays, must not run.
const Origin* running_line() {
  if (!has_gil() || PyErr_Occurred() != nullptr) return nullptr;
  const bool was_collecting = PyGC_Disable() != 0;
  const Origin* origin = nullptr;
  try {
    origin = search_frames();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the work has no line.
  }
  if (was_collecting) PyGC_Enable();
  return origin;
}

}  // namespace kiln::python
