// Draws on a bitmap with Cairo, which is opened at first use.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "plot/bitmap.h"

namespace kiln::plot {

void open_cairo();

struct Lettering {
  double size = 12;
  Spot anchor = {0.5, 0.5};  // The part of the text that is placed: {0, 0} is its top left.
  bool reads_upwards = false;
};

// Positions must be within some thousands of pixels of the bitmap, since Cairo's wrap.
class Canvas {
 public:
  // Nothing is drawn outside the box, except by `scribble` and `stamp`.
  Canvas(Bitmap& bitmap, const Box& box);
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;
  ~Canvas();

  Size size() const { return bitmap_.size; }

  void stroke(std::span<const Spot> path, Colour colour, double width);
  void stroke(Spot from, Spot to, Colour colour, double width);
  // One pixel wide, and not smooth.
  void scribble(std::span<const Spot> path, Colour colour);
  void fill(std::span<const Spot> polygon, Colour colour);
  void fill(const Box& box, Colour colour);
  // Stretches the picture over the box.
  void paint(const Bitmap& picture, const Box& box);
  // Copies of a small picture, each with its middle pixel at one of the spots.
  void stamp(const Bitmap& picture, std::span<const Spot> spots);

  void write(const std::string& words, Spot spot, const Lettering& lettering);
  double width_of(const std::string& words, double size);

  // Fails if Cairo could not do some of the work.
  void finish();

 private:
  struct Context;

  Bitmap& bitmap_;
  std::unique_ptr<Context> context_;
};

}  // namespace kiln::plot
