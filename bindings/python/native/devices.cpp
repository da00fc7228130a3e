// Choosing devices, and running their work.
#include <af/device.h>
#include <af/exception.h>
#include <kiln/devices.h>
#include <nanobind/stl/string.h>

#include <charconv>

#include "arguments.h"
#include "backends/registry.h"
#include "exec/queue.h"
#include "exec/reclaim.h"
#include "platform/settings.h"

namespace kiln::python {
namespace {

// It is the process's and not a thread's, so that a pool's threads all use their worker's.
Device* chosen = nullptr;

Device& device_named(const std::string& name) {
  const size_t colon = std::min(name.find(':'), name.size());
  const char* end = name.data() + name.size();
  int index = 0;
  const auto [stop, error] = std::from_chars(std::min(name.data() + colon + 1, end), end, index);
  const bool is_numbered_well = colon == name.size() || (error == std::errc() && stop == end);
  for (const Backend backend : backends_by_preference) {
    if (is_numbered_well && name.compare(0, colon, key_of(backend)) == 0)
      return *unlocked([&] { return &device_at(backend, index); });
  }
  fail(Error::argument, "device is '{}', but must be such as 'cpu', 'cuda', 'cuda:1' or 'opencl:0'",
       name);
}

nb::tuple working_devices(nb::handle only) {
  const Device* model = only.is_none() ? nullptr : &to_device(only);
  nb::list found;
  for (const Backend backend : backends_by_preference) {
    if (model != nullptr && model->info().backend != backend) continue;
    for (const auto& device : unlocked([&] { return &state_of(backend); })->devices)
      found.append(DeviceName{device.get()});
  }
  return nb::tuple(found);
}

void evaluate_all(const nb::args& arrays) {
  std::vector<Array> values;
  values.reserve(arrays.size());
  for (const nb::handle nest : arrays) collect_work(nest, values);
  unlocked([&] { evaluate_soon(values); });
}

nb::dict statistics_of(nb::handle device, bool resets_peak) {
  Device& counted = to_device(device);
  unlocked([&] { flush_queue(counted); });
  nb::dict counts;
  counts["launches"] = counted.launches();
  counts["compilations"] = counted.compilations();
  counts["bytes_in_use"] = counted.pool().bytes_in_use();
  counts["peak_bytes"] = counted.pool().peak_bytes();
  if (resets_peak) counted.pool().reset_peak();
  return counts;
}

nb::tuple diagnose(bool as_json) {
  char* report = nullptr;
  int working = 0;
  const af_err status = unlocked([&] {
    return kiln_diagnose(&report, as_json ? KILN_REPORT_JSON : KILN_REPORT_TEXT, &working);
  });
  if (status != AF_SUCCESS) af_get_last_error(&report, nullptr);
  const std::unique_ptr<char, af_err (*)(void*)> owner(report, af_free_host);
  if (status != AF_SUCCESS) fail(Error::runtime, "{}", report);
  nb::list names;
  for (const Backend backend : backends_by_preference) {
    if ((working & static_cast<int>(backend)) != 0) names.append(key_of(backend));
  }
  return nb::make_tuple(nb::bytes(report), names);
}

}  // namespace

void collect_work(nb::handle nest, std::vector<Array>& values) {
  if (Variable* variable = variable_of(nest)) return values.push_back(variable->work());
  const bool is_dict = PyDict_Check(nest.ptr());
  if (!is_dict && !PyTuple_Check(nest.ptr()) && !PyList_Check(nest.ptr())) {
    if (!nb::hasattr(nest.type(), "__dataclass_fields__")) return;
    return collect_work(nb::module_::import_("kiln._nests").attr("fields_of")(nest), values);
  }
  if (Py_EnterRecursiveCall(" in eval") != 0) throw nb::python_error();
  const auto leave = [](PyObject* /*nest*/) { Py_LeaveRecursiveCall(); };
  const std::unique_ptr<PyObject, decltype(leave)> guard(nest.ptr());
  for (const nb::handle item : nb::tuple(is_dict ? nest.attr("values")() : nb::borrow(nest)))
    collect_work(item, values);
}

std::string name_of(const Device& device) {
  const DeviceInfo& info = device.info();
  return info.target.is_host ? key_of(info.backend)
                             : text("{}:{}", key_of(info.backend), info.index);
}

Device& to_device(nb::handle device) {
  if (device.is_none()) {
    if (chosen != nullptr) return *chosen;
    Device* best = unlocked([] { return &active_device(); });
    return *(chosen != nullptr ? chosen : chosen = best);
  }
  if (nb::isinstance<DeviceName>(device)) return *nb::cast<DeviceName>(device).device;
  if (nb::isinstance<nb::str>(device)) return device_named(nb::cast<std::string>(device));
  fail(Error::type, "device is {}, but must be a kiln.Device or its name",
       nb::repr(device).c_str());
}

void bind_devices(nb::module_& module) {
  const auto info = [](const DeviceName& self) -> const DeviceInfo& { return self.device->info(); };
  nb::class_<DeviceName>(module, "Device")
      .def(
          "__init__",
          [](DeviceName* self, nb::handle name) { new (self) DeviceName{&to_device(name)}; },
          "name"_a)
      .def_prop_ro("backend", [=](const DeviceName& self) { return key_of(info(self).backend); })
      .def_prop_ro("index", [=](const DeviceName& self) { return info(self).index; })
      .def_prop_ro("model", [=](const DeviceName& self) { return info(self).name; })
      .def_prop_ro("has_doubles",
                   [=](const DeviceName& self) { return info(self).target.has_doubles; })
      .def_prop_ro("_ordinal", [=](const DeviceName& self) { return info(self).ordinal; })
      .def("__str__", [](const DeviceName& self) { return name_of(*self.device); })
      .def("__repr__",
           [](const DeviceName& self) { return text("kiln.Device('{}')", name_of(*self.device)); })
      .def(
          "__eq__", [](const DeviceName& a, const DeviceName& b) { return a.device == b.device; },
          nb::is_operator())
      .def("__hash__", [](const DeviceName& self) { return std::bit_cast<intptr_t>(self.device); })
      .def("__reduce__", [](const DeviceName& self) {
        return nb::make_tuple(nb::type<DeviceName>(), nb::make_tuple(name_of(*self.device)));
      });

  module.def("devices", working_devices, "backend"_a = nb::none());
  module.def("default_device", [] { return DeviceName{&to_device(nb::none())}; });
  module.def(
      "set_default_device", [](nb::handle device) { chosen = &to_device(device); }, "device"_a);
  module.def("eval", evaluate_all);
  module.def(
      "synchronize",
      [](nb::handle device) {
        Device& busy = to_device(device);
        unlocked([&] { finish(busy); });
        run_deferred();
      },
      "device"_a = nb::none());
  module.def(
      "free_cached_memory",
      [](nb::handle device) {
        Device& owner = to_device(device);
        run_deferred();
        unlocked([&] { release_memory(owner); });
      },
      "device"_a = nb::none());
  module.def("statistics", statistics_of, "device"_a = nb::none(), nb::kw_only(),
             "reset_peak"_a = false);
  module.def("diagnose", diagnose);
  module.def("is_strict", [] { return settings().strict; });
}

}  // namespace kiln::python
