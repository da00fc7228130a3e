#include "ops/image/files.h"

#include <locale>

#include "base/error.h"
#include "base/file.h"
#include "graph/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/image/codec.h"

namespace kiln::ops {
namespace {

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

ImageFormat format_of_content(std::string_view start) {
  if (start.starts_with("\x89PNG")) return ImageFormat::png;
  if (start.starts_with("\xff\xd8")) return ImageFormat::jpeg;
  if (start.starts_with("BM")) return ImageFormat::bmp;
  for (const std::string_view mark : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (start.starts_with(mark)) return ImageFormat::tiff;
  }
  if (start.starts_with('P') && start.find_first_of("1234567fF") == 1 &&
      start.find_first_of(" \t\r\n#") == 2)
    return ImageFormat::pnm;
  if (start.empty()) fail(Error::runtime, "it is empty");
  fail(Error::not_supported, "it is not a PNG, JPEG, BMP, TIFF or PNM file");
}

ImageFormat format_of_name(const std::filesystem::path& path) {
  using enum ImageFormat;
  constexpr std::array<std::pair<std::string_view, ImageFormat>, 12> formats = {{{".png", png},
                                                                                 {".jpg", jpeg},
                                                                                 {".jpeg", jpeg},
                                                                                 {".jpe", jpeg},
                                                                                 {".bmp", bmp},
                                                                                 {".tif", tiff},
                                                                                 {".tiff", tiff},
                                                                                 {".pgm", pnm},
                                                                                 {".ppm", pnm},
                                                                                 {".pnm", pnm},
                                                                                 {".pam", pam},
                                                                                 {".pfm", pfm}}};
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = std::tolower(letter, std::locale::classic());
  std::vector<std::string_view> known;
  for (const auto& [ending, format] : formats) {
    if (ending == extension) return format;
    known.push_back(ending);
  }
  fail(Error::not_supported, "the name must end in one of: {}", joined(known, " "));
}

Picture decode(std::string_view file, bool prefer_grey) {
  switch (format_of_content(file)) {
    case ImageFormat::png: return decode_png(file);
    case ImageFormat::jpeg: return decode_jpeg(file, prefer_grey);
    case ImageFormat::bmp: return decode_bmp(file);
    case ImageFormat::tiff: return decode_tiff(file);
    default: return decode_pnm(file);
  }
}

}  // namespace

bool has_image_libraries() {
  const bool has_png = opens(open_png_library);
  const bool has_jpeg = opens(open_jpeg_library);
  opens(open_tiff_library);
  return has_png && has_jpeg;
}

Array decode_image(Device& device, std::string_view file, bool prefer_grey) {
  const Picture picture = decode(file, prefer_grey);
  const Shape shape = {picture.channels, picture.width, picture.height, 1};
  const Array image = permute(upload(device, picture.type, shape, picture.row(0)), {2, 1, 0, 3});
  if (picture.channels != 2) return image;
  return join(std::array{tile(slice(image, 2, {0, 1}), {1, 1, 3, 1}), slice(image, 2, {1, 1})}, 2);
}

Array read_image(Device& device, const std::filesystem::path& path, bool prefer_grey) {
  File file(path, "rb");
  std::string content;
  // Some other file, which may be huge, is refused by its start.
  file.read_more(content, 16);
  naming(path, [&] { format_of_content(content); });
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

}  // namespace kiln::ops
