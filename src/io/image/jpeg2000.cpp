// JPEG 2000, as a JP2 file or a bare codestream, through OpenJPEG.
#include <cmath>
#include <cstdio>
#include <memory>

#include "base/error.h"
#include "io/image/codec.h"
#include "loader/library.h"
#include "platform/native.h"

namespace kiln::io {
namespace {

// As in version 2 of <openjpeg.h>.
struct Component {
  uint32_t step_x, step_y, width, height, left, top, bits, unused, is_signed, resolutions, factor;
  const int32_t* samples;
  uint16_t is_alpha;
};
enum ColourSpace : int { sycc = 3, eycc, cmyk };
struct Image {
  uint32_t left, top, right, bottom, component_count;
  ColourSpace colours;
  const Component* components;
};
using Parameters = std::array<int64_t, 2048>;  // Twice the room that they need.
enum Container { codestream = 0, jp2 = 2 };

struct Stream {
  std::string_view content;
  size_t position = 0;
  std::array<char, 256> complaint{};
};

struct OpenJpeg {
  Library library;
  KILN_IMPORT_AS(opj_version, const char*());
  KILN_IMPORT_AS(opj_stream_default_create, void*(int is_input));
  KILN_IMPORT_AS(opj_stream_destroy, void(void*));
  KILN_IMPORT_AS(opj_stream_set_user_data, void(void*, Stream*, void (*free)(void*)));
  KILN_IMPORT_AS(opj_stream_set_user_data_length, void(void*, uint64_t));
  KILN_IMPORT_AS(opj_stream_set_read_function, void(void*, size_t (*)(char*, size_t, Stream*)));
  KILN_IMPORT_AS(opj_stream_set_skip_function, void(void*, int64_t (*)(int64_t, Stream*)));
  KILN_IMPORT_AS(opj_stream_set_seek_function, void(void*, int (*)(int64_t, Stream*)));
  KILN_IMPORT_AS(opj_create_decompress, void*(Container));
  KILN_IMPORT_AS(opj_destroy_codec, void(void*));
  KILN_IMPORT_AS(opj_set_error_handler, int(void*, void (*)(const char*, Stream*), Stream*));
  KILN_IMPORT_AS(opj_set_warning_handler, int(void*, void (*)(const char*, Stream*), Stream*));
  KILN_IMPORT_AS(opj_set_default_decoder_parameters, void(Parameters*));
  KILN_IMPORT_AS(opj_setup_decoder, int(void*, Parameters*));
  KILN_IMPORT_AS(opj_read_header, int(void* stream, void* codec, Image**));
  KILN_IMPORT_AS(opj_decode, int(void* codec, void* stream, Image*));
  KILN_IMPORT_AS(opj_image_destroy, void(Image*));

