// Counts bytes with atomics, first within each group and then across them.
#include <arrayfire.h>

#include <cstdio>
#include <string>

#include "kernels.h"

int main() try {
  af::info();
  const af::array bytes = af::clamp(128 + 32 * af::randn(1 << 22), 0, 255).as(u8);
  af::array counts = af::constant(0, kernels::bins, u32);
  kernels::histogram(kiln::Range(dim_t{1024} * kernels::bins).in_groups_of(kernels::bins), bytes,
                     counts);

  const af::array coarse = af::sum(af::moddims(counts, 16, 16), 0);
  for (int row = 0; row < 16; ++row) {
    const auto count = coarse(row).scalar<unsigned>();
    std::printf("%3d %7u %s\n", 16 * row, count, std::string(count / 15000, '#').c_str());
  }
  std::printf("%u bytes in all\n", af::sum<unsigned>(counts));
  return 0;
} catch (const af::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
