// For the tests of files. `resave NPY…`, `print NPY`, `read FILE`, `matrix MTX` and `keys NPZ` load
// files.
// `save FILE N` and `append FILE N` store N numbers and, unless a word follows, print the length of
// each array in the file. These convert to or from FILE.npy, and print a line for each file,
// which is empty or an error: `decode`, `decode_bytes` and `encode` for images, `densify` for
// Matrix Market, and `unpack` for .npz. `unpack FILE#KEY` takes one array.
// `tensors FROM TO AXES AXES` copies a safetensors file, with a kiln_axes for each.
#include <arrayfire.h>
#include <kiln/files.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

namespace {

af::array read(const std::string& action, const std::string& file) {
  if (action == "decode") return af::loadImageNative(file.c_str());
  if (action == "densify") return kiln::read_matrix_market(file, f64);
  if (action == "unpack") {
    const size_t mark = file.find('#');
    if (mark == std::string::npos) return kiln::load(file);
    return kiln::load(file.substr(0, mark), file.substr(mark + 1));
  }
  std::ostringstream stream;
  stream << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string content = stream.str();
  return kiln::decode_image(content.data(), content.size());
}

void convert(const std::string& action, const std::string& file) try {
  const std::string numbers = file + ".npy";
  if (action == "encode") return af::saveImageNative(file.c_str(), kiln::load(numbers));
  const af::array content = read(action, file);
  kiln::save(numbers, content.issparse() ? af::dense(content) : content);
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
  } else if (action == "tensors") {
    const auto axes = [&](int at) { return static_cast<kiln_axes>(std::stoi(argv[at])); };
    kiln::save_safetensors(argv[3], kiln::load_safetensors(argv[2], axes(4)), axes(5));
  } else if (action == "keys") {
    for (const std::string& key : kiln::list_keys(argv[2])) std::cout << key << '\n';
  } else if (action != "save" && action != "append") {
    for (int at = 2; at < argc; ++at) {
      convert(action, argv[at]);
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
