// The part of platform/native.h that loads a second instance of a library.
#include <elf.h>

#include <cstring>

#include "loader/linux/elf.h"
#include "platform/file.h"
#include "platform/linux/memory_file.h"
#include "platform/native.h"

namespace kiln {

// One change to the copy does two things. Without its name, it is never given to another who asks
// for the library. As a symbolic library, it calls its own functions and not the program's copy.
void* load_private_copy(const std::string& path) {
  std::string content = read_file(path, Error::load_library);
  const uint64_t place = read_elf(path).name_entry;
  const Elf64_Dyn symbolic = {DT_SYMBOLIC};
  if (place == 0 || place + sizeof symbolic > content.size())
    fail(Error::load_library, "it has no SONAME, so Kiln cannot have a copy to itself");
  std::memcpy(&content[place], &symbolic, sizeof symbolic);
  MemoryFile copy(std::filesystem::path(path).filename(), content);
  // To a debugger, "self" would be the debugger.
  std::error_code ignored;
  const std::string process = std::filesystem::read_symlink("/proc/self", ignored);
  void* handle = load_library(copy.path_in(process, copy.descriptor()));
  copy.leave_open();
  return handle;
}

}  // namespace kiln
