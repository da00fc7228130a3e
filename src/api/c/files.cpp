#include "kiln/files.h"

#include "af/util.h"
#include "api/c/entry.h"
#include "api/c/sparse_handles.h"
#include "backends/registry.h"
#include "io/array_file.h"
#include "io/matrix_market.h"
#include "io/npy.h"
#include "io/npz.h"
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
    return io::is_zip(path) ? wrap_either(io::read_npz(active_device(), path, dim_count))
                            : wrap(io::read_npy(active_device(), path, dim_count));
  });
}

af_err kiln_load_key(af_array* out, const char* filename, const char* key) {
  return entry(out, [&] {
    return io::read_npz(active_device(), file_named(filename), to_text(key, "key"), dim_count);
  });
}

af_err kiln_list_keys(char** keys, size_t* count, const char* filename) {
  return entry(keys, [&] {
    require_pointer(count, "count");
    const std::vector<std::string> found = io::keys_of_npz(file_named(filename));
    std::string all;
    for (const std::string& key : found) all += key + '\0';
    char* result = allocated_text(all);
    *count = found.size();
    return result;
  });
}

af_err kiln_save(const char* filename, af_array in) {
  return entry([&] {
    const Array& x = held(in, "in").array();
    const Index* end = x.shape().end();
    while (end > x.shape().begin() + 1 && end[-1] == 1) --end;
    io::write_npy(file_named(filename), reshape(x, {x.shape().begin(), end}));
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
