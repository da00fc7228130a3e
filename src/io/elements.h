// Moves an array's elements to and from a file, a piece at a time, in column-major order.
#pragma once

#include "exec/primitives.h"
#include "platform/file.h"

namespace kiln::io {

// Each row of a sparse matrix takes memory, even if the file has nothing in it.
inline constexpr Index most_spare_rows = 1 << 27;

// Gives exactly so many of a file's next bytes, or fails.
using ReadBytes = std::function<void(void* bytes, size_t count)>;

// A file, on its own or in an archive.
struct ByteSource {
  std::string name;
  int64_t size;
  ReadBytes read;
  bool has_checksum = false;  // Reading the last byte checks it.
};

Array read_elements(const ReadBytes& read, Device& device, DType type, const Shape& shape,
                    bool is_big_endian = false);
// Little-endian. Truth values are 0 or 1.
void write_elements(File& file, const Array& x);

// Fails unless the type is one that ArrayFire and NumPy have. `format` is for the message.
void require_standard_type(const Array& x, const char* format);

// The bytes that so many elements take. Nothing if an extent is negative or the array too large.
std::optional<Index> bytes_of(DType type, const Shape& shape);

template <class Number>
std::string_view bytes_in(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

}  // namespace kiln::io
