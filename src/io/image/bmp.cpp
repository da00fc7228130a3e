// Windows and OS/2 bitmaps. The usual small library for them fills a short file with zeros.
#include <bit>
#include <vector>

#include "base/error.h"
#include "io/image/codec.h"

namespace kiln::io {
namespace {

constexpr uint32_t file_header_size = 14;
constexpr uint32_t os2_header_size = 12;
constexpr uint32_t plain_header_size = 40;
constexpr uint32_t v4_header_size = 108;

enum Compression : uint32_t { none = 0, runs8 = 1, runs4 = 2, fields = 3, fields_with_alpha = 6 };

const unsigned char* bytes_at(std::string_view file, size_t offset, size_t count) {
  if (offset > file.size() || count > file.size() - offset)
    fail(Error::runtime, "the BMP data ends too soon");
  return reinterpret_cast<const unsigned char*>(file.data()) + offset;
}

uint32_t little_endian(const unsigned char* bytes, int count) {
  uint32_t value = 0;
  while (count-- > 0) value = value << 8 | bytes[count];
  return value;
}

struct Header {
  Index width = 0;
  Index height = 0;
  bool is_top_down = false;
  int bits = 0;
  uint32_t compression = none;
  std::array<uint32_t, 4> masks{};  // Red, green, blue and alpha.
  std::vector<PaletteEntry> palette;
  size_t pixels_offset = 0;

