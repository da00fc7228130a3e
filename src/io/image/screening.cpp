#include "io/image/screening.h"

#include <utility>
#include <vector>

#include "base/error.h"
#include "io/image/picture.h"

namespace kiln::io {
namespace {

using namespace std::string_view_literals;

std::string_view take(std::string_view& rest, uint64_t count) {
  if (count > rest.size()) fail(Error::runtime, "the data ends too soon");
  return std::exchange(rest, rest.substr(count)).substr(0, count);
}

uint64_t big_endian(std::string_view bytes) {
  uint64_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

std::string_view take_name(std::string_view& rest) {
  const std::string_view name = take(rest, rest.find('\0'));
  take(rest, 1);
  return name;
}

template <class Number>
Number take_number(std::string_view& rest) {
  Number value = 0;
  std::memcpy(&value, take(rest, sizeof value).data(), sizeof value);
  return value;
}

void check_runs_fit(Index left) {
  if (left != 0) fail(Error::runtime, "its runs of pixels do not fit the image");
}

void check_packbits(std::string_view row, Index left) {
  while (!row.empty()) {
    const int code = static_cast<signed char>(take(row, 1)[0]);
    if (code == -128) continue;
    take(row, code < 0 ? 1 : code + 1);
    left -= std::abs(code) + 1;
  }
  check_runs_fit(left);
}

// FreeImage would give zeros for channels of other names, and mishandles subsampled ones.
void check_channels(std::string_view& list) {
  std::vector<std::string_view> names;
  for (std::string_view name; !(name = take_name(list)).empty(); take(list, 16))
    names.push_back(name);
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) > 0; };
  if ((has("R") && has("G") && has("B")) || (has("Y") && !has("RY"))) return;
  names.resize(std::min<size_t>(names.size(), 8));
  fail(Error::not_supported, "its channels must be Y or R, G and B, and not {}",
       joined(names, ", "));
}

class ExrScreen {
 public:
  explicit ExrScreen(std::string_view file) : file_(file), rest_(file), copy_(file) {}

  std::string run() && {
    const char flags = take(rest_, 8)[5];
    if ((flags & 0x08) != 0) fail(Error::not_supported, "it is a deep EXR file");
    const bool has_parts = (flags & 0x10) != 0;
    read_header(true);
    while (has_parts && !rest_.starts_with('\0')) read_header(false);
    if (has_parts) take(rest_, 1);
    if (top_ != 0 && !is_tiled_) renumber_rows(has_parts);
    return std::move(copy_);
  }

 private:
  size_t place_of(std::string_view part) const { return part.data() - file_.data(); }

  void put(size_t place, Index value) {
    const auto narrow = static_cast<int32_t>(value);
    std::memcpy(&copy_[place], &narrow, 4);
  }

  // OpenEXR reads an attribute by its type, without regard to its stated size.
  void read_header(bool is_first) {
    for (std::string_view name; !(name = take_name(rest_)).empty();) {
      const std::string_view type = take_name(rest_);
      std::string_view value = take(rest_, take_number<int32_t>(rest_));
      if (type == "chlist" && is_first) {
        check_channels(value);
      } else if (type == "chlist") {
        while (!take_name(value).empty()) take(value, 16);
      } else if (type == "box2i" && name == "dataWindow") {
        move_to_origin(value, is_first);
      } else if (type == "tiledesc") {
        is_tiled_ |= is_first;
        const Index width = take_number<int32_t>(value);
        check_picture_claim(width, take_number<int32_t>(value), file_.size());
        take(value, 1);
      } else if (type == "compression" || type == "lineOrder") {
        take(value, 1);
      } else if (type == "int" || type == "float" || type == "v2f" || type == "box2i") {
        take(value, type == "box2i" ? 16 : type == "v2f" ? 8 : 4);
      } else {
        // An unknown type is not parsed.
        if (type != "string" && !type.empty()) copy_[place_of(type)] = '?';
        continue;
      }
      if (!value.empty()) fail(Error::runtime, "an attribute is damaged");
    }
  }

  // FreeImage's addresses overflow for a window that starts elsewhere.
  void move_to_origin(std::string_view& box, bool is_first) {
    const size_t place = place_of(box);
    std::array<Index, 4> edges{};
    for (Index& edge : edges) edge = take_number<int32_t>(box);
    const auto [left, top, right, bottom] = edges;
    check_picture_claim(right - left + 1, bottom - top + 1, file_.size());
    if (!is_first) return;
    top_ = top;
    for (size_t at = 0; at < 4; ++at) put(place + 4 * at, edges[at] - edges[at % 2]);
  }

