// Safetensors files. They are row-major, so an array here has the file's axes in reverse order.
#pragma once

#include "io/elements.h"
#include "io/safetensors_header.h"

namespace kiln::io {

// By its name or its first bytes. It may yet be damaged.
bool is_safetensors(const std::filesystem::path& path);

// The file stays open, so all that is read comes from one version of it.
class SafetensorsReader {
 public:
  explicit SafetensorsReader(const std::filesystem::path& path);

  // In the header's order.
  const std::vector<TensorEntry>& entries() const { return header_.entries; }
  const Metadata& metadata() const { return header_.metadata; }
  const TensorEntry& entry(std::string_view key) const;
  const TensorEntry& only_entry() const;

  // Fails if Kiln has no such type, or the tensor has more axes.
  void check_readable(const TensorEntry& entry, int most_axes) const;
  Array read(Device& device, const TensorEntry& entry, int most_axes = max_rank);

 private:
  std::string some_keys() const;

  File file_;
  SafetensorsHeader header_;
  std::map<std::string_view, const TensorEntry*> by_key_;
};

struct NamedArray {
  std::string key;
  Array array;
};

// It lets go of each array once that is written. A failed write leaves the file as it was.
void write_safetensors(const std::filesystem::path& path, std::vector<NamedArray> arrays,
                       const Metadata& metadata);

}  // namespace kiln::io
