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

size_t getSizeOf(dtype type) { return fetch(af_get_size_of, type); }

}  // namespace af