  std::string release() const { return opj_version(); }
};

const OpenJpeg& openjpeg() {
  static const auto* const instance = open_imports<OpenJpeg>(
      is_windows ? LibraryRequest{"OpenJPEG",
                                  {"openjp2.dll", "libopenjp2-7.dll"},
                                  "Put its folder on PATH"}
                 : LibraryRequest{"OpenJPEG", {"libopenjp2.so.7"}, "Install libopenjp2-7"});
  return *instance;
}

size_t read_bytes(char* to, size_t wanted, Stream* stream) {
  if (stream->position >= stream->content.size()) return SIZE_MAX;
  const size_t count = stream->content.copy(to, wanted, stream->position);
  stream->position += count;
  return count;
}

int64_t skip(int64_t count, Stream* stream) {
  stream->position += count;
  return count;
}

int seek(int64_t position, Stream* stream) {
  stream->position = position;
  return 1;
}

void complain(const char* message, Stream* stream) {
  if (stream->complaint[0] != '\0') return;
  std::string_view(message, std::strcspn(message, "\n"))
      .copy(stream->complaint.data(), stream->complaint.size() - 1);
}

// OpenJPEG spends memory on each component of each tile while it reads the header. A whole file has
// at least a byte for each of those, and two markers for each tile.
void check_claims(std::string_view file, Container container) {
  const size_t start = file.find("\xff\x4f\xff\x51", container == jp2 ? file.find("jp2c") : 0);
  if (start == std::string_view::npos || file.size() - start < 42)
    fail(Error::runtime, "the JPEG 2000 data ends before its image");
  const auto field = [&](size_t at, size_t bytes = 4) {
    Index value = 0;
    for (const unsigned char byte : file.substr(start + at, bytes)) value = value << 8 | byte;
    return value;
  };
  const Index width = field(8) - field(16);
  const Index height = field(12) - field(20);
  const Index components = field(40, 2);
  check_picture_claim(width, height, file.size(), components);
  const Index tiles = ceil_div(width, std::max<Index>(field(24), 1)) *
                      ceil_div(height, std::max<Index>(field(28), 1));
  if (tiles * (14 + components) > std::ssize(file))
    fail(Error::runtime, "the JPEG 2000 data ends too soon for its {} tiles", tiles);
}

// Subsampled components are repeated, and signed ones shifted to start at 0.
Picture interleaved(const Image& image) {
  const std::span components(image.components, image.component_count);
  const uint32_t bits = std::ranges::max(components, {}, &Component::bits).bits;
  if (bits > 16 || image.colours == eycc) {
    fail(Error::not_supported, "it is a JPEG 2000 file with {} bits in colour space {}", bits,
         static_cast<int>(image.colours));
  }
  Picture picture(image.right - image.left, image.bottom - image.top,
                  static_cast<int>(components.size()), bits > 8 ? DType::u16 : DType::u8);
  for (int channel = 0; channel < picture.channels; ++channel) {
    const Component& part = components[channel];
    if (part.samples == nullptr || part.width == 0 || part.height == 0 || part.bits == 0)
      fail(Error::runtime, "its component {} has no samples", channel);
    const int32_t white = (1 << part.bits) - 1;
    const int32_t shift = part.is_signed != 0 ? white / 2 + 1 : 0;
    for (uint32_t y = 0; y < picture.height; ++y) {
      const int32_t* row =
          part.samples + size_t{std::min(y / part.step_y, part.height - 1)} * part.width;
      for (uint32_t x = 0; x < picture.width; ++x) {
        const int32_t value = row[std::min(x / part.step_x, part.width - 1)] + shift;
        picture.set_sample((y * picture.width + x) * picture.channels + channel,
                           rescaled(std::clamp(value, 0, white), white, picture.white()));
      }
    }
  }
  return picture;
}

// OpenJPEG leaves sYCC to its caller.
void convert_from_sycc(Picture& picture) {
  const double white = picture.white();
  for (Index at = 0; at < picture.pixels() * picture.channels; at += picture.channels) {
    const double luma = picture.sample(at);
    const double blue = picture.sample(at + 1) - (white + 1) / 2;
    const double red = picture.sample(at + 2) - (white + 1) / 2;
    const std::array rgb = {luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red,
                            luma + 1.772 * blue};
    for (int channel = 0; channel < 3; ++channel)
      picture.set_sample(at + channel, std::lround(std::clamp(rgb[channel], 0.0, white)));
  }
}

}  // namespace

void open_jpeg2000_library() { openjpeg(); }

Picture decode_jpeg2000(std::string_view file) {
  const OpenJpeg& api = openjpeg();
  const Container container = file.starts_with('\0') ? jp2 : codestream;
  check_claims(file, container);
  Stream stream{file};
  const auto check = [&](bool succeeded) {
    if (stream.complaint[0] != '\0')
      fail(Error::runtime, "OpenJPEG reports: {}", stream.complaint.data());
    if (!succeeded) fail(Error::runtime, "the JPEG 2000 data is damaged or ends too soon");
  };
  using Owner = std::unique_ptr<void, void (*)(void*)>;
  const Owner source(api.opj_stream_default_create(1), api.opj_stream_destroy);
  const Owner codec(api.opj_create_decompress(container), api.opj_destroy_codec);
  if (!source || !codec) throw std::bad_alloc();
  api.opj_stream_set_user_data(source.get(), &stream, nullptr);
  api.opj_stream_set_user_data_length(source.get(), file.size());
  api.opj_stream_set_read_function(source.get(), read_bytes);
  api.opj_stream_set_skip_function(source.get(), skip);
  api.opj_stream_set_seek_function(source.get(), seek);
  api.opj_set_error_handler(codec.get(), complain, &stream);
  Parameters parameters{};
  api.opj_set_default_decoder_parameters(&parameters);
  check(api.opj_setup_decoder(codec.get(), &parameters) != 0);

  Image* header = nullptr;
  const int status = api.opj_read_header(source.get(), codec.get(), &header);
  const std::unique_ptr<Image, void (*)(Image*)> image(header, api.opj_image_destroy);
  check(status != 0);
  // From here on, a warning tells of data that is missing or has been patched.
  api.opj_set_warning_handler(codec.get(), complain, &stream);
  check(api.opj_decode(codec.get(), source.get(), image.get()) != 0);

  Picture picture = interleaved(*image);
  if (image->colours == sycc && picture.channels >= 3) convert_from_sycc(picture);
  if (image->colours == cmyk && (picture.channels == 4 || picture.channels == 5))
    return without_inks(picture, false);
  picture.has_plain_bands = picture.channels == 2 && image->components[1].is_alpha == 0;
  return picture;
}

}  // namespace kiln::io
