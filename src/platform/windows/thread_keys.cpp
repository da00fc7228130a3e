// libstdc++ deletes a thread key as a DLL unloads. As the process ends, that could wait for ever
// for a lock whose thread Windows has killed. cmake/windows.cmake has the linker call this instead.
#include <pthread.h>

#include "platform/fork.h"

extern "C" int __real_pthread_key_delete(pthread_key_t key);

extern "C" int __wrap_pthread_key_delete(pthread_key_t key) {
  const bool are_other_threads_gone = kiln::fork_count() > 0;
  return are_other_threads_gone ? 0 : __real_pthread_key_delete(key);
}
