#include "ops/image/files.h"

#include <locale>

#include "base/error.h"
#include "base/file.h"
#include "graph/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/image/codec.h"

namespace kiln::ops {
namespace {

constexpr Index most_pixels = Index{1} << 30;

template <class Work>
auto naming(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const Failure& failure) {
    fail(failure.code(), "\"{}\": {}", path.string(), failure.what());
  }
}

}  // namespace

void Picture::allocate() {
  if (width < 1 || height < 1 || width > most_pixels / height) {
    fail(Error::size, "it is {} by {} pixels, but an image has from 1 to 2^30", width, height);
  }
  samples.resize(row_bytes() * height);
}

bool has_image_libraries() {
  bool has_all = true;
  for (const auto open : {open_png_library, open_jpeg_library}) {
    try {
      open();
    } catch (const Failure&) {
      has_all = false;
    }
  }
  return has_all;
}

Array read_image(Device& device, const std::filesystem::path& path, bool prefer_grey) {
  const std::string file = read_file(path);
  const Picture picture = naming(path, [&] {
    if (file.starts_with("\x89PNG")) return decode_png(file);
    if (file.starts_with("\xff\xd8")) return decode_jpeg(file, prefer_grey);
    fail(Error::not_supported, "it is neither a PNG nor a JPEG file");
  });
  const Shape shape = {picture.channels, picture.width, picture.height, 1};
  return permute(upload(device, picture.type, shape, picture.samples.data()), {2, 1, 0, 3});
}

void write_image(const std::filesystem::path& path, const Array& image) {
  const Index channels = image.size(2);
  if ((channels != 1 && channels != 3 && channels != 4) || image.size(3) != 1) {
    fail(Error::size, "the image is {}, but must be one picture with 1, 3 or 4 channels", image);
  }
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = std::tolower(letter, std::locale::classic());
  replace_file(
      path, naming(path, [&] {
        if (extension != ".png" && extension != ".jpg" && extension != ".jpeg") {
          fail(Error::not_supported, "the name must end in .png, .jpg or .jpeg");
        }
        Picture picture = {image.size(1), image.size(0), static_cast<int>(channels), image.type()};
        picture.allocate();
        download(permute(image, {2, 1, 0, 3}), picture.samples.data());
        return extension == ".png" ? encode_png(picture) : encode_jpeg(picture);
      }));
}

}  // namespace kiln::ops
