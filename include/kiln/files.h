/* Other programs' files. */
#pragma once

#include <af/defines.h>

/* How a row-major file's axes become dims. With SAME, element [i, j] there is element (i, j) here.
   With REVERSED it is element (j, i), so the elements keep their order in memory. */
typedef AF_ENUM{KILN_AXES_SAME = 0, KILN_AXES_REVERSED = 1} kiln_axes;

/* What a safetensors file holds: arrays under keys, and texts under keys. All strings are UTF-8. */
typedef struct {
  size_t count;
  const char* const* keys;
  const af_array* arrays;
  size_t metadata_count;
  const char* const* metadata_keys;
  const char* const* metadata_values;
} kiln_safetensors;

AF_BEGIN_C

/* Reads NumPy's .npy, in either order and either endianness, with up to four axes. Element [i, j]
   there is element (i, j) here. It also reads a .npz or safetensors file that holds one array, and
   gives a CSR matrix for one from SciPy's save_npz. */
AFAPI af_err kiln_load(af_array* out, const char* filename);

/* Reads one array of a .npz or safetensors file, by the name under which it was saved. */
AFAPI af_err kiln_load_key(af_array* out, const char* filename, const char* key);

/* The keys of a .npz or safetensors file, in the file's order. In C there are `count` strings, each
   after the NUL of the one before, and af_free_host(*keys) frees them all. */
AFAPI af_err kiln_list_keys(char** keys, size_t* count, const char* filename);

/* Writes .npy. Trailing dims of 1 are left out of the shape. A failed save leaves the file as it
   was. */
AFAPI af_err kiln_save(const char* filename, af_array in);

/* Reads all of a safetensors file, whose arrays have up to four axes. In C, release each array, and
   then af_free_host(*out) frees the rest. */
AFAPI af_err kiln_load_safetensors(kiln_safetensors** out, const char* filename, kiln_axes axes);

/* Writes a safetensors file, which holds every type but c64. An array's trailing dims of 1 are left
   out of its shape. A failed save leaves the file as it was. */
AFAPI af_err kiln_save_safetensors(const char* filename, const kiln_safetensors* in,
                                   kiln_axes axes);

/* Reads Matrix Market, plain or gzipped. A coordinate file gives a CSR matrix, and an array file a
   dense one. `precision` is f32 or f64, and a complex file gives its complex form. */
AFAPI af_err kiln_read_matrix_market(af_array* out, const char* filename, af_dtype precision);

/* As af_load_image_native, from the bytes of an image file on the host. */
AFAPI af_err kiln_decode_image(af_array* out, const void* data, size_t bytes);

AF_END_C

#ifdef __cplusplus
#include <af/array.h>

#include <map>
#include <string>
#include <vector>

namespace kiln {

AFAPI af::array load(const std::string& filename);
AFAPI af::array load(const std::string& filename, const std::string& key);
AFAPI std::vector<std::string> list_keys(const std::string& filename);
AFAPI void save(const std::string& filename, const af::array& in);
AFAPI af::array read_matrix_market(const std::string& filename, af::dtype precision = f32);
AFAPI af::array decode_image(const void* data, size_t bytes);

// See kiln_safetensors.
struct safetensors {
  std::map<std::string, af::array> arrays;
  std::map<std::string, std::string> metadata;
};
AFAPI safetensors load_safetensors(const std::string& filename, kiln_axes axes = KILN_AXES_SAME);
AFAPI void save_safetensors(const std::string& filename, const safetensors& in,
                            kiln_axes axes = KILN_AXES_SAME);

}  // namespace kiln
#endif
