#include <turbojpeg.h>

#include <memory>

#include "base/error.h"
#include "base/library.h"
#include "ops/image/codec.h"

namespace kiln::ops {
namespace {

constexpr int quality = 90;

struct TurboJpeg {
  Library library;
  KILN_IMPORT(tjInitDecompress);
  KILN_IMPORT(tjInitCompress);
  KILN_IMPORT(tjDestroy);
  KILN_IMPORT(tjGetErrorStr2);
  KILN_IMPORT(tjDecompressHeader3);
  KILN_IMPORT(tjDecompress2);
  KILN_IMPORT(tjCompress2);
  KILN_IMPORT(tjFree);
};

const TurboJpeg& turbojpeg() {
  static const auto* const instance = open_imports<TurboJpeg>(
      {"libjpeg-turbo", {"libturbojpeg.so.0"}, "Install libturbojpeg0 (libturbojpeg on Ubuntu)"});
  return *instance;
}

using Codec = std::unique_ptr<void, int (*)(tjhandle)>;

void check(int status, const Codec& codec) {
  if (status != 0)
    fail(Error::runtime, "libjpeg-turbo reports: {}", turbojpeg().tjGetErrorStr2(codec.get()));
}

}  // namespace

void open_jpeg_library() { turbojpeg(); }

Picture decode_jpeg(const std::string& file, bool as_grey) {
  const TurboJpeg& api = turbojpeg();
  const Codec codec(api.tjInitDecompress(), api.tjDestroy);
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  check(api.tjDecompressHeader3(codec.get(), bytes, file.size(), &width, &height, &subsampling,
                                &colours),
        codec);
  Picture picture = {width, height, as_grey || colours == TJCS_GRAY ? 1 : 3};
  picture.allocate();
  check(api.tjDecompress2(codec.get(), bytes, file.size(), picture.samples.data(), width, 0, height,
                          picture.channels == 1 ? TJPF_GRAY : TJPF_RGB,
                          TJFLAG_STOPONWARNING | TJFLAG_ACCURATEDCT),
        codec);
  return picture;
}

std::string encode_jpeg(const Picture& picture) {
  if (picture.type != DType::u8) fail(Error::type, "JPEG holds u8 samples, not {}", picture.type);
  const TurboJpeg& api = turbojpeg();
  const Codec codec(api.tjInitCompress(), api.tjDestroy);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  const int format = picture.channels == 1   ? TJPF_GRAY
                     : picture.channels == 3 ? TJPF_RGB
                                             : TJPF_RGBX;
  const int status = api.tjCompress2(
      codec.get(), picture.samples.data(), static_cast<int>(picture.width), 0,
      static_cast<int>(picture.height), format, &bytes, &size,
      picture.channels == 1 ? TJSAMP_GRAY : TJSAMP_444, quality, TJFLAG_ACCURATEDCT);
  const std::unique_ptr<unsigned char, void (*)(unsigned char*)> owner(bytes, api.tjFree);
  check(status, codec);
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace kiln::ops
