// The Netpbm formats: P1 to P3 in text, P4 to P7 in binary, and Pf and PF with floats.
#include <bit>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "io/image/codec.h"

namespace kiln::io {
namespace {

constexpr std::string_view spaces = " \t\n\v\f\r";

[[noreturn]] void ends_too_soon() { fail(Error::runtime, "the PNM data ends too soon"); }

class Scanner {
 public:
  explicit Scanner(std::string_view content) : rest_(content) {}

  // What follows spaces and comments, up to the next of them.
  std::string_view word(size_t longest = 64) {
    while (!rest_.empty() && is_gap(rest_.front())) skip_gap();
    size_t length = 0;
    while (length < std::min(longest, rest_.size()) && !is_gap(rest_[length])) ++length;
    // A number at the very end may have lost digits.
    if (length == 0 || (length == rest_.size() && longest > 1)) ends_too_soon();
    if (longest > 1 && !is_gap(rest_[length]))
      fail(Error::runtime, "the PNM data has a word of over {} bytes", longest);
    return take(length);
  }

  Index number(const char* name, Index least, Index most, size_t longest = 64) {
    const std::string_view digits = word(longest);
    Index value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc() || end != digits.end() || value < least || value > most) {
      fail(Error::runtime, "{} is \"{}\", but must be a whole number from {} to {}", name, digits,
           least, most);
    }
    return value;
  }

  void skip_line() { take(std::min(rest_.find_first_of("\n\r"), rest_.size())); }

  // The binary samples, which follow one space.
  const unsigned char* raster(size_t size) {
    // Some Windows programs end the header with two characters. Only the length can tell.
    if (rest_.starts_with("\r\n") && rest_.size() == size + 2) take(1);
    if (rest_.empty()) ends_too_soon();
    skip_gap();
    return reinterpret_cast<const unsigned char*>(take(size).data());
  }

 private:
  static bool is_gap(char letter) { return letter == '#' || spaces.find(letter) != spaces.npos; }

  void skip_gap() {
    if (rest_.front() == '#') skip_line();
    take(1);
  }

