#include <turbojpeg.h>

#include <charconv>
#include <memory>

#include "base/error.h"
#include "io/image/codec.h"
#include "io/image/jpeg_segments.h"
#include "loader/library.h"
#include "platform/native.h"

namespace kiln::io {
namespace {

constexpr int quality = 100;
constexpr Index longest_side = 65500;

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
  // From version 3.
  int (*get)(tjhandle, int) = library.optional_function<int(tjhandle, int)>("tj3Get");
};

const TurboJpeg& turbojpeg() {
  static const auto* const instance = open_imports<TurboJpeg>(
      is_windows ? LibraryRequest{"libjpeg-turbo",
                                  {"libturbojpeg.dll", "turbojpeg.dll"},
                                  "Copy it from Kiln's lib folder"}
                 : LibraryRequest{"libjpeg-turbo",
                                  {"libturbojpeg.so.0"},
                                  "Install libturbojpeg0 (libturbojpeg on Ubuntu)"});
  return *instance;
}

using Codec = std::unique_ptr<void, int (*)(tjhandle)>;

void check(int status, const Codec& codec) {
  if (status != 0)
    fail(Error::runtime, "libjpeg-turbo reports: {}", turbojpeg().tjGetErrorStr2(codec.get()));
}

// Whether the warning is only of zeros between the last scan and the end marker. Damage also leaves
// bytes over, but those are not zeros, or are zeros that the decoder has partly used.
bool is_final_padding(std::string_view warning, std::string_view file) {
  constexpr std::string_view start = "Corrupt JPEG data: ";
  constexpr size_t read_ahead = 16;
  if (!warning.starts_with(start) || !warning.ends_with(" extraneous bytes before marker 0xd9"))
    return false;
  size_t unread = 0;
  std::from_chars(warning.data() + start.size(), warning.data() + warning.size(), unread);
  file.remove_suffix(2);
  const size_t zeros = file.size() - 1 - file.find_last_not_of('\0');
  return unread <= zeros && zeros <= unread + read_ahead;
}

}  // namespace

void open_jpeg_library() { turbojpeg(); }

Picture decode_jpeg(std::string_view original, bool prefer_grey) {
  const TurboJpeg& api = turbojpeg();
  const std::string file = with_regular_segments(original);
  const Codec codec(api.tjInitDecompress(), api.tjDestroy);
  const auto* bytes = reinterpret_cast<const unsigned char*>(file.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  const int status = api.tjDecompressHeader3(codec.get(), bytes, file.size(), &width, &height,
                                             &subsampling, &colours);
  // A subsampling that has no name counts as a failure here, and yet it can be decoded.
  if (subsampling >= 0) check(status, codec);
  // Version 3 then leaves the colours untold.
  constexpr int colour_space_parameter = 8;
  if (subsampling < 0 && api.get != nullptr) colours = api.get(codec.get(), colour_space_parameter);
  // A size that was never read is 0 here, or -1 from version 3.
  if (width <= 0) fail(Error::runtime, "the JPEG data ends before its image");
  const bool has_inks = colours == TJCS_CMYK || colours == TJCS_YCCK;
  const int format = has_inks                              ? TJPF_CMYK
                     : prefer_grey || colours == TJCS_GRAY ? TJPF_GRAY
                                                           : TJPF_RGB;
  Picture picture(width, height, tjPixelSize[format]);
  const auto decompress = [&](const Codec& with, int flags) {
    return api.tjDecompress2(with.get(), bytes, file.size(), picture.row(0), width, 0, height,
                             format, flags | TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS);
  };
  if (decompress(codec, TJFLAG_STOPONWARNING) != 0) {
    const std::string warning = api.tjGetErrorStr2(codec.get());
    if (!is_final_padding(warning, file))
      fail(Error::runtime, "libjpeg-turbo reports: {}", warning);
    // A progressive file has no pixels until its end has been read.
    const Codec lenient(api.tjInitDecompress(), api.tjDestroy);
    const int outcome = decompress(lenient, 0);
    if (api.tjGetErrorStr2(lenient.get()) != warning) check(outcome, lenient);
  }
  // Photoshop stores inks inverted, and other programs follow it.
  if (has_inks) return without_inks(picture, true);
  return picture;
}

std::string encode_jpeg(const Picture& picture) {
  picture.require_type("JPEG", {DType::u8});
  if (std::max(picture.width, picture.height) > longest_side) {
    fail(Error::size, "it is {} by {} pixels, but a side of a JPEG image has at most {}",
         picture.width, picture.height, longest_side);
  }
  const TurboJpeg& api = turbojpeg();
  const Codec codec(api.tjInitCompress(), api.tjDestroy);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  const int format = picture.channels == 1   ? TJPF_GRAY
                     : picture.channels == 3 ? TJPF_RGB
                                             : TJPF_RGBX;
  const int status = api.tjCompress2(codec.get(), picture.row(0), static_cast<int>(picture.width),
                                     0, static_cast<int>(picture.height), format, &bytes, &size,
                                     picture.channels == 1 ? TJSAMP_GRAY : TJSAMP_444, quality,
                                     TJFLAG_ACCURATEDCT);
  const std::unique_ptr<unsigned char, void (*)(unsigned char*)> owner(bytes, api.tjFree);
  check(status, codec);
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace kiln::io
