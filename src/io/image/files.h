// Image files as arrays of height, width and channels, with the top row first.
#pragma once

#include <filesystem>

#include "exec/primitives.h"

namespace kiln::io {

// Those that can be written.
enum class ImageFormat { png, jpeg, bmp, tiff, pnm, pam, pfm };

// Whether the libraries of PNG and JPEG open.
bool has_image_libraries();
// Opens what it can of every format's, for the loader's records.
void try_image_libraries();

// The format is told by the content, and the type is the file's. `prefer_grey` asks a format that
// stores brightness apart from colour for that alone.
Array read_image(Device& device, const std::filesystem::path& path, bool prefer_grey);
Array decode_image(Device& device, std::string_view file, bool prefer_grey);

// The format is told by the extension. A failed write leaves the file as it was.
void write_image(const std::filesystem::path& path, const Array& image);
std::string encode_image(const Array& image, ImageFormat format);

}  // namespace kiln::io