  std::string_view take(size_t count) {
    if (count > rest_.size()) ends_too_soon();
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  std::string_view rest_;
};

struct Header {
  Index width = 0;
  Index height = 0;
  Index channels = 0;
  Index white = 0;
};

Header read_pam_header(Scanner& scanner) {
  Header header;
  for (std::string_view key = scanner.word(); key != "ENDHDR"; key = scanner.word()) {
    if (key == "WIDTH") {
      header.width = scanner.number("the width", 0, INT64_MAX);
    } else if (key == "HEIGHT") {
      header.height = scanner.number("the height", 0, INT64_MAX);
    } else if (key == "DEPTH") {
      header.channels = scanner.number("the depth", 1, 4);
    } else if (key == "MAXVAL") {
      header.white = scanner.number("the largest value", 1, UINT16_MAX);
    } else if (key != "TUPLTYPE") {
      fail(Error::runtime, "its PAM header has the unknown key \"{}\"", key);
    } else if (scanner.word().starts_with("CMYK")) {
      fail(Error::not_supported, "it is a PAM file in CMYK");
    } else {
      scanner.skip_line();
    }
  }
  if (header.channels == 0 || header.white == 0)
    fail(Error::runtime, "its PAM header lacks DEPTH or MAXVAL");
  return header;
}

Header read_header(Scanner& scanner, char kind) {
  if (kind == '7') return read_pam_header(scanner);
  Header header = {scanner.number("the width", 0, INT64_MAX),
                   scanner.number("the height", 0, INT64_MAX),
                   kind == '3' || kind == '6' || kind == 'F' ? 3 : 1, 1};
  if (std::string_view("2356").find(kind) != std::string_view::npos)
    header.white = scanner.number("the largest value", 1, UINT16_MAX);
  return header;
}

// The rows run from the bottom, and the sign of the scale gives the order of bytes.
Picture read_floats(Scanner& scanner, Picture picture) {
  const std::string_view word = scanner.word();
  const std::string_view digits = word.substr(word.starts_with('+') ? 1 : 0);
  double scale = 0;
  if (std::from_chars(digits.begin(), digits.end(), scale).ptr != digits.end() ||
      !(std::abs(scale) > 0))
    fail(Error::runtime, "the scale is \"{}\", but must be a number other than 0", word);
  const bool is_swapped = (scale < 0) != (std::endian::native == std::endian::little);
  const size_t size = picture.row_bytes();
  const unsigned char* from = scanner.raster(size * picture.height);
  for (Index y = picture.height - 1; y >= 0; --y, from += size) {
    unsigned char* row = picture.row(y);
    std::memcpy(row, from, size);
    for (size_t at = 0; is_swapped && at < size; at += 4) std::reverse(row + at, row + at + 4);
  }
  return picture;
}

// A set bit is black.
Picture read_bits(Scanner& scanner, Picture picture, bool is_text) {
  const Index stride = ceil_div(picture.width, 8);
  const unsigned char* from = is_text ? nullptr : scanner.raster(stride * picture.height);
  for (Index y = 0; y < picture.height; ++y) {
    for (Index x = 0; x < picture.width; ++x) {
      const Index bit =
          is_text ? scanner.number("a pixel", 0, 1, 1) : packed_sample(from + y * stride, x, 1);
      picture.row(y)[x] = bit == 0 ? 255 : 0;
    }
  }
  return picture;
}

Picture read_samples(Scanner& scanner, Picture picture, Index white, bool is_text) {
  const unsigned char* from =
      is_text ? nullptr : scanner.raster(picture.row_bytes() * picture.height);
  for (Index at = 0; at < picture.pixels() * picture.channels; ++at) {
    const Index value = is_text                     ? scanner.number("a sample", 0, white)
                        : picture.type == DType::u8 ? from[at]
                                                    : from[2 * at] << 8 | from[2 * at + 1];
    if (value > white) fail(Error::runtime, "a sample is {}, but the largest is {}", value, white);
    picture.set_sample(at, rescaled(value, white, picture.white()));
  }
  return picture;
}

std::string with_samples(std::string file, const Picture& picture) {
  file.reserve(file.size() + picture.row_bytes() * picture.height);
  for (Index at = 0; at < picture.pixels() * picture.channels; ++at) {
    if (picture.type == DType::u16) file += static_cast<char>(picture.sample(at) >> 8);
    file += static_cast<char>(picture.sample(at));
  }
  return file;
}

void refuse_alpha(const Picture& picture, const char* format) {
  if (picture.channels == 4)
    fail(Error::size, "the image has 4 channels, but {} holds no alpha. TIFF does", format);
}

}  // namespace

Picture decode_pnm(std::string_view file) {
  const char kind = file.at(1);
  Scanner scanner(file.substr(2));
  const Header header = read_header(scanner, kind);
  const DType type = kind == 'f' || kind == 'F' ? DType::f32
                     : header.white > UINT8_MAX ? DType::u16
                                                : DType::u8;
  check_picture_size(header.width, header.height);
  const Index least_row = kind == '4' ? ceil_div(header.width, 8) : header.width * header.channels;
  if (least_row * header.height > std::ssize(file)) ends_too_soon();
  Picture picture(header.width, header.height, static_cast<int>(header.channels), type);
  if (type == DType::f32) return read_floats(scanner, std::move(picture));
  if (kind == '1' || kind == '4') return read_bits(scanner, std::move(picture), kind == '1');
  return read_samples(scanner, std::move(picture), header.white, kind <= '3');
}

std::string encode_pnm(const Picture& picture) {
  picture.require_type("PNM", {DType::u8, DType::u16});
  refuse_alpha(picture, "PNM");
  return with_samples(text("P{}\n{} {}\n{}\n", picture.channels == 1 ? 5 : 6, picture.width,
                           picture.height, picture.white()),
                      picture);
}

std::string encode_pam(const Picture& picture) {
  picture.require_type("PAM", {DType::u8, DType::u16});
  return with_samples(
      text("P7\nWIDTH {}\nHEIGHT {}\nDEPTH {}\nMAXVAL {}\nTUPLTYPE {}{}\nENDHDR\n", picture.width,
           picture.height, picture.channels, picture.white(),
           picture.channels == 1 ? "GRAYSCALE" : "RGB", picture.channels == 4 ? "_ALPHA" : ""),
      picture);
}

std::string encode_pfm(const Picture& picture) {
  picture.require_type("PFM", {DType::f32});
  refuse_alpha(picture, "PFM");
  std::string file =
      text("P{}\n{} {}\n{}\n", picture.channels == 1 ? 'f' : 'F', picture.width, picture.height,
           std::endian::native == std::endian::little ? "-1.0" : "1.0");
  for (Index y = picture.height - 1; y >= 0; --y)
    file.append(reinterpret_cast<const char*>(picture.row(y)), picture.row_bytes());
  return file;
}

}  // namespace kiln::io
