// Mutated files give a refusal that blames the file, or no more data than the file could hold.
#include <fstream>

#include "backends/registry.h"
#include "exec/evaluate.h"
#include "io/array_file.h"
#include "io/image/codec.h"
#include "io/matrix_market.h"
#include "io/npy.h"
#include "io/safetensors.h"
#include "ops/data/create.h"
#include "platform/file.h"
#include "support/mutations.h"
#include "support/temporary_folder.h"

namespace kiln::io {
namespace {

using namespace std::string_literals;

class Parsers : public testing::Test {
 protected:
  static void fuzz_bytes(const std::string& sample,
                         const std::function<void(const std::string&)>& parse) {
    fuzz(sample, [&](const std::string& bytes) {
      try {
        parse(bytes);
        return true;
      } catch (const Failure& failure) {
        EXPECT_TRUE(failure.code() != Error::internal && failure.code() != Error::no_memory)
            << failure.what();
        return false;
      }
    });
  }

  // `parse` reads `path`, and is told its size.
  void fuzz_file(const std::string& sample, const std::function<void(Index)>& parse) const {
    fuzz_bytes(sample, [&](const std::string& bytes) {
      std::filesystem::remove(path);  // Writing over it would wait for the disk.
      std::ofstream(path, std::ios::binary) << bytes;
      parse(std::ssize(bytes));
    });
  }

  static Picture picture_of(int channels, DType type = DType::u8) {
    Picture picture(5, 3, channels, type);
    for (size_t at = 0; at < 3 * picture.row_bytes(); ++at) picture.row(0)[at] = 7 * at;
    return picture;
  }

  static std::string_view samples_of(const Picture& picture) {
    return {reinterpret_cast<const char*>(picture.row(0)), picture.height * picture.row_bytes()};
  }

  static Index bytes_of(const Array& x) {
    std::vector<char> room(x.node()->bytes());
    download(x, room.data());
    return std::ssize(room);
  }

  Device& device = device_at(Backend::cpu, 0);
  const TemporaryFolder folder;
  const std::filesystem::path path = folder / "sample";
};

TEST_F(Parsers, ArrayFiles) {
  save_array(path, "first", ops::iota(device, DType::s16, {2, 3, 1, 1}), false);
  save_array(path, "", allocate(device, DType::c64, {0, 1, 1, 1}), true);
  save_array(path, "last", ops::iota(device, DType::f32, {1, 1, 2, 1}), true);
  const Array more = ops::iota(device, DType::u8, {3, 1, 1, 1});
  fuzz_file(read_file(path), [&](Index size) {
    EXPECT_LT(bytes_of(read_array(device, path, 1)), size);
    EXPECT_LT(bytes_of(read_array(device, path, "last")), size);
    EXPECT_EQ(read_array(device, path, save_array(path, "more", more, true)).shape(), more.shape());
  });
}

TEST_F(Parsers, Npy) {
  for (const std::string header : {"{'descr': '>i2', 'fortran_order': False, 'shape': (2, 3), }\n",
                                   "{'shape':(0,4L,2),\"descr\":'<c16','fortran_order':True}"}) {
    fuzz_file("\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + "twelve bytes",
              [&](Index size) { EXPECT_LT(bytes_of(read_npy(device, path, 4)), size); });
  }
}

TEST_F(Parsers, Safetensors) {
  const std::string header =
      R"({"a":{"dtype":"I16","shape":[2,3],"data_offsets":[1,13],"more":[{"x":null},1.5]},)"
      R"("__metadata__":{"k":"v"},"b":{"shape":[],"dtype":"BOOL","data_offsets":[0,1]},)"
      R"("c":{"dtype":"F64","shape":[0,4],"data_offsets":[13,13]}})";
  const auto with_length = [](const std::string& json) {
    return std::string(bytes_in(uint64_t{json.size()})) + json + "thirteen more";
  };
  const auto parse = [&](const std::string& bytes) {
    std::filesystem::remove(path);
    std::ofstream(path, std::ios::binary) << bytes;
    SafetensorsReader reader(path);
    Index total = 0;
    for (const TensorEntry& entry : reader.entries()) total += bytes_of(reader.read(device, entry));
    EXPECT_LT(total, std::ssize(bytes));
  };
  fuzz_bytes(with_length(header), parse);
  fuzz_bytes(header, [&](const std::string& json) { parse(with_length(json)); });
}

TEST_F(Parsers, MatrixMarket) {
  for (const char* rest :
       {"coordinate real general\n% c\n3 4 3\n1 1 1.5\n3 4 -2D+1\n1 1 7e-3\n",
        "coordinate complex hermitian\r\n3 3 3\r\n2 1 1 2\r\n2 3 3 4\r\n1 1 5 0",
        "coordinate pattern symmetric\n9 9 2\n2 1\n9 9\n",
        "array real skew-symmetric\n3 3\n1\n2\n3.+001\n", "array complex general\n2 0\n"}) {
    fuzz_file("%%MatrixMarket matrix "s + rest, [&](Index size) {
      const auto matrix = read_matrix_market(device, path, DType::f32);
      if (const auto* dense = std::get_if<Array>(&matrix)) {
        EXPECT_LT(bytes_of(*dense), 8 * size);
      } else {
        EXPECT_LT(checked_sparse(*std::get<ops::Sparse>(matrix).operator->()).entries(), size);
      }
    });
  }
}

TEST_F(Parsers, Bmp) {
  const std::string grey = encode_bmp(picture_of(1));
  const auto packed = [&](char bits, char compression, const std::string& pixels) {
    std::string file = grey.substr(0, 54 + 4 * 16) + pixels;
    return file.replace(10, 2, "\x76\0"s).replace(28, 3, {bits, 0, compression});
  };
  for (const std::string& sample :
       {encode_bmp(picture_of(3)), encode_bmp(picture_of(4)), packed(1, 0, "twelve bytes"),
        packed(16, 0, std::string(36, 'x')), packed(8, 1, "\5\1\0\0\0\2\1\1\0\3\1\2\3\0\0\1"s),
        packed(4, 2, "\5\x12\0\0\0\4\x12\x34\0\0\2\x56\0\1"s)}) {
    fuzz_bytes(sample, [](const std::string& bytes) {
      const Picture picture = decode_bmp(bytes);
      EXPECT_LE(picture.pixels(), (1 << 24) + 128 * std::ssize(bytes));
      if (picture.pixels() > 10'000) return;
      EXPECT_TRUE(samples_of(decode_bmp(encode_bmp(picture))) == samples_of(picture));
    });
  }
}

TEST_F(Parsers, Pnm) {
  for (const std::string& sample :
       {"P1 3 2 010 1 1\n0"s, "P2\n# c\n2 2 300\n0 1 299 300\n"s, "P4 9 2\nabcd"s,
        encode_pnm(picture_of(3)), encode_pam(picture_of(4, DType::u16)),
        encode_pfm(picture_of(1, DType::f32))}) {
    // The format has been told by its first two bytes.
    fuzz_bytes(sample.substr(2), [&](const std::string& rest) {
      const Picture picture = decode_pnm(sample.substr(0, 2) + rest);
      EXPECT_LE(picture.pixels(), 8 * std::ssize(rest));
      const auto encode = picture.type == DType::f32 ? encode_pfm : encode_pam;
      EXPECT_TRUE(samples_of(decode_pnm(encode(picture))) == samples_of(picture));
    });
  }
}

}  // namespace
}  // namespace kiln::io
