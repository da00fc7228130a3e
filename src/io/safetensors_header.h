// The start of a safetensors file: the length of some JSON, which says where each tensor lies.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/dtype.h"
#include "base/shape.h"
#include "platform/file.h"

namespace kiln::io {

using Metadata = std::map<std::string, std::string>;

struct TensorEntry {
  std::string key;
  std::string type_name;       // Such as "BF16".
  Shape shape;                 // The file's, reversed: both then have the same order in memory.
  int64_t begin = 0, end = 0;  // In bytes, from the end of the header.
};

struct SafetensorsHeader {
  std::vector<TensorEntry> entries;
  Metadata metadata;
  int64_t size = 0;  // With its length.
};

// Nothing if Kiln lacks the type.
std::optional<DType> safetensors_type(std::string_view name);
// Empty if the format lacks it.
std::string_view safetensors_name(DType type);
// For a message: in quotes, and not too long.
std::string shown(std::string_view text);

// Fails unless the keys differ, and the tensors fill the rest of the file exactly.
SafetensorsHeader read_safetensors_header(File& file);
// With its length, and padded so that the data are aligned.
std::string encode_safetensors_header(std::span<const TensorEntry> entries,
                                      const Metadata& metadata);

}  // namespace kiln::io
