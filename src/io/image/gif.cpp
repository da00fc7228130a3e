// The first frame of a GIF file. giflib undoes the compression.
#include <memory>
#include <vector>

#include "base/error.h"
#include "io/image/codec.h"
#include "loader/library.h"
#include "platform/native.h"

namespace kiln::io {
namespace {

// As in version 5 of <gif_lib.h>.
struct ColourMap {
  int count, bits;
  bool is_sorted;
  const PaletteEntry* colours;
};
struct Frame {
  int left, top, width, height;
  bool is_interlaced;
  const ColourMap* colour_map;
};
struct Gif {
  int width, height, colour_resolution, background;
  unsigned char aspect;
  const ColourMap* colour_map;
  int frame_count;
  Frame frame;
  void* saved_frames;
  int extension_count;
  void* extensions;
  int error;
  std::string_view* rest;
};
enum Record { frame_record = 2, extension_record, last_record };
constexpr int graphics_control = 0xf9;

struct Giflib {
  Library library;
  KILN_IMPORT_AS(DGifOpen, Gif*(void* rest, int (*)(Gif*, char*, int), int* error));
  KILN_IMPORT_AS(DGifCloseFile, int(Gif*, int* error));
  KILN_IMPORT_AS(DGifGetRecordType, int(Gif*, Record*));
  KILN_IMPORT_AS(DGifGetExtension, int(Gif*, int* kind, unsigned char** block));
  KILN_IMPORT_AS(DGifGetExtensionNext, int(Gif*, unsigned char** block));
  KILN_IMPORT_AS(DGifGetImageDesc, int(Gif*));
  KILN_IMPORT_AS(DGifGetLine, int(Gif*, unsigned char* indices, int count));
  KILN_IMPORT_AS(GifErrorString, const char*(int));
};

const Giflib& giflib() {
  static const auto* const instance = open_imports<Giflib>(
      is_windows ? LibraryRequest{"giflib", {"gif.dll", "libgif-7.dll"}, "Put its folder on PATH"}
                 : LibraryRequest{"giflib", {"libgif.so.7"}, "Install libgif7"});
  return *instance;
}

int read_bytes(Gif* gif, char* to, int wanted) {
  const size_t count = gif->rest->copy(to, wanted);
  gif->rest->remove_prefix(count);
  return static_cast<int>(count);
}

[[noreturn]] void refuse(int error) {
  const char* message = giflib().GifErrorString(error);
  fail(Error::runtime, "giflib reports: {}", message != nullptr ? message : "damaged data");
}

void check(int status, const Gif& gif) {
  if (status == 0) refuse(gif.error);
}

// Gives the frame's transparent colour, if it has one.
std::optional<unsigned char> find_first_frame(Gif& gif) {
  const Giflib& api = giflib();
  std::optional<unsigned char> transparent;
  while (true) {
    Record record{};
    check(api.DGifGetRecordType(&gif, &record), gif);
    if (record == frame_record) break;
    if (record != extension_record) fail(Error::runtime, "the GIF data ends before its image");
    int kind = 0;
    unsigned char* block = nullptr;  // Its length comes first.
    check(api.DGifGetExtension(&gif, &kind, &block), gif);
    if (kind == graphics_control && block != nullptr && block[0] >= 4 && (block[1] & 1) != 0)
      transparent = block[4];
    while (block != nullptr) check(api.DGifGetExtensionNext(&gif, &block), gif);
  }
  check(api.DGifGetImageDesc(&gif), gif);
  return transparent;
}

}  // namespace

void open_gif_library() { giflib(); }

Picture decode_gif(std::string_view file) {
  const Giflib& api = giflib();
  std::string_view rest = file;
  int error = 0;
  const auto close = [&](Gif* gif) { api.DGifCloseFile(gif, &error); };
  const std::unique_ptr<Gif, decltype(close)> gif(api.DGifOpen(&rest, read_bytes, &error), close);
  if (!gif) refuse(error);
  const std::optional<unsigned char> transparent = find_first_frame(*gif);
  const Frame& frame = gif->frame;
  const ColourMap* map = frame.colour_map != nullptr ? frame.colour_map : gif->colour_map;
  if (map == nullptr) fail(Error::runtime, "it has no palette");
  check_picture_size(frame.width, frame.height);
  const Index width = std::max(gif->width, frame.left + frame.width);
  const Index height = std::max(gif->height, frame.top + frame.height);
  check_picture_claim(width, height, file.size());

  // What lies outside the frame has the first colour, and no alpha.
  Picture indices(width, height, transparent ? 2 : 1);
  std::vector<unsigned char> line(frame.width);
  const auto read_rows = [&](int first, int step) {
    for (int y = first; y < frame.height; y += step) {
      check(api.DGifGetLine(gif.get(), line.data(), frame.width), *gif);
      unsigned char* next = indices.row(frame.top + y) + Index{frame.left} * indices.channels;
      for (const unsigned char index : line) {
        // The transparent colour need not be in the palette.
        *next++ = index == transparent && index >= map->count ? 0 : index;
        if (transparent) *next++ = index == transparent ? 0 : 255;
      }
    }
  };
  read_rows(0, frame.is_interlaced ? 8 : 1);
  for (int step = 8; frame.is_interlaced && step > 1; step /= 2) read_rows(step / 2, step);
  return through_palette(indices, {map->colours, static_cast<size_t>(map->count)});
}

}  // namespace kiln::io
