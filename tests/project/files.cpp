// For the tests of files. `resave NPY…`, `print NPY`, `read FILE` and `matrix MTX` load files.
// `save FILE N` and `append FILE N` store N numbers and, unless a word follows, print the length of
// each array in the file. `decode IMAGE…` and `encode IMAGE…` convert to and from IMAGE.npy, and
// print a line for each: empty, or an error.
#include <arrayfire.h>
#include <kiln/files.h>

#include <algorithm>
#include <iostream>

namespace {

void convert(const std::string& image, bool decodes) try {
  const std::string numbers = image + ".npy";
  if (decodes) kiln::save(numbers.c_str(), af::loadImageNative(image.c_str()));
  if (!decodes) af::saveImageNative(image.c_str(), kiln::load(numbers.c_str()));
} catch (const af::exception& error) {
  std::string message = error.what();
  std::ranges::replace_if(
      message, [](char letter) { return letter > 0 && letter < ' '; }, ' ');
  std::cout << message;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string action = argv[1];
  if (action == "print") {
    af::print("", kiln::load(argv[2]));
  } else if (action == "read") {
    af::print("", af::readArray(argv[2], 0U));
  } else if (action == "matrix") {
    af::print("", kiln::read_matrix_market(argv[2]));
  } else if (action == "resave") {
    for (int at = 2; at < argc; ++at) kiln::save(argv[at], kiln::load(argv[at]));
  } else if (action == "decode" || action == "encode") {
    for (int at = 2; at < argc; ++at) {
      convert(argv[at], action == "decode");
      std::cout << '\n';
    }
  } else {
    const unsigned last =
        af::saveArray("key", af::range(std::stoi(argv[3])), argv[2], action == "append");
    for (unsigned at = 0; argc == 4 && at <= last; ++at)
      std::cout << af::readArray(argv[2], at).elements() << ' ';
  }
} catch (const std::exception& error) {
  std::cout << error.what();
}