  // Each chunk of rows starts with its first row's number. Their table ends where they begin.
  void renumber_rows(bool has_parts) {
    for (uint64_t end = file_.size(); place_of(rest_) < end;) {
      const auto start = take_number<uint64_t>(rest_);
      if (start < place_of(rest_)) fail(Error::runtime, "its table of rows is damaged");
      end = std::min(end, start);
      std::string_view chunk = file_;
      take(chunk, start);
      if (has_parts && take_number<int32_t>(chunk) != 0) continue;
      const size_t place = place_of(chunk);
      put(place, take_number<int32_t>(chunk) - top_);
    }
  }

  std::string_view file_;
  std::string_view rest_;
  std::string copy_;
  Index top_ = 0;
  bool is_tiled_ = false;
};

}  // namespace

std::string screened_tga(std::string_view file) {
  std::string copy(take(file, 18));
  const auto byte = [&](size_t at) -> Index { return static_cast<unsigned char>(copy[at]); };
  const auto word = [&](size_t at) { return byte(at) | byte(at + 1) << 8; };
  const bool is_indexed = byte(2) % 8 == 1;
  const bool is_colour = byte(2) % 8 == 2;
  const Index bits = byte(16);
  const bool has_plain_palette =
      word(3) == 0 && word(5) <= 256 && byte(7) % 8 == 0 && byte(7) >= 16 && byte(7) <= 32;
  if (is_colour == (bits == 8) || (is_indexed && !has_plain_palette)) {
    fail(Error::not_supported, "it is a TGA file of type {} with {} bits, and {} colours of {}",
         byte(2), bits, word(5), byte(7));
  }
  const Index height = word(14);
  check_picture_size(word(12), height);

  take(file, byte(0));  // Its name.
  const std::string_view palette = take(file, byte(1) * word(5) * ceil_div(byte(7), 8));
  const Index size = ceil_div(bits, 8);
  const char* const start = file.data();
  for (Index left = word(12) * height; left > 0;) {
    const int code = byte(2) < 8 ? 0 : static_cast<unsigned char>(take(file, 1)[0]);
    const Index count = byte(2) < 8 ? left : code % 128 + 1;
    const std::string_view pixels = take(file, code < 128 ? count * size : size);
    for (size_t at = 0; is_indexed && at < pixels.size(); ++at)
      check_palette_index(static_cast<unsigned char>(pixels[at]), word(5));
    left -= count;
    if (left < 0) check_runs_fit(left);
  }

  copy[0] = 0;
  copy[16] = static_cast<char>(8 * size);
  if (is_indexed) copy += palette;
  if (!is_indexed) copy.replace(3, 5, 5, '\0')[1] = 0;
  // It reads runs through a buffer of the file's size over its height, which must hold a pixel.
  return copy.append(start, file.data()).append(8 * height + 26, '\0');
}

std::string screened_psd(std::string_view file) {
  std::string copy(take(file, 26));
  const auto field = [&](size_t at, size_t size) {
    return static_cast<Index>(big_endian(copy.substr(at, size)));
  };
  const Index version = field(4, 2);  // The second has longer lengths.
  const Index channels = field(12, 2);
  const Index height = field(14, 4);
  const Index width = field(18, 4);
  const Index bits = field(22, 2);
  const Index mode = field(24, 2);
  enum Mode { bitmap, grey, indexed, rgb, cmyk };
  const bool has_known_bits = mode == bitmap    ? bits == 1
                              : mode == indexed ? bits == 8
                                                : bits == 8 || bits == 16;
  if (version < 1 || version > 2 || mode > cmyk || !has_known_bits ||
      channels < (mode < rgb ? 1 : mode)) {
    fail(Error::not_supported, "it is version {} of PSD, with {} channels of {} bits in mode {}",
         version, channels, bits, mode);
  }
  check_picture_size(width, height);

  const auto section = [&](size_t size) { return take(file, big_endian(take(file, size))); };
  std::string_view palette = section(4);
  section(4);            // Resources.
  section(4 * version);  // Layers.
  if (mode == indexed) {
    // The one resource says that there are 256 colours.
    copy.append("\0\0\3\0"sv).append(take(palette, 768));
    copy.append(
        "\0\0\0\016"
        "8BIM\4\x16\0\0\0\0\0\2\1\0"sv);
  }
  copy.append((mode == indexed ? 0 : 8) + 4 * version, '\0');

  const char* const start = file.data();
  const uint64_t compression = big_endian(take(file, 2));
  const Index row_bytes = ceil_div(width * bits, 8);
  if (compression > 1) fail(Error::not_supported, "it has PSD's compression {}", compression);
  if (compression == 0) take(file, channels * height * row_bytes);
  std::string_view lengths = take(file, compression * channels * height * 2 * version);
  while (!lengths.empty())
    check_packbits(take(file, big_endian(take(lengths, 2 * version))), row_bytes);
  return copy.append(start, file.data());
}

std::string screened_exr(std::string_view file) { return ExrScreen(file).run(); }

}  // namespace kiln::io
