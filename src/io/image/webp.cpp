// WebP, through libwebp's reader of animations, which takes still pictures too.
#include <memory>

#include "base/error.h"
#include "io/image/codec.h"
#include "loader/library.h"
#include "platform/native.h"

namespace kiln::io {
namespace {

// As in <webp/demux.h>.
struct Data {
  const char* bytes;
  size_t size;
};
enum Feature { format_flags, canvas_width, canvas_height };
constexpr uint32_t alpha_flag = 0x10;
constexpr int abi_version = 0x0107;

struct Libwebp {
  Library library;
  KILN_IMPORT_AS(WebPGetDemuxVersion, int());
  KILN_IMPORT_AS(WebPDemuxInternal, void*(const Data*, int allows_partial, int* state, int abi));
  KILN_IMPORT_AS(WebPDemuxGetI, uint32_t(const void*, Feature));
  KILN_IMPORT_AS(WebPDemuxDelete, void(void*));
  KILN_IMPORT_AS(WebPAnimDecoderNewInternal, void*(const Data*, const void* options, int abi));
  KILN_IMPORT_AS(WebPAnimDecoderGetNext, int(void*, uint8_t** rgba, int* timestamp));
  KILN_IMPORT_AS(WebPAnimDecoderDelete, void(void*));

  std::string release() const {
    const int version = WebPGetDemuxVersion();
    return text("{}.{}.{}", version >> 16, version >> 8 & 0xff, version & 0xff);
  }
};

const Libwebp& libwebp() {
  static const auto* const instance = open_imports<Libwebp>(
      is_windows ? LibraryRequest{"libwebp",
                                  {"libwebpdemux.dll", "libwebpdemux-2.dll"},
                                  "Put its folder on PATH"}
                 : LibraryRequest{"libwebp", {"libwebpdemux.so.2"}, "Install libwebpdemux2"});
  return *instance;
}

using Owner = std::unique_ptr<void, void (*)(void*)>;

void check(bool succeeded) {
  if (!succeeded) fail(Error::runtime, "the WebP data is damaged or ends too soon");
}

}  // namespace

void open_webp_library() { libwebp(); }

Picture decode_webp(std::string_view file) {
  const Libwebp& api = libwebp();
  const Data data = {file.data(), file.size()};
  const Owner chunks(api.WebPDemuxInternal(&data, 0, nullptr, abi_version), api.WebPDemuxDelete);
  check(chunks != nullptr);
  const Index width = api.WebPDemuxGetI(chunks.get(), canvas_width);
  const Index height = api.WebPDemuxGetI(chunks.get(), canvas_height);
  check_picture_claim(width, height, file.size());
  const Owner decoder(api.WebPAnimDecoderNewInternal(&data, nullptr, abi_version),
                      api.WebPAnimDecoderDelete);
  uint8_t* rgba = nullptr;
  int timestamp = 0;
  check(decoder && api.WebPAnimDecoderGetNext(decoder.get(), &rgba, &timestamp) != 0);

  const bool has_alpha = (api.WebPDemuxGetI(chunks.get(), format_flags) & alpha_flag) != 0;
  Picture picture(width, height, has_alpha ? 4 : 3);
  unsigned char* next = picture.row(0);
  for (Index at = 0; at < width * height; ++at)
    next = has_alpha ? std::copy_n(rgba + 4 * at, 4, next) : std::copy_n(rgba + 4 * at, 3, next);
  return picture;
}

}  // namespace kiln::io
