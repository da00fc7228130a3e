#include "af/util.h"

#include "api/c/entry.h"
#include "ops/maths/maths.h"

using namespace kiln;
using namespace kiln::api;

af_err af_get_version(int* major, int* minor, int* patch) {
  return entry([&] {
    for (const int* output : {major, minor, patch}) require_pointer(output, "an output");
    *major = AF_VERSION_MAJOR;
    *minor = AF_VERSION_MINOR;
    *patch = AF_VERSION_PATCH;
  });
}

const char* af_get_revision() { return "Kiln " KILN_VERSION; }

af_err af_get_size_of(size_t* size, af_dtype type) {
  return entry(size, [&] { return size_of(to_dtype(type)); });
}

af_err af_example_function(af_array* out, af_array in, af_someenum_t param) {
  return entry(out, [&] {
    if (param != AF_ID) refuse_enum("param", param, "af_someenum_t");
    const Array x = unwrap(in);
    return ops::operator+(x, x);
  });
}

af_err af_set_enable_stacktrace(int /*is_enabled*/) { return AF_SUCCESS; }
