// Windows are tested by the frames that they write.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <optional>
#include <set>

#include "support/naive.h"
#include "support/system.h"
#include "support/temporary_folder.h"

namespace {

using af::array;
using naive::refuses;

constexpr unsigned white = 0xffffff;

struct Frame {
  int width;
  int height;
  std::vector<unsigned> pixels;

  unsigned at(double x, double y) const {
    return pixels.at(static_cast<int>(x) * height + static_cast<int>(y));
  }
  bool operator==(const Frame&) const = default;
};

// Data is drawn in colour, and all else in grey.
bool is_coloured(unsigned pixel) {
  const auto [least, most] = std::minmax({pixel >> 16, pixel >> 8 & 0xff, pixel & 0xff});
  return most - least > 25;
}

// The pixels of some kind, and the box around them.
struct Patch {
  explicit Patch(const Frame& frame, bool (*is_part)(unsigned) = is_coloured) {
    for (int x = 0; x < frame.width; ++x) {
      for (int y = 0; y < frame.height; ++y) {
        if (!is_part(frame.at(x, y))) continue;
        ++count;
        left = std::min(left, x);
        right = std::max(right, x);
        top = std::min(top, y);
        bottom = std::max(bottom, y);
      }
    }
  }

  int count = 0;
  int left = INT32_MAX;
  int right = -1;
  int top = INT32_MAX;
  int bottom = -1;
};

class Windows : public testing::Test {
 protected:
  Windows() { host::set_variable("KILN_FRAMES", folder.path().string()); }
  ~Windows() override {
    host::set_variable("KILN_FRAMES", "");
    host::set_variable("KILN_FRAME_COUNT", "");
  }

  std::set<std::filesystem::path> files() const {
    return {std::filesystem::directory_iterator(folder.path()), {}};
  }

  Frame last_frame() const {
    const naive::Array planes =
        naive::to_host(af::loadImage(files().rbegin()->string().c_str(), true));
    Frame frame = {static_cast<int>(planes.dims[1]), static_cast<int>(planes.dims[0])};
    const size_t count = planes.values.size() / 3;
    for (size_t at = 0; at < count; ++at)
      frame.pixels.push_back(planes.values[at] * 65536 + planes.values[count + at] * 256 +
                             planes.values[2 * count + at]);
    return frame;
  }

  // A new window's frame, for axes from 0 to 10. It also finds where those lie.
  Frame chart(const std::function<void(af::Window&)>& draw) {
    af::Window window(400, 300);
    window.setAxesLimits(0, 10, 0, 10, true);
    window.scatter(array{0, 10}, array{0, 10});
    corners = Patch(last_frame());
    window.scatter(array(), array());
    draw(window);
    Frame frame = last_frame();
    for (const auto& file : files()) std::filesystem::remove(file);
    return frame;
  }

  // The points in the corners have a radius of 2.
  double across(double x) const {
    return std::lerp(corners->left + 2.5, corners->right - 1.5, x / 10);
  }
  double down(double y) const {
    return std::lerp(corners->bottom - 1.5, corners->top + 2.5, y / 10);
  }
  bool marks(const Frame& frame, double x, double y) const {
    return is_coloured(frame.at(across(x), down(y)));
  }

