#include "io/image/files.h"

#include "base/error.h"
#include "exec/evaluate.h"
#include "io/image/codec.h"
#include "ops/data/arrange.h"
#include "platform/file.h"

namespace kiln::io {
namespace {

using namespace ops;

using namespace std::string_view_literals;

template <class Work>
auto naming(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    fail(failure.code(), "\"{}\": {}", path.string(), failure.what());
  }
}

bool opens(void (*open)()) {
  try {
    open();
    return true;
  } catch (const Failure&) {
    return false;
  }
}

// Enough to tell any format.
constexpr size_t signature_bytes = 18;

// TGA has no signature, but few values are allowed in its header.
bool is_tga(std::string_view start) {
  if (start.size() < signature_bytes) return false;
  const auto is_among = [&](size_t at, std::string_view values) {
    return values.find(start[at]) != std::string_view::npos;
  };
  const bool has_palette = start[1] == 1;
  return (has_palette || start[1] == 0) &&
         (is_among(2, "\x02\x03\x0a\x0b") || (has_palette && is_among(2, "\x01\x09"))) &&
         is_among(16, "\x08\x0f\x10\x18\x20");
}

std::function<Picture(std::string_view)> decoder_of(std::string_view start, bool prefer_grey) {
  const auto starts = [&](auto... marks) { return (start.starts_with(marks) || ...); };
  const auto freeimage = [](FreeImageFormat format) {
    return [=](std::string_view file) { return decode_with_freeimage(file, format); };
  };
  if (starts("\x89PNG")) return decode_png;
  if (starts("\xff\xd8"))
    return [=](std::string_view file) { return decode_jpeg(file, prefer_grey); };
  if (starts("BM")) return decode_bmp;
  if (starts("II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv)) return decode_tiff;
  if (starts('P') && start.find_first_of("1234567fF") == 1 && start.find_first_of(" \t\r\n#") == 2)
    return decode_pnm;
  if (starts("RIFF") && start.size() > 8 && start.substr(8, 4) == "WEBP") return decode_webp;
  if (starts("GIF87a", "GIF89a")) return decode_gif;
  if (starts("\0\0\0\x0cjP  "sv, "\xff\x4f\xff\x51")) return decode_jpeg2000;
  if (starts("8BPS")) return freeimage(FreeImageFormat::psd);
  if (starts("#?RADIANCE", "#?RGBE")) return freeimage(FreeImageFormat::hdr);
  if (starts("v/1\x01")) return freeimage(FreeImageFormat::exr);
  if (is_tga(start)) return freeimage(FreeImageFormat::tga);
  if (start.empty()) fail(Error::runtime, "it is empty");
  fail(Error::not_supported,
       "it is not a PNG, JPEG, BMP, TIFF, PNM, WebP, GIF, JPEG 2000, PSD, HDR, EXR or TGA file");
}

constexpr auto written_extensions =
    std::to_array<std::pair<std::string_view, ImageFormat>>({{".png", ImageFormat::png},
                                                             {".jpg", ImageFormat::jpeg},
                                                             {".jpeg", ImageFormat::jpeg},
                                                             {".jpe", ImageFormat::jpeg},
                                                             {".bmp", ImageFormat::bmp},
                                                             {".tif", ImageFormat::tiff},
                                                             {".tiff", ImageFormat::tiff},
                                                             {".pgm", ImageFormat::pnm},
                                                             {".ppm", ImageFormat::pnm},
                                                             {".pnm", ImageFormat::pnm},
                                                             {".pam", ImageFormat::pam},
                                                             {".pfm", ImageFormat::pfm}});
constexpr std::array other_extensions = {".jif", ".jfif", ".pbm",   ".webp", ".gif",
                                         ".jp2", ".j2k",  ".j2c",   ".psd",  ".psb",
                                         ".hdr", ".exr",  ".targa", ".tga"};

std::string extension_of(const std::filesystem::path& path) {
  return in_lower_case(path.extension().string());
}

ImageFormat format_of_name(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  std::vector<std::string_view> known;
  for (const auto& [ending, format] : written_extensions) {
    if (ending == extension) return format;
    known.push_back(ending);
  }
  fail(Error::not_supported, "the name must end in one of: {}", joined(known, " "));
}

// With no content to go by, the extension tells whether the format is known.
File open_image(const std::filesystem::path& path) try {
  return {path, "rb"};
} catch (const Failure& failure) {
  const std::string extension = extension_of(path);
  const auto is_it = [&](const auto& written) { return written.first == extension; };
  if (std::ranges::any_of(written_extensions, is_it) ||
      std::ranges::count(other_extensions, extension) > 0)
    throw;
  fail(Error::not_supported, "{}, and its extension is not an image's", failure.what());
}

}  // namespace

bool has_image_libraries() { return opens(open_png_library) && opens(open_jpeg_library); }

void try_image_libraries() {
  for (const auto open : {open_png_library, open_jpeg_library, open_tiff_library, open_webp_library,
                          open_gif_library, open_jpeg2000_library, open_freeimage})
    opens(open);
}

Array decode_image(Device& device, std::string_view file, bool prefer_grey) {
  const Picture picture = decoder_of(file, prefer_grey)(file);
  const Shape shape = {picture.channels, picture.width, picture.height, 1};
  const Array image = permute(upload(device, picture.type, shape, picture.row(0)), {2, 1, 0, 3});
  if (picture.channels != 2 || picture.has_plain_bands) return image;
  return join(std::array{tile(slice(image, 2, {0, 1}), {1, 1, 3, 1}), slice(image, 2, {1, 1})}, 2);
}

Array read_image(Device& device, const std::filesystem::path& path, bool prefer_grey) {
  File file = open_image(path);
  std::string content;
  // Some other file, which may be huge, is refused by its start.
  file.read_more(content, signature_bytes);
  naming(path, [&] { decoder_of(content, prefer_grey); });
  file.read_more(content);
  return naming(path, [&] { return decode_image(device, content, prefer_grey); });
}

std::string encode_image(const Array& image, ImageFormat format) {
  const Index channels = image.size(2);
  if ((channels != 1 && channels != 3 && channels != 4) || image.size(3) != 1) {
    fail(Error::size, "the image is {}, but must be one picture with 1, 3 or 4 channels", image);
  }
  Picture picture(image.size(1), image.size(0), static_cast<int>(channels), image.type());
  download(permute(image, {2, 1, 0, 3}), picture.row(0));
  switch (format) {
    case ImageFormat::png: return encode_png(picture);
    case ImageFormat::jpeg: return encode_jpeg(picture);
    case ImageFormat::bmp: return encode_bmp(picture);
    case ImageFormat::tiff: return encode_tiff(picture);
    case ImageFormat::pnm: return encode_pnm(picture);
    case ImageFormat::pam: return encode_pam(picture);
    default: return encode_pfm(picture);
  }
}

void write_image(const std::filesystem::path& path, const Array& image) {
  const std::string content =
      naming(path, [&] { return encode_image(image, format_of_name(path)); });
  replace_file(path, [&](File& file) {
    file.write(content);
    file.sync();
  });
}

}  // namespace kiln::io
