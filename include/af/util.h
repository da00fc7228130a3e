/* Printing, files of arrays, versions and sizes. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* Prints the dims and the elements. `exp` is the title, and `precision` the number of decimal
   places. */
AFAPI af_err af_print_array(af_array arr);
AFAPI af_err af_print_array_gen(const char* exp, af_array arr, int precision);

/* The same as text, which is freed with af_free_host. Without `transpose`, each line is a
   column. */
AFAPI af_err af_array_to_string(char** output, const char* exp, af_array arr, int precision,
                                bool transpose);

/* Writes an array to a file under a key, after those there if `append`. `index` gets its place in
   the file. A failed save leaves the file's arrays as they were. */
AFAPI af_err af_save_array(int* index, const char* key, af_array arr, const char* filename,
                           bool append);

/* Reads a saved array, by its place or its key. If a key repeats, the first is found. The check
   gives the key's place, or -1 if it is not there. */
AFAPI af_err af_read_array_index(af_array* out, const char* filename, unsigned index);
AFAPI af_err af_read_array_key(af_array* out, const char* filename, const char* key);
AFAPI af_err af_read_array_key_check(int* index, const char* filename, const char* key);

/* The pattern for a new function. It adds `in` to itself. */
AFAPI af_err af_example_function(af_array* out, af_array in, af_someenum_t param);

/* It has no effect. Kiln's messages name the call and its arguments, and never have a stack
   trace. */
AFAPI af_err af_set_enable_stacktrace(int is_enabled);

/* The release of ArrayFire whose interface this is, and Kiln's own. */
AFAPI af_err af_get_version(int* major, int* minor, int* patch);
AFAPI const char* af_get_revision(void);

/* The bytes in one element. */
AFAPI af_err af_get_size_of(size_t* size, af_dtype type);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

// As af_print_array_gen.
AFAPI void print(const char* exp, const array& arr);
AFAPI void print(const char* exp, const array& arr, int precision);

// As af_array_to_string.
AFAPI void toString(char** output, const char* exp, const array& arr, int precision = 4,
                    bool transpose = true);
AFAPI const char* toString(const char* exp, const array& arr, int precision = 4,
                           bool transpose = true);

AFAPI int saveArray(const char* key, const array& arr, const char* filename, bool append = false);

// As af_read_array_index, af_read_array_key and af_read_array_key_check.
AFAPI array readArray(const char* filename, unsigned index);
AFAPI array readArray(const char* filename, const char* key);
AFAPI int readArrayCheck(const char* filename, const char* key);

AFAPI array exampleFunction(const array& in, af_someenum_t param);
AFAPI size_t getSizeOf(dtype type);

}  // namespace af

// af_print(array) or af_print(array, precision), with the expression as the title.
#define AF_PRINT1(exp) af::print(#exp, exp);
#define AF_PRINT2(exp, precision) af::print(#exp, exp, precision);
#define GET_PRINT_MACRO(first, second, name, ...) name
// Without this, Visual Studio passes on __VA_ARGS__ as one argument.
#define AF_RESCAN(tokens) tokens
#define af_print(...) \
  AF_RESCAN(AF_RESCAN(GET_PRINT_MACRO(__VA_ARGS__, AF_PRINT2, AF_PRINT1, unused))(__VA_ARGS__))
#endif