  TemporaryFolder folder;
  std::optional<Patch> corners;
};

TEST_F(Windows, TheClassHasArrayFiresSize) {
  EXPECT_EQ(sizeof(af::Window), 24U);
  EXPECT_EQ(sizeof(af_cell), 24U);
}

TEST_F(Windows, AnImageKeepsItsPixelsAndItsShape) {
  std::mt19937 random(1);
  const naive::Array planes = naive::whole_numbers({20, 30, 3}, 0, 255, random);
  af::Window window(50, 20);
  for (const array& image : {naive::to_device(planes, u8), naive::to_device(planes, s32),
                             naive::to_device(planes, f32) / 255}) {
    window.image(image);
    EXPECT_TRUE(naive::matches(af::loadImage(files().rbegin()->string().c_str(), true).cols(10, 39),
                               planes));
    EXPECT_EQ(last_frame().at(9, 0), white);
  }
}

TEST_F(Windows, LevelsAreClampedMappedAndBlended) {
  af::Window window(4, 1);
  const auto shown = [&](const array& image) {
    window.image(image);
    return last_frame().pixels;
  };
  using Pixels = std::vector<unsigned>;
  const array levels = array{-1.F, 0.2F, 7.F, NAN}.T();
  EXPECT_EQ(shown(levels), (Pixels{0, 0x333333, white, 0}));
  EXPECT_EQ(shown(levels > 0), (Pixels{0, white, white, 0}));
  EXPECT_EQ(shown(af::join(2, af::constant(0, 1, 4, 3), levels)),
            (Pixels{white, 0xcccccc, 0, white}));
  window.setColorMap(AF_COLORMAP_RED);
  EXPECT_EQ(shown(levels), (Pixels{0, 0x330000, 0xff0000, 0}));
  window.setColorMap(AF_COLORMAP_VIRIDIS);
  EXPECT_EQ(shown(levels)[2], 0xfde725U);
}

TEST_F(Windows, ALargeImageIsAveraged) {
  af::Window window(10, 10);
  window.image((af::range(af::dim4(400, 400), 0, s32) + af::range(af::dim4(400, 400), 1, s32)) % 2 *
               200);
  EXPECT_EQ(last_frame().pixels, std::vector<unsigned>(100, 0x646464));
  window.image(af::constant(0.2, 1, 100'003));
  EXPECT_EQ(last_frame().at(9, 4), 0x333333U);
}

TEST_F(Windows, ALineJoinsItsPointsButNotAcrossAGap) {
  const Frame frame = chart([](af::Window& window) {
    window.plot(array{1.F, 3.F, 4.F, 5.F, 7.F, 7.F}, array{1.F, 5.F, NAN, 5.F, 5.F, 1e30F});
  });
  EXPECT_TRUE(marks(frame, 2, 3) && marks(frame, 6, 5) && marks(frame, 7, 9.9));
  EXPECT_FALSE(marks(frame, 4, 5) || marks(frame, 2, 7));
  EXPECT_NEAR(Patch(frame).top, down(10), 2);
}

TEST_F(Windows, ALongLineKeepsItsSpike) {
  const array x = af::range(200'000) / 20'000;
  const Frame frame =
      chart([&](af::Window& window) { window.plot(x, 1 + 8 * (af::range(200'000) == 123'456)); });
  EXPECT_NEAR(Patch(frame).top, down(9), 2);
}

TEST_F(Windows, AScribbleCoversItsSquare) {
  const Frame frame = chart([](af::Window& window) { window.plot(2 + 6 * af::randu(20'000, 2)); });
  EXPECT_TRUE(marks(frame, 3, 3) && marks(frame, 5, 7));
  EXPECT_NEAR(Patch(frame).left, across(2), 2);
}

TEST_F(Windows, EachMarkerDiffersAndLiesOnItsPoint) {
  std::set<std::vector<unsigned>> looks;
  for (int marker = AF_MARKER_POINT; marker <= AF_MARKER_STAR; ++marker) {
    const Frame frame = chart([&](af::Window& window) {
      window.scatter(array{3, 11}, array{7, 5}, static_cast<af::markerType>(marker));
    });
    const Patch patch(frame);
    EXPECT_NEAR((patch.left + patch.right) / 2.0, across(3), 2);
    EXPECT_NEAR((patch.top + patch.bottom) / 2.0, down(7), 2);
    looks.insert(frame.pixels);
  }
  EXPECT_EQ(looks.size(), 7U);
}

TEST_F(Windows, BarsShareTheRange) {
  const Frame frame = chart([](af::Window& window) { window.hist(array{2U, 0U, 20U}, 2, 8); });
  EXPECT_TRUE(marks(frame, 2.1, 1.9) && marks(frame, 7.9, 9.9));
  EXPECT_FALSE(marks(frame, 1.9, 1) || marks(frame, 3, 2.1) || marks(frame, 5, 0.1) ||
               marks(frame, 8.1, 1));
}

TEST_F(Windows, ArrowsPointTheirWayAndKeepTheirProportions) {
  const auto arrows = [&](float up) {
    return Patch(chart([&](af::Window& window) {
      window.vectorField(array{5, 5}, array{2, 5}, array{2.F, 0.F}, array{0.F, up});
    }));
  };
  const Patch shorter = arrows(0.5);
  EXPECT_NEAR(shorter.left, across(5), 3);
  EXPECT_GT(shorter.right, across(5.5));
  EXPECT_NEAR(down(5) - arrows(2).top, 4 * (down(5) - shorter.top), 4);
}

TEST_F(Windows, ASurfaceHidesWhatIsBehindIt) {
  af::Window window(300, 300);
  window.grid(1, 1);
  window.setAxesLimits(0, 1, 0, 1, 0, 1, true);
  const auto floors = [&](float red, float blue) {
    for (const auto& [map, height] : {std::pair{AF_COLORMAP_RED, red}, {AF_COLORMAP_BLUE, blue}}) {
      window.setColorMap(map);
      window(0, 0).surface(af::constant(height, 2, 2));
    }
    window.show();
    return last_frame().at(150, 130);
  };
  EXPECT_GT(floors(0.6, 0.5), 0x600000U);
  EXPECT_LT(floors(0.5, 0.6), 0x100U);
  EXPECT_LT(floors(1.1, 0.6), 0x100U);
}

TEST_F(Windows, EveryFormOfTheSameDataLooksTheSame) {
  const array points = af::randu(7, 3);
  const array x = points.col(0);
  const array y = points.col(1);
  const array z = points.col(2);
  const auto same = [&](const std::function<void(af::Window&)>& one,
                        const std::function<void(af::Window&)>& other) {
    const Frame frame = chart(one);
    return Patch(frame).count > 0 && frame == chart(other);
  };
  EXPECT_TRUE(same([&](auto& w) { w.plot(points); }, [&](auto& w) { w.plot(x, y.T(), z); }));
  EXPECT_TRUE(same([&](auto& w) { w.scatter(points); }, [&](auto& w) { w.scatter(x, y, z); }));
  EXPECT_TRUE(same([&](auto& w) { w.vectorField(points, -points); },
                   [&](auto& w) { w.vectorField(x, y, z, -x, -y, -z); }));
  const array heights = af::randu(4, 6);
  EXPECT_TRUE(same([&](auto& w) { w.surface(heights); },
                   [&](auto& w) {
                     w.surface(af::range(heights.dims(), 0), af::range(heights.dims(), 1), heights);
                   }));
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  const af_cell whole = {-1, -1};
  EXPECT_TRUE(same([&](auto& w) { w.plot3(points); },
                   [&](auto& w) { af_draw_plot3(w.get(), af::flat(points.T()).get(), &whole); }));
#pragma GCC diagnostic pop
}

TEST_F(Windows, CellsAppearAtShowAndKeepWhatTheyHold) {
  af::Window window(30, 20);
  window.grid(2, 3);
  window(0, 2).image(af::constant(0.2, 1));
  window(1, 0).image(af::constant(0.4, 1));
  EXPECT_TRUE(files().empty());
  window.show();
  window(1, 0).image(af::constant(0, 1));
  window.show();
  const Frame frame = last_frame();
  EXPECT_EQ((std::array{frame.at(25, 5), frame.at(5, 15), frame.at(15, 5)}),
            (std::array{0x333333U, 0U, white}));
  window.image(af::constant(0.4, 2, 3));
  window.show();
  EXPECT_EQ(files().size(), 3U);
  EXPECT_EQ(last_frame().pixels, std::vector<unsigned>(600, 0x666666));
}

TEST_F(Windows, ADrawingReplacesTheLastOfItsKindButACellCollects) {
  const auto level = [](af::Window& window, float height) {
    window.plot(array{1, 9}, array{height, height});
  };
  const Frame whole = chart([&](af::Window& window) {
    window.scatter(array{5}, array{1});
    level(window, 3);
    level(window, 7);
  });
  EXPECT_TRUE(marks(whole, 5, 1) && !marks(whole, 5, 3) && marks(whole, 5, 7));
  const Frame cell = chart([&](af::Window& window) {
    level(window(0, 0), 1);
    window.show();
    level(window(0, 0), 3);
    level(window(0, 0), 7);
    window.show();
  });
  EXPECT_TRUE(!marks(cell, 5, 1) && marks(cell, 5, 3) && marks(cell, 5, 7));
}

TEST_F(Windows, LimitsFollowTheDataOrAreRounded) {
  const array data = {0.3, 9.6};
  const Frame wanted = chart([&](af::Window& window) { window.plot(data, data); });
  EXPECT_EQ(wanted, chart([&](af::Window& window) {
              window.setAxesLimits(data, data);
              window.plot(data, data);
            }));
  af::Window window(400, 300);
  window.plot(data * 100, data);
  window.plot(data, data);
  EXPECT_EQ(last_frame(), wanted);
}

TEST_F(Windows, TitlesAndFormatsAreWritten) {
  const auto ink = [&](const char* title, const char* axis, const char* format) {
    const Frame frame = chart([&](af::Window& window) {
      window.setAxesTitles(axis, nullptr);
      window.setAxesLabelFormat(format, nullptr);
      window.plot(array(), array(), title);
    });
    return Patch(frame, [](unsigned pixel) { return pixel < 0x500000; }).count;
  };
  const int plain = ink(nullptr, nullptr, nullptr);
  EXPECT_GT(ink("Größe", nullptr, nullptr), plain);
  EXPECT_GT(ink("not UTF-8: \xff", nullptr, nullptr), plain);
  EXPECT_GT(ink(nullptr, "seconds", nullptr), plain);
  EXPECT_GT(ink(nullptr, nullptr, "%+.1lf%%"), plain);
  EXPECT_EQ(ink(nullptr, nullptr, "4.1%f"), ink(nullptr, nullptr, "%4.1f"));
}

TEST_F(Windows, OddDataAndSizesDoNoHarm) {
  for (const int side : {1, 40, 150}) {
    af::Window window(side, side);
    for (const double size : {0.0, 5e-324, 1e-30, 1e308, af::Inf, af::NaN}) {
      SCOPED_TRACE(testing::Message() << "a side of " << side << " and data of " << size);
      const array data = array{-1.0, 1.0, 1.0, 0.999999999999} * size;
      const array grid = af::moddims(data, 2, 2);
      const size_t frames = files().size();
      window.plot(data, data);
      if (!std::isfinite(size)) {
        EXPECT_EQ(Patch(last_frame()).count, 0);
      }
      window.hist(data, 1, 1);
      window.vectorField(data, af::range(4), data, data);
      window.scatter(data, data, data);
      window.surface(grid, grid.T(), grid);
      EXPECT_EQ(files().size(), frames + 5);
      window.image(af::constant(1, side, side) * array({1, 1, 3}, {1.F, 0.F, 1.F}));
      const std::vector<unsigned> magenta(static_cast<size_t>(side) * side, 0xff00ff);
      EXPECT_TRUE(last_frame() == (Frame{side, side, magenta}));
      if (side == 150) window.setAxesLimits(1e-30F, 0, -3e38F, 3e38F, 1, 1);
    }
  }
}

TEST_F(Windows, ItClosesAfterSoManyFramesOrWhenTheProgramOnlyWaits) {
  host::set_variable("KILN_FRAME_COUNT", "3");
  af::Window window(8, 8);
  while (!window.close()) window.show();
  window.show();
  EXPECT_EQ(files().size(), 3U);
  af::Window idle(8, 8);
  while (!idle.close()) continue;
}

TEST_F(Windows, MistakesAreNamed) {
  af::Window window(8, 8);
  const array four = af::range(4);
  EXPECT_TRUE(refuses([] { af::Window(0, 5); }, AF_ERR_ARG, {"0 by 5"}));
  EXPECT_TRUE(refuses([&] { window.setSize(-1, 5); }, AF_ERR_ARG, {"4294967295", "16384"}));
  EXPECT_TRUE(refuses([&] { window.grid(2, 0); }, AF_ERR_ARG, {"cols is 0"}));
  EXPECT_TRUE(refuses([&] { window.image(af::randu(2, 2, 2)); }, AF_ERR_SIZE, {"[2 2 2 1]"}));
  EXPECT_TRUE(refuses([&] { window.image(four.as(c32)); }, AF_ERR_TYPE, {"c32"}));
  EXPECT_TRUE(
      refuses([&] { window.plot(four, af::range(5)); }, AF_ERR_SIZE, {"Y is", "4 elements"}));
  EXPECT_TRUE(refuses([&] { window.plot(four); }, AF_ERR_SIZE, {"2 or 3 columns"}));
  EXPECT_TRUE(refuses([&] { window.hist(four, 0, af::NaN); }, AF_ERR_ARG, {"nan"}));
  EXPECT_TRUE(refuses([&] { window.surface(four); }, AF_ERR_SIZE, {"2 by 2"}));
  EXPECT_TRUE(
      refuses([&] { window.surface(four, four, af::randu(2, 8)); }, AF_ERR_SIZE, {"xVals"}));
  EXPECT_TRUE(refuses([&] { window.vectorField(af::randu(4, 2), af::randu(4, 3)); }, AF_ERR_SIZE,
                      {"directions"}));
  EXPECT_TRUE(refuses([&] { window.setAxesLimits(four, array()); }, AF_ERR_ARG, {"y is"}));
  for (const char* format : {"%s", "%n", "%d", "%f%f", "%*f", "%999f", "%Lf", "%"})
    EXPECT_TRUE(refuses([&] { window.setAxesLabelFormat(format); }, AF_ERR_ARG, {format}));
  EXPECT_TRUE(refuses([&] { window(0, 1).image(four); }, AF_ERR_ARG, {"(0, 1)", "1 by 1"}));
  EXPECT_EQ(af_draw_image(window.get(), four.get(), nullptr), AF_ERR_ARG);
  EXPECT_EQ(af_show(four.get()), AF_ERR_ARG);
  EXPECT_TRUE(files().empty());

  host::set_variable("KILN_FRAME_COUNT", "many");
  EXPECT_TRUE(refuses([] { af::Window(); }, AF_ERR_ARG, {"KILN_FRAME_COUNT is \"many\""}));
  host::set_variable("KILN_FRAME_COUNT", "");
  std::ofstream(folder / "file").put('x');
  host::set_variable("KILN_FRAMES", folder / "file");
  EXPECT_TRUE(refuses([] { af::Window(); }, AF_ERR_RUNTIME, {folder / "file"}));
}

}  // namespace
