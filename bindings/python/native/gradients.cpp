// What kiln/_gradients.py needs of the engine's reverse mode.
#include <nanobind/stl/vector.h>

#include "arguments.h"
#include "transforms/reverse.h"

namespace kiln::python {

void bind_gradients(nb::module_& module) {
  // A traceback may keep the object alive, but the recording must end with the call.
  struct Call {
    std::unique_ptr<Recording> recording = std::make_unique<Recording>();
  };
  nb::class_<Call>(module, "Recording")
      .def(nb::init<>())
      .def("watch",
           [](Call& self, const Array& x) {
             return unlocked([&] { return self.recording->watch(x); });
           })
      .def("gradients",
           [](Call& self, const Array& value) {
             return unlocked([&] { return self.recording->gradients(value); });
           })
      .def("close", [](Call& self) { self.recording.reset(); });
  module.def(
      "stop_gradient", [](const Array& x) { return stop_gradient(x); },
      "The same elements, as a constant to every gradient.");
}

}  // namespace kiln::python
