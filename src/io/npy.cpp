#include "io/npy.h"

#include <charconv>
#include <numeric>

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"

namespace kiln::io {
namespace {

using namespace ops;

constexpr std::string_view magic = "\x93NUMPY";
constexpr uint32_t longest_header = 1 << 20;
constexpr size_t data_alignment = 64;

// Such as "f4".
std::string code_of(const TypeTraits& traits) {
  return text("{}{}", traits.numpy_name[0], traits.size);
}

struct Header {
  std::optional<std::string> type;  // Such as "<f4".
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
    header_.type = quoted();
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
std::pair<Header, int64_t> read_header(const ByteSource& file) {
  std::string start(magic.size() + 2, '\0');
  file.read(start.data(), std::min<size_t>(start.size(), file.size));
  if (!start.starts_with(magic))
    fail(Error::argument, "\"{}\" is not a .npy file: it does not start with \\x93NUMPY",
         file.name);
  const int major = static_cast<unsigned char>(start[magic.size()]);
  if (major < 1 || major > 3)
    fail(Error::argument, "\"{}\" has version {} of the format, and Kiln knows 1 to 3", file.name,
         major);
  uint32_t length = 0;
  const size_t length_bytes = major == 1 ? 2 : 4;
  file.read(&length, length_bytes);
  if (length > longest_header) {
    fail(Error::argument, "\"{}\" has a header of {} bytes, and the limit is {}", file.name, length,
         longest_header);
  }
  std::string source(length, '\0');
  file.read(source.data(), length);
  return {HeaderParser(source, file.name).run(),
          file.size - static_cast<int64_t>(start.size() + length_bytes + length)};
}

DType type_named(std::string_view whole, const std::string& file) {
  const std::string_view code = whole.substr(whole.find_first_of("<>|=") == 0 ? 1 : 0);
  std::array<std::string, arrayfire_dtype_count> type_codes;
  std::ranges::transform(std::span(type_traits).first(type_codes.size()), type_codes.begin(),
                         code_of);
  const auto* found = std::ranges::find(type_codes, code);
  if (found == type_codes.end()) {
    fail(Error::type, "\"{}\" has the type '{}', but must have one of {}", file,
         whole.substr(0, 40), joined(type_codes, ", "));
  }
  return static_cast<DType>(found - type_codes.begin());
}

}  // namespace

Array read_npy(Device& device, const ByteSource& file, int most_axes) {
  const auto [header, bytes_left] = read_header(file);
  const std::vector<Index> extents = header.extents.value();
  const DType type = type_named(header.type.value(), file.name);
  if (std::ssize(extents) > most_axes) {
    fail(Error::size, "\"{}\" has {} axes, but an array has at most {}", file.name, extents.size(),
         most_axes);
  }
  Shape shape(extents.data(), extents.data() + extents.size());
  const std::optional<Index> bytes = bytes_of(type, shape);
  if (!bytes) fail(Error::argument, "\"{}\" is damaged: its shape is {}", file.name, shape);
  if (*bytes > bytes_left) {
    fail(Error::argument, "\"{}\" is cut short, with {} of the {} bytes of {}{}", file.name,
         bytes_left, *bytes, type, shape);
  }
  if (file.has_checksum && *bytes < bytes_left) {
    fail(Error::argument, "\"{}\" is damaged: it has {} bytes after its {}{}", file.name,
         bytes_left - *bytes, type, shape);
  }
  Indices order = Indices::filled(shape.size(), 0);
  std::iota(order.begin(), order.end(), 0);
  if (!header.is_column_major.value()) {
    std::ranges::reverse(shape);
    std::ranges::reverse(order);
  }
  Array x =
      permute(read_elements(file.read, device, type, shape, header.type->starts_with('>')), order);
  evaluate(x, "it was read from a file");
  return x;
}

Array read_npy(Device& device, const std::filesystem::path& path, int most_axes) {
  File file(path, "rb", Error::argument);
  return read_npy(device, {file.name(), file.size(), std::bind_front(&File::read, &file)},
                  most_axes);
}

std::string read_npy_text(const ByteSource& file) {
  constexpr int64_t longest = 256;
  const auto [header, bytes_left] = read_header(file);
  if (header.type->find_first_of("SU") != 1 || bytes_left > longest)
    fail(Error::type, "\"{}\" does not hold a short string", file.name);
  std::string content(bytes_left, '\0');
  file.read(content.data(), content.size());
  std::erase(content, '\0');  // From padding, or from UTF-32.
  return content;
}

void write_npy(const std::filesystem::path& path, const Array& x) {
  require_standard_type(x, "a .npy file");
  std::string header =
      text("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }}",
           size_of(x.type()) == 1 ? '|' : '<', code_of(traits_of(x.type())),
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

}  // namespace kiln::io
