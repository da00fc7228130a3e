#include <kiln/files.h>
#include <zlib.h>

#include <fstream>
#include <sstream>

#include "support/naive.h"
#include "support/temporary_folder.h"

namespace {

using af::array;
using naive::holds;
using naive::refuses;
using namespace std::string_literals;

std::string big_endian(uLong value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string chunk(const std::string& name, const std::string& data) {
  const std::string body = name + data;
  return big_endian(data.size()) + body +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

// A PNG file made by its specification, without libpng. Each row starts with a filter byte.
std::string png(unsigned width, unsigned height, char depth, char colour, const std::string& rows,
                const std::string& extra = "") {
  uLong size = compressBound(rows.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(rows.data()), rows.size());
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR", big_endian(width) + big_endian(height) + depth + colour + "\0\0\0"s) +
         extra + chunk("IDAT", packed.substr(0, size)) + chunk("IEND", "");
}

class Image : public testing::Test {
 protected:
  const char* file_with(const std::string& content) {
    std::ofstream(std::filesystem::path(path), std::ios::binary) << content;
    return path.c_str();
  }

  static std::string content_of(const std::string& file) {
    std::ostringstream content;
    content << std::ifstream(std::filesystem::path(file), std::ios::binary).rdbuf();
    return content.str();
  }

  TemporaryFolder folder;
  std::string path = folder / "pictüre 1.png";
};

TEST_F(Image, ColourComesAsPlanesWithTheTopRowFirst) {
  const char* file = file_with(png(2, 2, 8, 2, "\0\1\2\3\4\5\6\0\7\10\11\12\13\14"s));
  EXPECT_TRUE(naive::matches(af::loadImage(file, true),
                             {{2, 2, 3}, {1, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 12}}));
  EXPECT_TRUE(holds(af::loadImage(file)(0), {0.2989 + 2 * 0.5870 + 3 * 0.1140}, 1e-6));
}

TEST_F(Image, GreyPaletteAlphaAndDeepFilesKeepTheirValues) {
  EXPECT_TRUE(holds(
      af::loadImage(file_with(png(1, 1, 16, 0, "\0\1\2"s, chunk("gAMA", big_endian(20000)))), true),
      {258, 258, 258}));
  EXPECT_TRUE(
      holds(af::loadImage(file_with(png(1, 1, 8, 3, "\0\1"s, chunk("PLTE", "\1\2\3\4\5\6"))), true),
            {4, 5, 6}));
  EXPECT_TRUE(holds(af::loadImage(file_with(png(1, 1, 8, 4, "\0\11\12"s)), true), {9, 9, 9, 10}));
}

TEST_F(Image, SavingScalesByTheRangeOfTheSamples) {
  const auto saved = [&](const array& image) {
    af::saveImage(path.c_str(), image);
    return af::loadImage(path.c_str());
  };
  EXPECT_TRUE(holds(saved(array{0.0, 0.5, 1.0}), {0, 127, 255}));
  EXPECT_TRUE(holds(saved(array{-4, 3, 200}), {0, 3, 200}));
  EXPECT_TRUE(holds(saved(array{257.F, 65535.F}), {1, 255}));
}

TEST_F(Image, SavingClampsAPictureThatOvershoots) {
  const auto saved = [&](const array& image) {
    af::saveImage(path.c_str(), image);
    return af::loadImage(path.c_str());
  };
  for (const af::dtype type : {f16, f32, f64, s16, u16, s32, u64}) {
    EXPECT_TRUE(holds(saved(array{0, 100, 200, 256}.as(type)), {0, 100, 200, 255})) << type;
    EXPECT_TRUE(holds(saved(array{3, 300, 700, 1000}.as(type)), {3, 255, 255, 255})) << type;
    EXPECT_TRUE(holds(saved(array{0, 0, 300, 26000}.as(type)), {0, 0, 1, 101})) << type;
  }
  EXPECT_TRUE(holds(saved(array{-0.1, 0.5, 1.01, 1.3}), {0, 127, 255, 255}));
  EXPECT_TRUE(holds(saved(array{0.F, 25700.F, 66000.F}), {0, 100, 255}));
  EXPECT_TRUE(holds(saved(array{0.5F, NAN, INFINITY, -INFINITY}), {127, 0, 255, 0}));
  EXPECT_TRUE(holds(saved(array{0.F, 1.F, 1.F, 2.F}), {0, 1, 1, 2}));
  EXPECT_TRUE(holds(saved(array{100, 200, 51400}.as(u16)), {0, 0, 200}));

  // A few stray samples, however large, leave the others as they would be without them.
  for (const double range : {1, 255}) {
    for (const double stray : {1500.0, 65535.0, 1e30}) {
      array picture = af::randu(31, 17, 3) * range;
      array wanted = (picture * (255 / range)).as(u8);
      picture(af::seq(5, 500, 99)) = stray;
      wanted(af::seq(5, 500, 99)) = 255;
      af::saveImage(path.c_str(), picture);
      EXPECT_TRUE(af::allTrue<bool>(af::loadImageNative(path.c_str()) == wanted)) << stray;
    }
  }
}

TEST_F(Image, BytesAreSavedAsTheyAre) {
  const auto in_memory = [](const array& image) {
    void* file = af::saveImageMem(image);
    array loaded = af::loadImageMem(file);
    af::deleteImageMem(file);
    return loaded;
  };
  const array labels = array{0, 1, 1}.as(u8);
  af::saveImage(path.c_str(), labels);
  EXPECT_TRUE(holds(af::loadImage(path.c_str()), {0, 1, 1}));
  EXPECT_TRUE(holds(in_memory(labels), {0, 1, 1}));
  EXPECT_TRUE(holds(in_memory(labels > 0), {0, 255, 255}));
  EXPECT_TRUE(holds(in_memory(array{0.5, 1.1}), {127, 255}));
  EXPECT_TRUE(holds(in_memory(array{100, 30000, 65535}), {100, 255, 255}));
}

TEST_F(Image, NativeFilesRoundTrip) {
  for (const af::dtype type : {u8, u16}) {
    const array image = af::randu(37, 50, 4, type);
    af::saveImageNative(path.c_str(), image);
    EXPECT_EQ(af::loadImageNative(path.c_str()).type(), type);
    EXPECT_TRUE(af::allTrue<bool>(af::loadImageNative(path.c_str()) == image));
  }
}

TEST_F(Image, JpegIsCloseAndItsDamageIsAnError) {
  const std::string file = folder / "photo.JPG";
  const array image = af::range(af::dim4(60, 80, 3), 0) + af::range(af::dim4(60, 80, 3), 1) +
                      50 * af::range(af::dim4(1, 1, 3), 2);
  af::saveImage(file.c_str(), image);
  EXPECT_LE(af::max<float>(af::abs(af::loadImage(file.c_str(), true) - image)), 4);
  const std::string whole = content_of(file);
  EXPECT_TRUE(refuses([&] { af::loadImage(file_with(whole.substr(0, whole.size() - 200))); },
                      AF_ERR_RUNTIME, {path}));
}

TEST_F(Image, InterlacedRowsFindTheirPlaces) {
  // Of the seven passes, only the first and the last two hold any of 2 by 2 pixels.
  std::string file = png(2, 2, 8, 0, "\0\1\0\2\0\3\4"s);
  file.replace(8, 25, chunk("IHDR", big_endian(2) + big_endian(2) + "\10\0\0\0\1"s));
  EXPECT_TRUE(holds(af::loadImage(file_with(file)), {1, 3, 2, 4}));
}

TEST_F(Image, FilesInMemoryRoundTrip) {
  const array image = af::randu(5, 7, 3, u8);
  for (const auto format : {AF_FIF_PNG, AF_FIF_BMP, AF_FIF_TIFF, AF_FIF_PPM, AF_FIF_PPMRAW}) {
    void* file = af::saveImageMem(image, format);
    EXPECT_TRUE(naive::matches(af::loadImageMem(file), naive::to_host(image)));
    af::deleteImageMem(file);
    EXPECT_TRUE(refuses([&] { af::loadImageMem(file); }, AF_ERR_ARG, {"released"}));
  }
  EXPECT_TRUE(refuses([&] { af::saveImageMem(image, AF_FIF_EXR); }, AF_ERR_NOT_SUPPORTED, {"29"}));
}

TEST_F(Image, BandsAreKeptInColourAndWeighedInGrey) {
  const auto tiff = [](int bands) {
    std::string file = "II*\0\x0e\0\0\0\12\24\36\50\62\0\x09\0"s;
    using Tag = std::array<int, 2>;
    for (const auto [tag, value] : {Tag{256, 1},
                                    {257, 1},
                                    {258, 8},
                                    {259, 1},
                                    {262, 1},
                                    {273, 8},
                                    {277, bands},
                                    {278, 1},
                                    {279, bands}})
      file += {static_cast<char>(tag), 1, 3, 0, 1, 0, 0, 0, static_cast<char>(value), 0, 0, 0};
    return file + "\0\0\0\0"s;
  };
  EXPECT_TRUE(holds(af::loadImage(file_with(tiff(5)), true), {10, 20, 30, 40, 50}));
  EXPECT_TRUE(holds(af::loadImage(file_with(tiff(5))), {2.989 + 11.74 + 3.42}, 1e-6));
  EXPECT_TRUE(holds(af::loadImage(file_with(tiff(2))), {10}));
  EXPECT_TRUE(holds(kiln::decode_image(tiff(2).data(), tiff(2).size()), {10, 20}));
}

TEST_F(Image, AMissingFileIsJudgedByItsExtension) {
  const auto is_refused = [&](const char* name, af_err code) {
    const std::string file = folder / name;
    return refuses([&] { af::loadImage(file.c_str()); }, code, {file, "No such file"});
  };
  EXPECT_TRUE(is_refused("absent.WebP", AF_ERR_RUNTIME));
  EXPECT_TRUE(is_refused("absent.unknown", AF_ERR_NOT_SUPPORTED));
  EXPECT_TRUE(is_refused("absent", AF_ERR_NOT_SUPPORTED));
}

TEST_F(Image, BadFilesAreNamed) {
  const std::string good = png(2, 1, 8, 0, "\0\1\2"s);
  EXPECT_TRUE(
      refuses([&] { af::loadImage(path.c_str()); }, AF_ERR_RUNTIME, {path, "No such file"}));
  EXPECT_TRUE(refuses([&] { af::loadImage(file_with("text")); }, AF_ERR_NOT_SUPPORTED, {path}));
  EXPECT_TRUE(refuses([&] { af::loadImage(file_with(good.substr(0, 45))); }, AF_ERR_RUNTIME,
                      {"ends too soon"}));
  EXPECT_TRUE(refuses([&] { af::loadImage(file_with(png(900000, 900000, 8, 0, "\0"s))); },
                      AF_ERR_SIZE, {"900000"}));
  EXPECT_TRUE(refuses([&] { af::loadImage(file_with(png(1 << 30, 1, 16, 6, "\0"s))); },
                      AF_ERR_RUNTIME, {"ends too soon"}));
}

TEST_F(Image, ARefusedSaveKeepsTheOldFile) {
  file_with("old");
  EXPECT_TRUE(refuses([&] { af::saveImage(path.c_str(), af::randu(4, 4, 2)); }, AF_ERR_SIZE,
                      {"[4 4 2 1]"}));
  EXPECT_EQ(content_of(path), "old");
}

}  // namespace
