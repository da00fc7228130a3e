// A tuple's items side by side. The stable ABI hides a tuple's own storage, so they are copied.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <span>
#include <vector>

namespace kiln::python {

class TupleItems {
 public:
  // The references are borrowed from the tuple.
  std::span<PyObject* const> read(PyObject* tuple) {
    const auto size = static_cast<size_t>(Py_SIZE(tuple));
    if (size > few_.size()) many_.resize(size);
    PyObject** items = size > few_.size() ? many_.data() : few_.data();
    for (size_t at = 0; at < size; ++at)
      items[at] = PyTuple_GetItem(tuple, static_cast<Py_ssize_t>(at));
    return {items, size};
  }

 private:
  std::array<PyObject*, 6> few_{};
  std::vector<PyObject*> many_;
};

}  // namespace kiln::python
