// Bytes that the system's loader can open as a file. They are in memory, so no folder has to be
// writable or allow execution. Without /proc they are in /tmp.
#pragma once

#include <string>
#include <string_view>

namespace kiln {

class MemoryFile {
 public:
  // Fails with the system's reason. `name` shows in the process's list of mappings.
  MemoryFile(const std::string& name, std::string_view content);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  int descriptor() const { return descriptor_; }
  // For a process, by its name in /proc, that has the file open under this number.
  std::string path_in(const std::string& process, int descriptor) const;
  // The loader and debuggers know a library by its path, so no other file may take that number.
  void leave_open() { descriptor_ = -1; }

 private:
  void discard() const;

  int descriptor_ = -1;
  std::string temporary_path_;
};

}  // namespace kiln
