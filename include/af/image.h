/* PNG and JPEG files. An image is height by width by channels, with the top row first. */
#pragma once

#include <af/defines.h>

AF_BEGIN_C

/* Gives f32, in the file's own range. */
AFAPI af_err af_load_image(af_array* out, const char* filename, bool isColor);

/* Writes 8 bits. Samples up to 1 are multiplied by 255, and 16-bit ones divided by 257. */
AFAPI af_err af_save_image(const char* filename, af_array in);

/* These keep the type, the channels and the values. */
AFAPI af_err af_load_image_native(af_array* out, const char* filename);
AFAPI af_err af_save_image_native(const char* filename, af_array in);

AFAPI af_err af_is_image_io_available(bool* out);

AF_END_C

#ifdef __cplusplus

namespace af {

class array;

AFAPI array loadImage(const char* filename, bool is_color = false);

AFAPI void saveImage(const char* filename, const array& in);

AFAPI array loadImageNative(const char* filename);
AFAPI void saveImageNative(const char* filename, const array& in);

AFAPI bool isImageIOAvailable();

}  // namespace af
#endif
