// What Debian's LLVM takes from libraries that the bundled copy does without: a glibc after 2.17,
// terminfo and zlib. None of it has a part in compiling a kernel.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <random>

extern "C" {

// Zero is always safe: reference counts are then atomic.
char __libc_single_threaded = 0;

// For the names of temporary files.
uint32_t arc4random() { return std::random_device()(); }

// For timing reports, which then show no memory in use.
struct HeapFigures {
  size_t figures[10];
};
HeapFigures mallinfo2() { return {}; }

// As if there were no terminal, so messages have no colours.
int setupterm(const char*, int, int*) { return -1; }
void* set_curterm(void*) { return nullptr; }
int del_curterm(void*) { return -1; }
int tigetnum(const char*) { return -1; }

// These serve compressed debugging sections and profiles, which Kiln never asks for.
[[noreturn]] void compress2() { std::abort(); }
[[noreturn]] void compressBound() { std::abort(); }
[[noreturn]] void uncompress() { std::abort(); }
[[noreturn]] void crc32() { std::abort(); }
}
