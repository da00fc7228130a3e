// Reads the members of a zip archive, through libzip.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "io/elements.h"

namespace kiln::io {

void open_zip_library();

// Whether it is a plain file that starts as an archive does.
bool is_zip(const std::filesystem::path& path);

class ZipArchive {
 public:
  explicit ZipArchive(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  std::vector<std::string> members() const;
  // It must not outlive the archive. Reading its last byte checks its checksum.
  ByteSource open(size_t member) const;

 private:
  std::string name_;
  int64_t size_;
  std::unique_ptr<void, void (*)(void*)> archive_;
};

}  // namespace kiln::io
