// Reads Fashion-MNIST, by Xiao, Rasul and Vollgraf.
#pragma once

#include <arrayfire.h>
#include <zlib.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// That of Debian's dataset-fashion-mnist.
const char* const default_folder = "/usr/share/datasets/fashion-mnist";
const int side = 28;
const int pixels = side * side;
const int classes = 10;

// An IDX file of bytes, with one item in each column.
inline af::array read_items(const std::string& path, int header_bytes, int item_bytes, int count) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw std::runtime_error(path + " did not open. Is dataset-fashion-mnist installed?");
  const int size = header_bytes + item_bytes * count;
  std::vector<unsigned char> bytes(size + 1);
  if (gzread(file.get(), bytes.data(), size + 1) != size) {
    throw std::runtime_error(path + " is damaged, or does not hold " + std::to_string(count) +
                             " items");
  }
  return af::array(item_bytes, count, &bytes[header_bytes]);
}

struct Samples {
  af::array images;
  af::array labels;

  Samples(const std::string& prefix, int count)
      : images(read_items(prefix + "-images-idx3-ubyte.gz", 16, pixels, count) / 255.0 - 0.3),
        labels(read_items(prefix + "-labels-idx1-ubyte.gz", 8, 1, count)) {
    images.eval();
  }
};
