// Safetensors files. A path comes as the bytes of os.fsencode.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "arguments.h"
#include "io/safetensors.h"
#include "platform/native.h"

namespace kiln::python {
namespace {

std::filesystem::path to_path(const nb::bytes& name) {
  return path_of({name.c_str(), name.size()});
}

io::SafetensorsReader opened(const nb::bytes& name) {
  const std::filesystem::path path = to_path(name);
  return unlocked([&] { return io::SafetensorsReader(path); });
}

nb::dict list_safetensors(const nb::bytes& name) {
  const io::SafetensorsReader reader = opened(name);
  nb::dict found;
  for (const io::TensorEntry& entry : reader.entries()) {
    const std::optional<DType> type = io::safetensors_type(entry.type_name);
    found[nb::cast(entry.key)] = nb::make_tuple(
        type ? nb::borrow(to_python(*type)) : nb::cast(entry.type_name), to_python(entry.shape));
  }
  return found;
}

nb::tuple load_safetensors(const nb::bytes& name, nb::handle keys, nb::handle place) {
  Device& device = to_device(place);
  io::SafetensorsReader reader = opened(name);
  std::vector<const io::TensorEntry*> wanted;
  if (keys.is_none()) {
    for (const io::TensorEntry& entry : reader.entries()) wanted.push_back(&entry);
  } else {
    for (const nb::handle key : keys) wanted.push_back(&reader.entry(nb::cast<std::string>(key)));
  }
  for (const io::TensorEntry* entry : wanted) reader.check_readable(*entry, max_rank);
  nb::dict arrays;
  for (const io::TensorEntry* entry : wanted) {
    const Array x = unlocked([&] { return reader.read(device, *entry); });
    arrays[nb::cast(entry->key)] = new_array([&] { return Variable(x); });
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
  return nb::make_tuple(arrays, reader.metadata());
}

void save_safetensors(const nb::bytes& name, const nb::dict& arrays, const io::Metadata& metadata) {
  const std::filesystem::path path = to_path(name);
  std::vector<io::NamedArray> named;
  for (const auto [key, x] : arrays) named.push_back({nb::cast<std::string>(key), to_array(x)});
  unlocked([&] { io::write_safetensors(path, std::move(named), metadata); });
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("list_safetensors", list_safetensors);
  module.def("load_safetensors", load_safetensors, nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("save_safetensors", save_safetensors);
}

}  // namespace kiln::python
