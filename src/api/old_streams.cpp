// From GCC 13, <iostream> asks for this name, and leaves it to a new libstdc++ to set up std::cout.
// An old one waits to be asked, and the archive's definition would bring a second std::cout.
#include <ios>

namespace {
// NOLINTNEXTLINE(cert-err58-cpp)
[[gnu::init_priority(101)]] const std::ios_base::Init streams;
}  // namespace

void ask_for_streams() asm("_ZSt21ios_base_library_initv");
void ask_for_streams() {}
