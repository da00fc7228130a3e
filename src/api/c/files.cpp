#include "kiln/files.h"

#include "af/util.h"
#include "api/c/entry.h"
#include "api/c/sparse_handles.h"
#include "backends/registry.h"
#include "exec/evaluate.h"
#include "io/array_file.h"
#include "io/matrix_market.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/safetensors.h"
#include "ops/data/arrange.h"
#include "platform/native.h"

using namespace kiln;
using namespace kiln::api;

namespace {

std::filesystem::path file_named(const char* filename) {
  return path_of(to_text(filename, "filename"));
}

af_array wrap_either(const std::variant<ops::Sparse, Array>& matrix) {
  return std::visit([](const auto& either) { return wrap(either); }, matrix);
}

Array without_trailing_ones(const Array& x) {
  const Index* end = x.shape().end();
  while (end > x.shape().begin() + 1 && end[-1] == 1) --end;
  return reshape(x, {x.shape().begin(), end});
}

void check_file_axes(kiln_axes axes) {
  if (axes != KILN_AXES_SAME && axes != KILN_AXES_REVERSED) refuse_enum("axes", axes, "kiln_axes");
}

// To or from the reversed axes in which the engine reads and writes a row-major file.
Array with_file_axes(const Array& x, kiln_axes axes) {
  if (axes == KILN_AXES_REVERSED || x.rank() < 2) return x;
  Indices order = x.shape();
  for (int axis = 0; axis < x.rank(); ++axis) order[axis] = x.rank() - 1 - axis;
  return ops::permute(x, order);
}

Array read_tensor(io::SafetensorsReader& reader, const io::TensorEntry& tensor, kiln_axes axes) {
  Array x = with_file_axes(reader.read(active_device(), tensor, dim_count), axes);
  evaluate(x, "it was read from a file");
  return x;
}

// With the NUL that ends it.
std::string c_string(const std::string& content, const char* filename) {
  if (content.find('\0') != std::string::npos)
    fail(Error::argument, "\"{}\" has {}, which C cannot hold", filename, io::shown(content));
  return content + '\0';
}

// One block has the struct, its lists, and their strings.
kiln_safetensors* packed(const io::SafetensorsReader& reader, std::vector<OwnedHandle> handles,
                         const char* filename) {
  std::string strings;
  for (const io::TensorEntry& tensor : reader.entries()) strings += c_string(tensor.key, filename);
  for (const auto& pair : reader.metadata()) strings += c_string(pair.first, filename);
  for (const auto& pair : reader.metadata()) strings += c_string(pair.second, filename);
  const size_t count = handles.size();
  const size_t pairs = reader.metadata().size();
  const size_t start = sizeof(kiln_safetensors) + 2 * (count + pairs) * sizeof(void*);
  char* block = allocated_text(strings.insert(0, start, '\0'));
  char* lists = block + sizeof(kiln_safetensors);
  auto* arrays = reinterpret_cast<af_array*>(lists);
  auto* texts = reinterpret_cast<const char**>(lists + count * sizeof(af_array));
  for (size_t at = 0; at < count; ++at) arrays[at] = handles[at].release();
  for (const char* next = block + start; const char*& each : std::span(texts, count + 2 * pairs))
    each = std::exchange(next, next + std::strlen(next) + 1);
  return new (block)
      kiln_safetensors{count, texts, arrays, pairs, texts + count, texts + count + pairs};
}

}  // namespace

af_err af_save_array(int* index, const char* key, af_array arr, const char* filename, bool append) {
  return entry(index, [&] {
    return io::save_array(file_named(filename), to_text(key, "key"), held(arr).array(), append);
  });
}

af_err af_read_array_index(af_array* out, const char* filename, unsigned index) {
  return entry(out, [&] { return io::read_array(active_device(), file_named(filename), index); });
}

af_err af_read_array_key(af_array* out, const char* filename, const char* key) {
  return entry(out, [&] {
    return io::read_array(active_device(), file_named(filename), to_text(key, "key"));
  });
}

