// As a DLL, it uses the pool of threads from other threads and from a static destructor. As a
// program, it calls that DLL and, if it has an argument, frees it.
#include <windows.h>

#include <cstdio>

#ifdef AS_DLL
#include <arrayfire.h>

#include <thread>

namespace {

int total() { return af::sum<int>(af::randu(1 << 22) < 2); }

const struct Last {
  ~Last() {
    std::printf("last %d\n", total());
    std::fflush(stdout);
  }
} last;

}  // namespace

extern "C" __declspec(dllexport) void work() {
  for (int turn = 0; turn < 8; ++turn) std::thread(total).join();
  std::printf("first %d\n", total());
  Sleep(50);  // The pool's threads go to sleep.
}
#else
int main(int argc, char** /*argv*/) {
  HMODULE plugin = LoadLibraryA("plugin-af.dll");
  reinterpret_cast<void (*)()>(GetProcAddress(plugin, "work"))();
  if (argc > 1) FreeLibrary(plugin);
}
#endif
