#include "io/elements.h"

#include "base/type_numbers.h"
#include "exec/evaluate.h"

namespace kiln::io {
namespace {

constexpr Index piece_bytes = 16 << 20;

// `move` gets a piece of the array's memory, and room for it on the host.
void for_each_piece(const Array& x, const std::function<void(Address, std::span<char>)>& move) {
  if (x.is_empty()) return;
  const Layout layout = dense_layout_of(x);
  const Address start = layout.address(x.type());
  const Index total = x.node()->bytes();
  std::vector<char> room(std::min(total, piece_bytes));
  for (Index done = 0; done < total; done += piece_bytes) {
    move({start.memory, start.offset + done},
         std::span(room).first(std::min(total - done, piece_bytes)));
  }
}

}  // namespace

Array read_elements(const ReadBytes& read, Device& device, DType type, const Shape& shape,
                    bool is_big_endian) {
  Array x = allocate(device, type, shape);
  const int word = size_of(real_type(type));
  for_each_piece(x, [&](Address place, std::span<char> bytes) {
    read(bytes.data(), bytes.size());
    for (auto at = bytes.begin(); is_big_endian && at != bytes.end(); at += word)
      std::reverse(at, at + word);
    device.upload(place, bytes.data(), bytes.size());
  });
  return x;
}

void write_elements(File& file, const Array& x) {
  for_each_piece(x, [&](Address place, std::span<char> bytes) {
    x.device().read(bytes.data(), place, bytes.size());
    file.write({bytes.data(), bytes.size()});
  });
}

void require_standard_type(const Array& x, const char* format) {
  if (is_arrayfires(x.type())) return;
  fail(Error::type, "{} cannot hold {}. Save it as safetensors, or cast it to f32, which is exact",
       format, x);
}

std::optional<Index> bytes_of(DType type, const Shape& shape) {
  try {
    check_shape(shape);
    return element_count(shape) * size_of(type);
  } catch (const Failure&) {
    return std::nullopt;
  }
}

}  // namespace kiln::io