  bool has_runs() const { return compression == runs8 || compression == runs4; }
  bool has_fields() const { return compression == fields || compression == fields_with_alpha; }
  Index row_from_top(Index stored) const { return is_top_down ? stored : height - 1 - stored; }
  size_t stride() const { return ceil_div(width * bits, 32) * 4; }
};

void check_layout(const Header& header) {
  const auto has_bits = [&](std::initializer_list<int> allowed) {
    return std::ranges::count(allowed, header.bits) > 0;
  };
  if ((header.compression == none && has_bits({1, 2, 4, 8, 16, 24, 32})) ||
      (header.compression == runs8 && has_bits({8})) ||
      (header.compression == runs4 && has_bits({4})) || (header.has_fields() && has_bits({16, 32})))
    return;
  fail(Error::not_supported, "it is a BMP file with {} bits a pixel and compression {}",
       header.bits, header.compression);
}

Header read_header(std::string_view file) {
  const auto number = [&](size_t offset, int size) {
    return little_endian(bytes_at(file, offset, size), size);
  };
  const uint32_t size = number(file_header_size, 4);
  const bool is_os2 = size == os2_header_size;
  if (!is_os2 && (size < plain_header_size || size > 124))
    fail(Error::not_supported, "it is a BMP file with a header of {} bytes", size);
  Header header;
  const Index height = is_os2 ? Index{number(20, 2)} : static_cast<int32_t>(number(22, 4));
  header.width = is_os2 ? Index{number(18, 2)} : static_cast<int32_t>(number(18, 4));
  header.height = std::abs(height);
  header.is_top_down = height < 0;
  header.bits = static_cast<int>(number(is_os2 ? 24 : 28, 2));
  header.compression = is_os2 ? none : number(30, 4);
  header.pixels_offset = number(10, 4);
  check_picture_size(header.width, header.height);
  check_layout(header);

  size_t end = file_header_size + size;
  if (header.has_fields()) {
    // The masks follow a plain header, and are part of a longer one.
    constexpr size_t first = file_header_size + plain_header_size;
    const size_t count = header.compression == fields_with_alpha || end >= first + 16 ? 4 : 3;
    for (size_t mask = 0; mask < count; ++mask) header.masks[mask] = number(first + 4 * mask, 4);
    end = std::max(end, first + 4 * count);
  } else if (header.bits == 16) {
    header.masks = {0x7c00, 0x03e0, 0x001f, 0};
  } else {
    header.masks = {0xff0000, 0xff00, 0xff, header.bits == 32 ? 0xff000000 : 0};
  }
  if (header.pixels_offset < end)
    fail(Error::runtime, "its pixels start at byte {}, inside its header", header.pixels_offset);

  if (header.bits <= 8) {
    const size_t entry_size = is_os2 ? 3 : 4;
    size_t count = std::min(size_t{1} << header.bits, (header.pixels_offset - end) / entry_size);
    if (const size_t stated = is_os2 ? 0 : number(46, 4)) count = std::min(count, stated);
    const unsigned char* entry = bytes_at(file, end, count * entry_size);
    for (; count > 0; --count, entry += entry_size)
      header.palette.push_back({entry[2], entry[1], entry[0]});
  }
  return header;
}

// Pixels that the file skips on purpose have the palette's first colour.
Picture read_runs(std::string_view file, const Header& header) {
  // A run gives under 128 pixels a byte, but a few jumps could claim gigabytes.
  const Index most_pixels = (Index{1} << 24) + 128 * std::ssize(file);
  if (header.width * header.height > most_pixels) {
    fail(Error::size, "it is {} by {} pixels, but {} bytes of runs may give at most {}",
         header.width, header.height, file.size(), most_pixels);
  }
  Picture indices(header.width, header.height, 1);
  size_t offset = header.pixels_offset;
  const auto take = [&](size_t count) {
    return bytes_at(file, std::exchange(offset, offset + count), count);
  };
  Index x = 0;
  Index y = 0;
  const auto put = [&](uint32_t index) {
    // Some writers also encode the padding of each row.
    if (y >= header.height || x * header.bits >= static_cast<Index>(header.stride()) * 8)
      fail(Error::runtime, "a run of pixels leaves the image, in row {} from the bottom", y);
    if (x < header.width) indices.row(header.row_from_top(y))[x] = index;
    ++x;
  };
  enum Escape { end_of_row, end_of_image, jump };
  for (const unsigned char* code = take(2); code[0] > 0 || code[1] != end_of_image;
       code = take(2)) {
    if (code[0] > 0) {
      for (int done = 0; done < code[0]; ++done)
        put(packed_sample(code + 1, done % (8 / header.bits), header.bits));
    } else if (code[1] == end_of_row) {
      x = 0;
      ++y;
    } else if (code[1] == jump) {
      x += *take(1);
      y += *take(1);
    } else {
      const unsigned char* literal = take(ceil_div(Index{code[1]} * header.bits, 16) * 2);
      for (int done = 0; done < code[1]; ++done) put(packed_sample(literal, done, header.bits));
    }
  }
  if (y + (x > 0 ? 1 : 0) < header.height)
    fail(Error::runtime, "the BMP data ends after {} of {} rows", y, header.height);
  return indices;
}

Picture read_indices(const unsigned char* rows, const Header& header) {
  Picture indices(header.width, header.height, 1);
  for (Index y = 0; y < header.height; ++y, rows += header.stride()) {
    unsigned char* row = indices.row(header.row_from_top(y));
    for (Index x = 0; x < header.width; ++x) row[x] = packed_sample(rows, x, header.bits);
  }
  return indices;
}

// Without masks the fourth byte is spare, and yet many programs keep alpha there.
bool has_alpha(const unsigned char* rows, const Header& header) {
  if (header.masks[3] == 0 || header.has_fields()) return header.masks[3] != 0;
  for (Index pixel = 0; pixel < header.width * header.height; ++pixel) {
    if (rows[4 * pixel + 3] != 0) return true;
  }
  return false;
}

Picture read_colours(const unsigned char* rows, const Header& header) {
  Picture picture(header.width, header.height, has_alpha(rows, header) ? 4 : 3);
  const int size = header.bits / 8;
  for (int channel = 0; channel < picture.channels; ++channel) {
    const uint64_t mask = header.masks[channel];
    const int shift = std::countr_zero(mask);
    if (mask == 0 || mask >> header.bits != 0 || !std::has_single_bit((mask >> shift) + 1))
      fail(Error::runtime, "{:#x} is not the mask of a channel in {} bits", mask, header.bits);
    for (Index y = 0; y < header.height; ++y) {
      const unsigned char* from = rows + y * header.stride();
      unsigned char* to = picture.row(header.row_from_top(y)) + channel;
      for (Index x = 0; x < header.width; ++x) {
        const uint64_t value = (little_endian(from + x * size, size) & mask) >> shift;
        to[x * picture.channels] = rescaled(value, mask >> shift, 255);
      }
    }
  }
  return picture;
}

}  // namespace

Picture decode_bmp(std::string_view file) {
  const Header header = read_header(file);
  if (header.has_runs()) return through_palette(read_runs(file, header), header.palette);
  const size_t size =
      header.stride() * (header.height - 1) + ceil_div(header.width * header.bits, 8);
  const unsigned char* rows = bytes_at(file, header.pixels_offset, size);
  if (header.bits > 8) return read_colours(rows, header);
  return through_palette(read_indices(rows, header), header.palette);
}

std::string encode_bmp(const Picture& picture) {
  picture.require_type("BMP", {DType::u8});
  const int channels = picture.channels;
  const uint32_t header_size = channels == 4 ? v4_header_size : plain_header_size;
  const uint32_t greys = channels == 1 ? 256 : 0;
  const size_t offset = file_header_size + header_size + 4 * greys;
  const size_t stride = ceil_div(picture.row_samples(), 4) * 4;
  const size_t size = offset + stride * picture.height;
  if (size > UINT32_MAX) fail(Error::size, "it needs {} bytes, and BMP holds only 4 GiB", size);

  std::string file = "BM";
  const auto put = [&](std::initializer_list<uint64_t> words) {
    for (const uint64_t word : words) {
      for (int shift = 0; shift < 32; shift += 8) file += static_cast<char>(word >> shift);
    }
  };
  constexpr uint32_t pixels_per_metre = 2835;
  constexpr uint32_t srgb = 0x73524742;
  const uint32_t planes_and_bits = 1 | 8 * channels << 16;
  put({size, 0, offset, header_size, static_cast<uint64_t>(picture.width),
       static_cast<uint64_t>(picture.height), planes_and_bits, channels == 4 ? fields : none,
       size - offset, pixels_per_metre, pixels_per_metre, greys, 0});
  if (channels == 4) put({0xff0000, 0xff00, 0xff, 0xff000000, srgb});
  for (uint64_t grey = 0; grey < greys; ++grey) put({grey * 0x010101});
  file.resize(size);
  for (Index y = 0; y < picture.height; ++y) {
    char* row = &file[offset + (picture.height - 1 - y) * stride];
    std::memcpy(row, picture.row(y), picture.row_bytes());
    for (Index x = 0; channels > 1 && x < picture.width; ++x)
      std::swap(row[x * channels], row[x * channels + 2]);
  }
  return file;
}

}  // namespace kiln::io
