// The first page of a TIFF file. libtiff undoes compression and the order of bytes.
#include <vector>

#include "base/error.h"
#include "io/image/codec.h"
#include "io/image/tiff_file.h"

namespace kiln::io {
namespace {

struct Page {
  explicit Page(const TiffFile& file)
      : width(file.field<uint32_t>(TIFFTAG_IMAGEWIDTH)),
        height(file.field<uint32_t>(TIFFTAG_IMAGELENGTH)),
        channels(file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL)),
        bits(file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
        format(file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT)),
        compression(file.field<uint16_t>(TIFFTAG_COMPRESSION)),
        colours(file.field<uint16_t>(TIFFTAG_PHOTOMETRIC,
                                     channels < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB)),
        is_planar(file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE) {}

  Index width;
  Index height;
  int channels;
  int bits;
  int format;
  int compression;
  int colours;
  bool is_planar;
};

DType sample_type(const Page& page) {
  const bool is_unsigned = page.format == SAMPLEFORMAT_UINT || page.format == SAMPLEFORMAT_VOID;
  if (is_unsigned && page.bits <= 16) return page.bits <= 8 ? DType::u8 : DType::u16;
  using enum DType;
  for (const DType type : {u32, u64, s8, s16, s32, s64, f16, f32, f64}) {
    const bool is_of_kind = is_floating(type)         ? page.format == SAMPLEFORMAT_IEEEFP
                            : is_signed_integer(type) ? page.format == SAMPLEFORMAT_INT
                                                      : is_unsigned;
    if (is_of_kind && 8 * size_of(type) == page.bits) return type;
  }
  fail(Error::not_supported, "it is a TIFF file with samples of {} bits in format {}", page.bits,
       page.format);
}

// Puts `count` pixels of a stored row into the picture, from this sample on.
void place_row(const Page& page, const unsigned char* row, Index count, Index first,
               Picture& picture) {
  const int size = size_of(picture.type);
  const int step = page.is_planar ? page.channels : 1;
  const Index samples = page.is_planar ? count : count * page.channels;
  if (page.bits == 8 * size) {
    unsigned char* to = picture.row(0) + first * size;
    if (step == 1) return void(std::memcpy(to, row, samples * size));
    for (Index at = 0; at < samples; ++at)
      std::memcpy(to + at * step * size, row + at * size, size);
    return;
  }
  for (Index at = 0; at < samples; ++at) {
    const bool is_index =
        page.colours == PHOTOMETRIC_PALETTE && (first + at * step) % page.channels == 0;
    const uint32_t value = packed_sample(row, at, page.bits);
    picture.set_sample(first + at * step,
                       is_index ? value : rescaled(value, (1U << page.bits) - 1, picture.white()));
  }
}

// A strip is treated as a tile of the image's width.
Picture read_samples(const TiffFile& file, const Page& page) {
  const Libtiff& api = libtiff();
  Picture picture(page.width, page.height, page.channels, sample_type(page));
  const bool is_tiled = api.TIFFIsTiled(file.get()) != 0;
  const Index tile_width = is_tiled ? file.field<uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  const Index tile_height =
      is_tiled ? file.field<uint32_t>(TIFFTAG_TILELENGTH)
               : std::min<Index>(file.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), page.height);
  const int planes = page.is_planar ? page.channels : 1;
  Picture tile(tile_width, tile_height, page.channels / planes, picture.type);
  const Index stride = ceil_div(tile.row_samples() * page.bits, 8);
  const auto read = is_tiled ? api.TIFFReadEncodedTile : api.TIFFReadEncodedStrip;
  uint32_t number = 0;
  for (int plane = 0; plane < planes; ++plane) {
    for (Index top = 0; top < page.height; top += tile_height) {
      const Index rows = std::min(tile_height, page.height - top);
      const Index size = stride * (is_tiled ? tile_height : rows);
      for (Index left = 0; left < page.width; left += tile_width) {
        file.check(read(file.get(), number++, tile.row(0), size) == size);
        for (Index y = 0; y < rows; ++y) {
          place_row(page, tile.row(0) + y * stride, std::min(tile_width, page.width - left),
                    ((top + y) * page.width + left) * page.channels + plane, picture);
        }
      }
    }
  }
  return picture;
}

// libtiff undoes the subsampling, and converts to RGB.
Picture read_ycbcr(const TiffFile& file, const Page& page) {
  Picture packed(page.width, page.height, 1, DType::u32);
  auto* pixels = reinterpret_cast<uint32_t*>(packed.row(0));
  // Asking for the file's own orientation keeps the rows as they are stored.
  file.check(libtiff().TIFFReadRGBAImageOriented(file.get(), page.width, page.height, pixels,
                                                 file.field<uint16_t>(TIFFTAG_ORIENTATION),
                                                 1) == 1);
  Picture picture(page.width, page.height, 3);
  for (Index at = 0; at < 3 * picture.pixels(); ++at)
    picture.row(0)[at] = pixels[at / 3] >> 8 * (at % 3);
  return picture;
}

