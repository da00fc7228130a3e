// Image formats, on the host. Each library is opened at first use. Damaged pixels are an error.
#pragma once

#include <string>
#include <string_view>

#include "io/image/picture.h"

namespace kiln::io {

void open_png_library();
Picture decode_png(std::string_view file);
std::string encode_png(const Picture& picture);

void open_jpeg_library();
Picture decode_jpeg(std::string_view file, bool prefer_grey);
std::string encode_jpeg(const Picture& picture);

void open_tiff_library();
Picture decode_tiff(std::string_view file);
std::string encode_tiff(const Picture& picture);

void open_webp_library();
Picture decode_webp(std::string_view file);

void open_gif_library();
Picture decode_gif(std::string_view file);

void open_jpeg2000_library();
Picture decode_jpeg2000(std::string_view file);

// The values are those of FREE_IMAGE_FORMAT.
enum class FreeImageFormat { tga = 17, psd = 20, hdr = 26, exr = 29 };
void open_freeimage();
Picture decode_with_freeimage(std::string_view file, FreeImageFormat format);

Picture decode_bmp(std::string_view file);
std::string encode_bmp(const Picture& picture);

// PBM, PGM, PPM, PAM and PFM.
Picture decode_pnm(std::string_view file);
std::string encode_pnm(const Picture& picture);  // PGM or PPM.
std::string encode_pam(const Picture& picture);
std::string encode_pfm(const Picture& picture);

}  // namespace kiln::io
