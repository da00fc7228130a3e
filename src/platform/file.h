// Reading and writing files. Failures name the path and the system's reason.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"

namespace kiln {

class File {
 public:
  // `mode` is that of fopen, or "wbxp" for a new file that only its owner may open. Every failure
  // has this code and, if one is given, this name.
  File(const std::filesystem::path& path, const char* mode, Error code = Error::runtime,
       const std::string& name = "");
  // Takes over a stream that is open for writing.
  File(std::FILE* stream, Error code, const std::string& name);

  const std::string& name() const { return name_; }
  int descriptor() const;
  int64_t size() const;

  // Fails unless it gets all of them.
  void read(void* bytes, size_t count);
  // Appends so many, or fewer at the end. False if there were none.
  bool read_more(std::string& content, size_t most = SIZE_MAX);
  void write(std::string_view bytes);
  void seek(int64_t position);
  void skip(int64_t count);
  void truncate(int64_t size);
  // After a failed write: closes the file, and gives it back this start and size if it can.
  void restore(std::string_view start, int64_t size) noexcept;
  // Waits until no other File has it locked.
  void lock();
  // Hands what has been written to the system.
  void flush();
  // Waits until what has been written is on the disk.
  void sync();
  // Unlike the destructor, it fails if what has been written does not reach the system.
  void close();

 private:
  void check(bool succeeded) const;
  size_t read_some(void* bytes, size_t count);

  std::string name_;
  const char* verb_;
  Error code_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

std::string read_file(const std::filesystem::path& path, Error code = Error::runtime);

// Readers see the old content or the new, never part of either, even if the process dies.
void replace_file(const std::filesystem::path& path, const std::function<void(File&)>& write,
                  Error code = Error::runtime);
void replace_file(const std::filesystem::path& path, std::string_view content);
// The same, but only its owner may open the new file, and a link is replaced and not followed.
void replace_privately(const std::filesystem::path& path, std::string_view content);

}  // namespace kiln
