#include "ops/files/npy.h"

#include <charconv>
#include <numeric>

#include "graph/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/files/elements.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr uint32_t longest_header = 1 << 20;
constexpr size_t data_alignment = 64;
// In the order of DType.
constexpr std::array<std::string_view, dtype_count> type_codes = {
    "f4", "c8", "f8", "c16", "b1", "i4", "u4", "u1", "i8", "u8", "i2", "u2", "f2", "i1"};

struct Header {
  std::optional<DType> type;
  bool is_big_endian = false;
  std::optional<bool> is_column_major;
  std::optional<std::vector<Index>> extents;
};

// The header is a Python dictionary with three keys.
class HeaderParser {
 public:
  HeaderParser(std::string_view source, const std::string& file) : rest_(source), file_(file) {}

  Header run() && {
    expect("{");
    while (!accept("}")) {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        read_type();
      } else if (key == "fortran_order") {
        header_.is_column_major = accept("True") || (expect("False"), false);
      } else if (key == "shape") {
        read_extents();
      } else {
        damaged(text("has the unknown key '{}'", key.substr(0, 40)));
      }
      accept(",");
    }
    if (!header_.type || !header_.is_column_major || !header_.extents)
      damaged("lacks one of descr, fortran_order and shape");
    return std::move(header_);
  }

 private:
  [[noreturn]] void damaged(const std::string& fault) const {
    fail(Error::argument, "\"{}\" is damaged: its header {}", file_, fault);
  }

  [[noreturn]] void unexpected(std::string_view wanted) const {
    damaged(text("has \"{}\" where {} should be",
                 rest_.substr(0, std::min<size_t>(rest_.find('\n'), 20)), wanted));
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected(token);
  }

  std::string_view quoted() {
    const size_t length = accept("'")    ? rest_.find('\'')
                          : accept("\"") ? rest_.find('"')
                                         : std::string_view::npos;
    if (length == std::string_view::npos) unexpected("a string");
    return std::exchange(rest_, rest_.substr(length + 1)).substr(0, length);
  }

  void read_type() {
    if (accept("[")) fail(Error::type, "\"{}\" holds records. Save each field on its own", file_);
    const std::string_view whole = quoted();
    header_.is_big_endian = whole.starts_with('>');
    const std::string_view code = whole.substr(whole.find_first_of("<>|=") == 0 ? 1 : 0);
    const auto* found = std::ranges::find(type_codes, code);
    if (found == type_codes.end()) {
      fail(Error::type, "\"{}\" has the type '{}', but must have one of {}", file_,
           whole.substr(0, 40), joined(type_codes, ", "));
    }
    header_.type = static_cast<DType>(found - type_codes.begin());
  }

  void read_extents() {
    expect("(");
    header_.extents.emplace();
    while (!accept(")")) {
      Index& extent = header_.extents->emplace_back();
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc()) unexpected("an extent");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // From Python 2.
      accept(",");
    }
  }

  std::string_view rest_;
  const std::string& file_;
  Header header_;
};

// Also gives the number of bytes that follow it.
std::pair<Header, int64_t> read_header(File& file) {
  const int64_t size = file.size();
  std::string start;
  file.read_more(start, magic.size() + 2);
  start.resize(magic.size() + 2);
  if (start.starts_with("PK"))
    fail(Error::argument, "\"{}\" is a zip archive, such as .npz. Unpack its .npy files",
         file.name());
  if (!start.starts_with(magic))
    fail(Error::argument, "\"{}\" is not a .npy file: it does not start with \\x93NUMPY",
         file.name());
  const int major = static_cast<unsigned char>(start[magic.size()]);
  if (major < 1 || major > 3)
    fail(Error::argument, "\"{}\" has version {} of the format, and Kiln knows 1 to 3", file.name(),
         major);
  uint32_t length = 0;
  const size_t length_bytes = major == 1 ? 2 : 4;
  file.read(&length, length_bytes);
  if (length > longest_header) {
    fail(Error::argument, "\"{}\" has a header of {} bytes, and the limit is {}", file.name(),
         length, longest_header);
  }
  std::string source(length, '\0');
  file.read(source.data(), length);
  return {HeaderParser(source, file.name()).run(),
          size - static_cast<int64_t>(start.size() + length_bytes + length)};
}

}  // namespace

Array read_npy(Device& device, const std::filesystem::path& path, int most_axes) {
  File file(path, "rb", Error::argument);
  const auto [header, bytes_left] = read_header(file);
  const std::vector<Index> extents = header.extents.value();
  const DType type = header.type.value();
  if (std::ssize(extents) > most_axes) {
    fail(Error::size, "\"{}\" has {} axes, but an array has at most {}", file.name(),
         extents.size(), most_axes);
  }
  Shape shape(extents.data(), extents.data() + extents.size());
  const std::optional<Index> bytes = bytes_of(type, shape);
  if (!bytes) fail(Error::argument, "\"{}\" is damaged: its shape is {}", file.name(), shape);
  if (*bytes > bytes_left) {
    fail(Error::argument, "\"{}\" is cut short, with {} of the {} bytes of {}{}", file.name(),
         bytes_left, *bytes, type, shape);
  }
  Indices order = Indices::filled(shape.size(), 0);
  std::iota(order.begin(), order.end(), 0);
  if (!header.is_column_major.value()) {
    std::ranges::reverse(shape);
    std::ranges::reverse(order);
  }
  Array x = permute(read_elements(file, device, type, shape, header.is_big_endian), order);
  evaluate(x, "it was read from a file");
  return x;
}

void write_npy(const std::filesystem::path& path, const Array& x) {
  std::string header =
      text("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
           size_of(x.type()) == 1 ? '|' : '<', type_codes[static_cast<int>(x.type())],
           x.rank() > 1 ? "True" : "False", joined(x.shape(), ", "), x.rank() == 1 ? "," : "");
  const size_t unpadded = magic.size() + 4 + header.size() + 1;
  header.append(-unpadded % data_alignment, ' ').append("\n");
  evaluate(x);
  const auto write = [&](File& file) {
    file.write(magic);
    file.write({"\1\0", 2});
    file.write(bytes_in(static_cast<uint16_t>(header.size())));
    file.write(header);
    write_elements(file, x.type() == DType::b8 ? nonzero(x) : x);
    file.sync();
  };
  replace_file(path, write, Error::argument);
}

}  // namespace kiln::ops