std::vector<PaletteEntry> read_palette(const TiffFile& file, const Page& page) {
  std::array<uint16_t*, 3> maps{};
  file.check(libtiff().TIFFGetFieldDefaulted(file.get(), TIFFTAG_COLORMAP, &maps[0], &maps[1],
                                             &maps[2]) == 1);
  std::vector<PaletteEntry> palette(size_t{1} << page.bits);
  // Entries should have 16 bits, but some programs write 8.
  const bool is_deep = std::ranges::any_of(maps, [&](const uint16_t* map) {
    return *std::max_element(map, map + palette.size()) > UINT8_MAX;
  });
  for (size_t entry = 0; entry < palette.size(); ++entry) {
    for (int channel = 0; channel < 3; ++channel)
      palette[entry][channel] = maps[channel][entry] >> (is_deep ? 8 : 0);
  }
  return palette;
}

// What the one band after the colours is, if there is just one.
int kind_of_extra_band(const TiffFile& file) {
  uint16_t count = 0;
  uint16_t* kinds = nullptr;
  libtiff().TIFFGetFieldDefaulted(file.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count == 1 ? kinds[0] : EXTRASAMPLE_UNSPECIFIED;
}

void divide_by_alpha(Picture& picture) {
  const uint32_t white = picture.white();
  for (Index first = 0; first < picture.pixels() * picture.channels; first += picture.channels) {
    const Index last = first + picture.channels - 1;
    const uint32_t alpha = picture.sample(last);
    for (Index at = first; at < last && alpha > 0; ++at)
      picture.set_sample(at, rescaled(std::min(picture.sample(at), alpha), alpha, white));
  }
}

void invert_first_channel(Picture& picture) {
  for (Index at = 0; at < picture.pixels() * picture.channels; at += picture.channels)
    picture.set_sample(at, picture.white() - picture.sample(at));
}

}  // namespace

Picture decode_tiff(std::string_view content) {
  TiffFile file = TiffFile::to_read(content);
  Page page(file);
  check_picture_size(page.width, page.height);
  if (libtiff().TIFFIsCODECConfigured(page.compression) == 0)
    fail(Error::not_supported, "it has TIFF compression {}, which libtiff lacks", page.compression);
  if (page.colours == PHOTOMETRIC_YCBCR && page.compression == COMPRESSION_JPEG &&
      !page.is_planar) {
    file.set_field(TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    page.colours = PHOTOMETRIC_RGB;
  }
  const auto require = [&](int fewest, int most, bool is_possible = true) {
    if (is_possible && page.channels >= fewest && page.channels <= most) return;
    fail(Error::not_supported, "it is a TIFF file with {} channels of {} in colour space {}",
         page.channels, sample_type(page), page.colours);
  };
  const bool has_white = sample_type(page) == DType::u8 || sample_type(page) == DType::u16;
  switch (page.colours) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_RGB: {
      Picture picture = read_samples(file, page);
      const int extra = kind_of_extra_band(file);
      picture.has_plain_bands = extra == EXTRASAMPLE_UNSPECIFIED;
      if (has_white && extra == EXTRASAMPLE_ASSOCALPHA) divide_by_alpha(picture);
      if (has_white && page.colours == PHOTOMETRIC_MINISWHITE) invert_first_channel(picture);
      return picture;
    }
    case PHOTOMETRIC_PALETTE:
      require(1, 2, has_white);
      return through_palette(read_samples(file, page), read_palette(file, page));
    case PHOTOMETRIC_SEPARATED:
      require(4, 5, has_white && file.field<uint16_t>(TIFFTAG_INKSET, INKSET_CMYK) == INKSET_CMYK);
      return without_inks(read_samples(file, page), false);
    default:
      // libtiff could convert CIELAB too, but its white comes out yellow.
      require(3, 3, page.colours == PHOTOMETRIC_YCBCR);
      return read_ycbcr(file, page);
  }
}

std::string encode_tiff(const Picture& picture) {
  const Libtiff& api = libtiff();
  TiffFile file = TiffFile::to_write(picture.row_bytes() * picture.height > size_t{7} << 29);
  const bool is_float = picture.type == DType::f32;
  file.set_field(TIFFTAG_IMAGEWIDTH, static_cast<uint32_t>(picture.width));
  file.set_field(TIFFTAG_IMAGELENGTH, static_cast<uint32_t>(picture.height));
  file.set_field(TIFFTAG_SAMPLESPERPIXEL, picture.channels);
  file.set_field(TIFFTAG_BITSPERSAMPLE, 8 * size_of(picture.type));
  file.set_field(TIFFTAG_SAMPLEFORMAT, is_float ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
  file.set_field(TIFFTAG_PHOTOMETRIC,
                 picture.channels == 1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  file.set_field(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  const uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (picture.channels == 4) file.set_field(TIFFTAG_EXTRASAMPLES, 1, &alpha);
  // Deflate is read everywhere, and its checksum shows damage.
  file.set_field(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  if (!is_float) file.set_field(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  constexpr size_t strip_bytes = 1 << 16;
  file.set_field(TIFFTAG_ROWSPERSTRIP,
                 static_cast<uint32_t>(strip_bytes / picture.row_bytes() + 1));
  std::vector<unsigned char> row;  // libtiff changes what it is given.
  for (Index y = 0; y < picture.height; ++y) {
    row.assign(picture.row(y), picture.row(y + 1));
    file.check(api.TIFFWriteScanline(file.get(), row.data(), y, 0) == 1);
  }
  return file.finish();
}

}  // namespace kiln::io
