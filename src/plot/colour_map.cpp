#include "plot/colour_map.h"

#include <algorithm>

namespace kiln::plot {
namespace {

// At even steps. The last four follow the maps of Smith, van der Walt and Firing (CC0), to within
// 11 of 255 in each channel.
std::vector<Colour> stops_of(ColourMap map) {
  switch (map) {
    case ColourMap::grey: return {0x000000, 0xffffff};
    case ColourMap::spectrum: return {0x8000ff, 0x0000ff, 0x00ffff, 0x00ff00, 0xffff00, 0xff0000};
    case ColourMap::colours: return {0xff0000, 0xffff00, 0x00ff00, 0x00ffff, 0x0000ff, 0xff00ff};
    case ColourMap::red: return {0x000000, 0xff0000};
    case ColourMap::mood: return {0x101060, 0x8020a0, 0xff6080, 0xffe0a0};
    case ColourMap::heat: return {0x000000, 0xff0000, 0xffff00, 0xffffff};
    case ColourMap::blue: return {0x000000, 0x0000ff};
    case ColourMap::inferno:
      return {0x000004, 0x110a30, 0x330a5e, 0x57106d, 0x781c6d, 0x9a2865, 0xbb3755,
              0xd84c3f, 0xed6925, 0xf98d0a, 0xfcb519, 0xf4de52, 0xfcffa4};
    case ColourMap::magma:
      return {0x000004, 0x100c2d, 0x2d1160, 0x50127c, 0x721f81, 0x932b80, 0xb63779,
              0xd7456c, 0xf1605d, 0xfb8761, 0xfeaf78, 0xfed698, 0xfcfdbf};
    case ColourMap::plasma:
      return {0x0d0887, 0x3b049a, 0x5d01a6, 0x7e03a8, 0x9c179e, 0xb52f8c, 0xcb4778,
              0xdd5f65, 0xed7953, 0xf89441, 0xfdb32f, 0xfbd524, 0xf0f921};
    default:
      return {0x440154, 0x481f71, 0x443a83, 0x3b528b, 0x31688e, 0x287c8e, 0x21908c,
              0x20a486, 0x35b779, 0x5dc963, 0x8fd744, 0xc7e020, 0xfde725};
  }
}

}  // namespace

std::array<Colour, 256> colours_of(ColourMap map) {
  const std::vector<Colour> stops = stops_of(map);
  std::array<Colour, 256> colours{};
  for (size_t level = 0; level < colours.size(); ++level) {
    const size_t travelled = level * (stops.size() - 1);
    const size_t before = travelled / 255;
    const uint32_t share = travelled % 255;
    colours[level] = faded(stops[before], 255 - share) +
                     faded(stops[std::min(before + 1, stops.size() - 1)], share);
  }
  return colours;
}

}  // namespace kiln::plot
