// Writes the bytes of many kinds of kernel's results to the file that its argument names. With no
// argument it keeps the compiler busy in the background, and ends in the midst of that.
#include <arrayfire.h>

#include <fstream>
#include <vector>

namespace {

std::vector<af::array> results(af::dtype type) {
  const af::array x = af::randu(300, 170, type) * 8 - 4;
  const af::array y = af::randu(300, 170, type) + 0.5;
  const af::array odds = af::exp(x - af::max(x, 0));
  const af::array whole = (x * 1000).as(s32);
  return {x * y + af::sqrt(y) / (x * x + 1),
          af::sin(x * 1e6) + af::log(y) * af::tanh(x),
          af::pow(y, x) + af::erf(x) + af::lgamma(y) + x % y,  // These call back into the DLL.
          odds / af::sum(odds, 0),
          af::accum(x, 0),
          af::sum(x * y, 1),
          x.T(),
          af::shift(x, 1) + af::shift(x, 0, -1) - 2 * x,
          af::medfilt(x),
          x(af::abs(whole.col(0)).as(u32) % 300, af::span),
          (whole / (whole % 7 + 9)) ^ (whole << 3),
          x.as(f16)};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 1) {
    const af::array start = af::randu(1 << 20);
    af::array x = start;
    for (int length = 0; length < 12; ++length) {
      x = af::sin(x) + af::exp(-x);
      // The first kernel stays busy until even a loaded machine has compiled it.
      const af::timer timer = af::timer::start();
      for (int turn = 0; turn < 4 || (length == 0 && af::timer::stop(timer) < 5); ++turn)
        af::sum<float>(af::pow(x, start) + length);
    }
    return 0;
  }
  std::ofstream file(argv[1], std::ios::binary);
  for (const af::dtype type : {f32, f64}) {
    for (const af::array& result : results(type)) {
      std::vector<char> bytes(result.elements() * af::getSizeOf(result.type()));
      result.host(bytes.data());
      file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    }
  }
}
