#include "support/system.h"

#include <malloc.h>

#include <cstdlib>

#ifdef _WIN32
#include <windows.h>

void host::set_variable(const char* name, const std::string& value) {
  _putenv_s(name, value.c_str());
}

size_t host::memory_bytes() {
  MEMORYSTATUSEX status = {sizeof status};
  GlobalMemoryStatusEx(&status);
  return status.ullTotalPhys;
}

size_t host::heap_bytes_in_use() {
  size_t total = 0;
  for (_HEAPINFO block = {}; _heapwalk(&block) == _HEAPOK;)
    total += block._useflag == _USEDENTRY ? block._size : 0;
  return total;
}
#else
#include <unistd.h>

void host::set_variable(const char* name, const std::string& value) {
  value.empty() ? unsetenv(name) : setenv(name, value.c_str(), 1);
}

size_t host::memory_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGE_SIZE); }
size_t host::heap_bytes_in_use() { return mallinfo2().uordblks; }
#endif
