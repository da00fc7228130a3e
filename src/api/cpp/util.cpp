#include <memory>

#include "api/cpp/calls.h"

namespace af {

using namespace calls;

void print(const char* exp, const array& arr) { print(exp, arr, 4); }
void print(const char* exp, const array& arr, int precision) {
  call(af_print_array_gen, exp, arr, precision);
}

void toString(char** output, const char* exp, const array& arr, int precision, bool transpose) {
  call(af_array_to_string, output, exp, arr, precision, transpose);
}

const char* toString(const char* exp, const array& arr, int precision, bool transpose) {
  return fetch(af_array_to_string, exp, arr, precision, transpose);
}

int saveArray(const char* key, const array& arr, const char* filename, bool append) {
  return fetch(af_save_array, key, arr, filename, append);
}
array readArray(const char* filename, unsigned index) {
  return make(af_read_array_index, filename, index);
}
array readArray(const char* filename, const char* key) {
  return make(af_read_array_key, filename, key);
}
int readArrayCheck(const char* filename, const char* key) {
  return fetch(af_read_array_key_check, filename, key);
}

array exampleFunction(const array& in, af_someenum_t param) {
  return make(af_example_function, in, param);
}
size_t getSizeOf(dtype type) { return fetch(af_get_size_of, type); }

}  // namespace af

af::array kiln::load(const std::string& filename) {
  return af::calls::make(kiln_load, filename.c_str());
}
af::array kiln::load(const std::string& filename, const std::string& key) {
  return af::calls::make(kiln_load_key, filename.c_str(), key.c_str());
}
std::vector<std::string> kiln::list_keys(const std::string& filename) {
  char* next = nullptr;
  size_t count = 0;
  af::calls::call(kiln_list_keys, &next, &count, filename.c_str());
  const std::unique_ptr<char, af_err (*)(void*)> owner(next, af_free_host);
  std::vector<std::string> keys;
  while (keys.size() < count) next += keys.emplace_back(next).size() + 1;
  return keys;
}
void kiln::save(const std::string& filename, const af::array& in) {
  af::calls::call(kiln_save, filename.c_str(), in);
}
kiln::safetensors kiln::load_safetensors(const std::string& filename, kiln_axes axes) {
  const auto release = [](kiln_safetensors* content) {
    for (size_t at = 0; at < content->count; ++at) af_release_array(content->arrays[at]);
    af_free_host(content);
  };
  const std::unique_ptr<kiln_safetensors, decltype(release)> content(
      af::calls::fetch(kiln_load_safetensors, filename.c_str(), axes), release);
  safetensors found;
  for (size_t at = 0; at < content->count; ++at)
    found.arrays.emplace(content->keys[at], af::calls::make(af_retain_array, content->arrays[at]));
  for (size_t at = 0; at < content->metadata_count; ++at)
    found.metadata.emplace(content->metadata_keys[at], content->metadata_values[at]);
  return found;
}
void kiln::save_safetensors(const std::string& filename, const safetensors& in, kiln_axes axes) {
  const auto whole = [](const std::string& text) {
    if (text.find('\0') != std::string::npos)
      af::calls::refuse(AF_ERR_ARG, "save_safetensors: a key or a text of metadata has a NUL");
    return text.c_str();
  };
  std::vector<const char*> keys, metadata_keys, metadata_values;
  std::vector<af_array> arrays;
  for (const auto& [key, array] : in.arrays) {
    keys.push_back(whole(key));
    arrays.push_back(array.get());
  }
  for (const auto& [key, value] : in.metadata) {
    metadata_keys.push_back(whole(key));
    metadata_values.push_back(whole(value));
  }
  const kiln_safetensors content = {keys.size(),          keys.data(),
                                    arrays.data(),        metadata_keys.size(),
                                    metadata_keys.data(), metadata_values.data()};
  af::calls::call(kiln_save_safetensors, filename.c_str(), &content, axes);
}
af::array kiln::read_matrix_market(const std::string& filename, af::dtype precision) {
  return af::calls::make(kiln_read_matrix_market, filename.c_str(), precision);
}
af::array kiln::decode_image(const void* data, size_t bytes) {
  return af::calls::make(kiln_decode_image, data, bytes);
}