af_err af_read_array_key_check(int* index, const char* filename, const char* key) {
  return entry(index, [&] {
    return io::find_array(file_named(filename), to_text(key, "key")).value_or(-1);
  });
}

af_err kiln_load(af_array* out, const char* filename) {
  return entry(out, [&] {
    const std::filesystem::path path = file_named(filename);
    if (io::is_safetensors(path)) {
      io::SafetensorsReader reader(path);
      return wrap(read_tensor(reader, reader.only_entry(), KILN_AXES_SAME));
    }
    return io::is_zip(path) ? wrap_either(io::read_npz(active_device(), path, dim_count))
                            : wrap(io::read_npy(active_device(), path, dim_count));
  });
}

af_err kiln_load_key(af_array* out, const char* filename, const char* key) {
  return entry(out, [&] {
    const std::filesystem::path path = file_named(filename);
    const std::string_view wanted = to_text(key, "key");
    if (!io::is_safetensors(path)) return io::read_npz(active_device(), path, wanted, dim_count);
    io::SafetensorsReader reader(path);
    return read_tensor(reader, reader.entry(wanted), KILN_AXES_SAME);
  });
}

af_err kiln_list_keys(char** keys, size_t* count, const char* filename) {
  return entry(keys, [&] {
    require_pointer(count, "count");
    const std::filesystem::path path = file_named(filename);
    std::vector<std::string> found;
    if (io::is_safetensors(path)) {
      const io::SafetensorsReader reader(path);
      for (const io::TensorEntry& tensor : reader.entries()) found.push_back(tensor.key);
    } else {
      found = io::keys_of_npz(path);
    }
    std::string all;
    for (const std::string& key : found) all += c_string(key, filename);
    char* result = allocated_text(all);
    *count = found.size();
    return result;
  });
}

af_err kiln_save(const char* filename, af_array in) {
  return entry([&] {
    const Array x = without_trailing_ones(held(in, "in").array());
    io::write_npy(file_named(filename), x);
  });
}

af_err kiln_load_safetensors(kiln_safetensors** out, const char* filename, kiln_axes axes) {
  return entry(out, [&] {
    check_file_axes(axes);
    io::SafetensorsReader reader(file_named(filename));
    for (const io::TensorEntry& tensor : reader.entries()) reader.check_readable(tensor, dim_count);
    std::vector<OwnedHandle> handles;
    for (const io::TensorEntry& tensor : reader.entries())
      handles.push_back(OwnedHandle(wrap(read_tensor(reader, tensor, axes))));
    return packed(reader, std::move(handles), filename);
  });
}

af_err kiln_save_safetensors(const char* filename, const kiln_safetensors* in, kiln_axes axes) {
  return entry([&] {
    require_pointer(in, "in");
    check_file_axes(axes);
    std::vector<io::NamedArray> arrays;
    for (size_t at = 0; at < in->count; ++at) {
      require_pointer(in->keys, "in->keys");
      require_pointer(in->arrays, "in->arrays");
      const Array x = without_trailing_ones(held(in->arrays[at], "an array").array());
      arrays.push_back({std::string(to_text(in->keys[at], "a key")), with_file_axes(x, axes)});
    }
    io::Metadata metadata;
    for (size_t at = 0; at < in->metadata_count; ++at) {
      require_pointer(in->metadata_keys, "in->metadata_keys");
      require_pointer(in->metadata_values, "in->metadata_values");
      const std::string_view key = to_text(in->metadata_keys[at], "a key of the metadata");
      if (!metadata.emplace(key, to_text(in->metadata_values[at], "a text of the metadata")).second)
        fail(Error::argument, "the metadata have the key {} twice", io::shown(key));
    }
    io::write_safetensors(file_named(filename), std::move(arrays), metadata);
  });
}

af_err kiln_read_matrix_market(af_array* out, const char* filename, af_dtype precision) {
  return entry(out, [&] {
    if (precision != f32 && precision != f64)
      fail(Error::type, "precision is {}, but must be f32 or f64", to_dtype(precision));
    return wrap_either(
        io::read_matrix_market(active_device(), file_named(filename), to_dtype(precision)));
  });
}
