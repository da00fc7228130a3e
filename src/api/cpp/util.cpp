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
af::array kiln::read_matrix_market(const std::string& filename, af::dtype precision) {
  return af::calls::make(kiln_read_matrix_market, filename.c_str(), precision);
}
af::array kiln::decode_image(const void* data, size_t bytes) {
  return af::calls::make(kiln_decode_image, data, bytes);
}
