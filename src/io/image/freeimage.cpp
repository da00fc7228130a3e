// TGA, PSD, Radiance HDR and OpenEXR, through FreeImage.
#include <cstdio>
#include <memory>

#include "base/error.h"
#include "io/image/codec.h"
#include "io/image/screening.h"
#include "loader/library.h"
#include "platform/native.h"

namespace kiln::io {
namespace {

struct Stream {
  std::string_view content;
  size_t position = 0;
  bool was_overrun = false;
};

// As in <FreeImage.h>.
struct Io {
  unsigned (*read)(char*, unsigned size, unsigned count, Stream*);
  void* write;
  int (*seek)(Stream*, long offset, int origin);
  long (*tell)(Stream*);
};
enum ImageType {
  bytes = 1,
  grey16 = 2,
  grey_floats = 6,
  rgb16 = 9,
  rgba16,
  rgb_floats,
  rgba_floats
};
enum ColourType { white_is_zero, black_is_zero };
constexpr int header_only = 0x8000;

struct FreeImage {
  Library library;
  KILN_IMPORT_AS(FreeImage_GetVersion, const char*());
  KILN_IMPORT_AS(FreeImage_SetOutputMessageStdCall, void(void (*)(int, const char*)));
  KILN_IMPORT_AS(FreeImage_LoadFromHandle, void*(FreeImageFormat, const Io*, Stream*, int flags));
  KILN_IMPORT_AS(FreeImage_Unload, void(void*));
  KILN_IMPORT_AS(FreeImage_GetWidth, unsigned(void*));
  KILN_IMPORT_AS(FreeImage_GetHeight, unsigned(void*));
  KILN_IMPORT_AS(FreeImage_GetBPP, unsigned(void*));
  KILN_IMPORT_AS(FreeImage_GetRedMask, unsigned(void*));
  KILN_IMPORT_AS(FreeImage_GetImageType, ImageType(void*));
  KILN_IMPORT_AS(FreeImage_GetColorType, int(void*));
  KILN_IMPORT_AS(FreeImage_IsTransparent, int(void*));
  KILN_IMPORT_AS(FreeImage_ConvertToGreyscale, void*(void*));
  KILN_IMPORT_AS(FreeImage_ConvertTo24Bits, void*(void*));
  KILN_IMPORT_AS(FreeImage_ConvertTo32Bits, void*(void*));
  KILN_IMPORT_AS(FreeImage_GetScanLine, const unsigned char*(void*, int));

  std::string release() const { return FreeImage_GetVersion(); }
};

const FreeImage& freeimage() {
  static const auto* const instance = open_imports<FreeImage>(
      is_windows ? LibraryRequest{"FreeImage", {"FreeImage.dll"}, "Put its folder on PATH"}
                 : LibraryRequest{"FreeImage", {"libfreeimage.so.3"}, "Install libfreeimage3"});
  return *instance;
}

using Bitmap = std::unique_ptr<void, void (*)(void*)>;

unsigned read_bytes(char* to, unsigned size, unsigned count, Stream* stream) {
  const size_t wanted = size_t{size} * count;
  const size_t start = std::min(stream->position, stream->content.size());
  const size_t got = wanted == 0 ? 0 : stream->content.copy(to, wanted, start);
  stream->position += got;
  if (got == wanted) return count;
  stream->was_overrun = true;
  std::memset(to + got, 0, wanted - got);
  return got / size;
}

int seek(Stream* stream, long offset, int origin) {
  const size_t from = origin == SEEK_CUR   ? stream->position
                      : origin == SEEK_END ? stream->content.size()
                                           : 0;
  if (offset < -static_cast<int64_t>(from)) return -1;
  stream->position = from + offset;
  return 0;
}

thread_local std::array<char, 256> complaint;

Bitmap load(std::string_view content, FreeImageFormat format, int flags) {
  const FreeImage& api = freeimage();
  // It has two handlers for the whole process. Programs use the other one.
  api.FreeImage_SetOutputMessageStdCall([](int /*format*/, const char* message) {
    std::snprintf(complaint.data(), complaint.size(), "%s", message);
  });
  complaint = {};
  static constexpr Io io = {read_bytes, nullptr, seek,
                            [](Stream* stream) { return static_cast<long>(stream->position); }};
  Stream stream{content};
  Bitmap bitmap(api.FreeImage_LoadFromHandle(format, &io, &stream, flags), api.FreeImage_Unload);
  // It may take no notice of the end, but it reads ahead only in TGA.
  if (bitmap && (!stream.was_overrun || format == FreeImageFormat::tga)) return bitmap;
  if (stream.was_overrun || complaint[0] == '\0')
    fail(Error::runtime, "the data is damaged or ends too soon");
  fail(Error::runtime, "FreeImage reports: {}", complaint.data());
}

Picture picture_of(Bitmap bitmap) {
  const FreeImage& api = freeimage();
  DType type = DType::u8;
  switch (const ImageType stored = api.FreeImage_GetImageType(bitmap.get())) {
    case bytes: break;
    case grey16:
    case rgb16:
    case rgba16: type = DType::u16; break;
    case grey_floats:
    case rgb_floats:
    case rgba_floats: type = DType::f32; break;
    default: fail(Error::not_supported, "it has FreeImage's type {}", static_cast<int>(stored));
  }
  if (type == DType::u8 && api.FreeImage_GetBPP(bitmap.get()) < 24) {
    const auto expand = api.FreeImage_IsTransparent(bitmap.get()) != 0
                            ? api.FreeImage_ConvertTo32Bits
                        : api.FreeImage_GetColorType(bitmap.get()) <= black_is_zero
                            ? api.FreeImage_ConvertToGreyscale
                            : api.FreeImage_ConvertTo24Bits;
    bitmap.reset(expand(bitmap.get()));
    if (!bitmap) throw std::bad_alloc();
  }
  Picture picture(api.FreeImage_GetWidth(bitmap.get()), api.FreeImage_GetHeight(bitmap.get()),
                  static_cast<int>(api.FreeImage_GetBPP(bitmap.get())) / 8 / size_of(type), type);
  const bool is_bgr =
      type == DType::u8 && picture.channels > 1 && api.FreeImage_GetRedMask(bitmap.get()) != 0xff;
  for (int y = 0; y < picture.height; ++y) {
    unsigned char* row = picture.row(picture.height - 1 - y);
    std::memcpy(row, api.FreeImage_GetScanLine(bitmap.get(), y), picture.row_bytes());
    for (Index at = 0; is_bgr && at < picture.row_samples(); at += picture.channels)
      std::swap(row[at], row[at + 2]);
  }
  return picture;
}

}  // namespace

void open_freeimage() { freeimage(); }

Picture decode_with_freeimage(std::string_view file, FreeImageFormat format) {
  const FreeImage& api = freeimage();
  std::string screened;
  if (format == FreeImageFormat::tga) screened = screened_tga(file);
  if (format == FreeImageFormat::psd) screened = screened_psd(file);
  if (format == FreeImageFormat::exr) screened = screened_exr(file);
  const std::string_view content = screened.empty() ? file : screened;
  const Bitmap header = load(content, format, header_only);
  check_picture_claim(api.FreeImage_GetWidth(header.get()), api.FreeImage_GetHeight(header.get()),
                      file.size());
  return picture_of(load(content, format, 0));
}

}  // namespace kiln::io
