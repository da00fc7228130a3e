/* Printing, versions and sizes. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* `exp` is the title. */
AFAPI af_err af_print_array(af_array arr);
AFAPI af_err af_print_array_gen(const char* exp, af_array arr, int precision);

/* The text is freed with af_free_host. */
AFAPI af_err af_array_to_string(char** output, const char* exp, af_array arr, int precision,
                                bool transpose);

AFAPI af_err af_get_version(int* major, int* minor, int* patch);
AFAPI const char* af_get_revision(void);
AFAPI af_err af_get_size_of(size_t* size, af_dtype type);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI void print(const char* exp, const array& arr);
AFAPI void print(const char* exp, const array& arr, int precision);

AFAPI void toString(char** output, const char* exp, const array& arr, int precision = 4,
                    bool transpose = true);
AFAPI const char* toString(const char* exp, const array& arr, int precision = 4,
                           bool transpose = true);

AFAPI size_t getSizeOf(dtype type);

}  // namespace af

// af_print(array) or af_print(array, precision), with the expression as the title.
#define AF_PRINT1(exp) af::print(#exp, exp);
#define AF_PRINT2(exp, precision) af::print(#exp, exp, precision);
#define GET_PRINT_MACRO(first, second, name, ...) name
#define af_print(...) GET_PRINT_MACRO(__VA_ARGS__, AF_PRINT2, AF_PRINT1, unused)(__VA_ARGS__)
#endif
