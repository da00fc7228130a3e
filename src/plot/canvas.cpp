#include "plot/canvas.h"

#include <cairo/cairo.h>

#include <algorithm>
#include <array>
#include <numbers>

#include "base/error.h"
#include "loader/library.h"
#include "platform/native.h"

namespace kiln::plot {
namespace {

struct Cairo {
  Library library;
  KILN_IMPORT(cairo_version_string);
  KILN_IMPORT(cairo_image_surface_create_for_data);
  KILN_IMPORT(cairo_surface_destroy);
  KILN_IMPORT(cairo_surface_flush);
  KILN_IMPORT(cairo_surface_mark_dirty);
  KILN_IMPORT(cairo_create);
  KILN_IMPORT(cairo_destroy);
  KILN_IMPORT(cairo_status);
  KILN_IMPORT(cairo_status_to_string);
  KILN_IMPORT(cairo_save);
  KILN_IMPORT(cairo_restore);
  KILN_IMPORT(cairo_translate);
  KILN_IMPORT(cairo_rotate);
  KILN_IMPORT(cairo_scale);
  KILN_IMPORT(cairo_new_path);
  KILN_IMPORT(cairo_move_to);
  KILN_IMPORT(cairo_line_to);
  KILN_IMPORT(cairo_rectangle);
  KILN_IMPORT(cairo_clip);
  KILN_IMPORT(cairo_fill);
  KILN_IMPORT(cairo_stroke);
  KILN_IMPORT(cairo_set_line_width);
  KILN_IMPORT(cairo_set_line_join);
  KILN_IMPORT(cairo_set_line_cap);
  KILN_IMPORT(cairo_set_source_rgb);
  KILN_IMPORT(cairo_set_source_surface);
  KILN_IMPORT(cairo_get_source);
  KILN_IMPORT(cairo_pattern_set_filter);
  KILN_IMPORT(cairo_pattern_set_extend);
  KILN_IMPORT(cairo_select_font_face);
  KILN_IMPORT(cairo_set_font_size);
  KILN_IMPORT(cairo_text_extents);
  KILN_IMPORT(cairo_show_text);

  std::string release() const { return cairo_version_string(); }
};

const Cairo& cairo() {
  static const auto* const instance = open_imports<Cairo>(
      is_windows ? LibraryRequest{"Cairo",
                                  {"cairo.dll", "cairo-2.dll", "libcairo-2.dll"},
                                  "Put its folder on PATH"}
                 : LibraryRequest{"Cairo", {"libcairo.so.2"}, "Install libcairo2"});
  return *instance;
}

using Surface = std::unique_ptr<cairo_surface_t, void (*)(cairo_surface_t*)>;
using Pen = std::unique_ptr<cairo_t, void (*)(cairo_t*)>;

Surface surface_over(const Bitmap& bitmap) {
  auto* bytes = reinterpret_cast<unsigned char*>(const_cast<uint32_t*>(bitmap.pixels.data()));
  const auto [width, height] = bitmap.size;
  return {cairo().cairo_image_surface_create_for_data(bytes, CAIRO_FORMAT_ARGB32, width, height,
                                                      4 * width),
          cairo().cairo_surface_destroy};
}

// Text that is not UTF-8 would end all work with a pen, so it is tried with a spare one.
std::string legible(std::string words, cairo_surface_t* surface) {
  const auto is_beyond_ascii = [](char letter) { return (letter & 0x80) != 0; };
  if (std::ranges::none_of(words, is_beyond_ascii)) return words;
  const Pen spare(cairo().cairo_create(surface), cairo().cairo_destroy);
  cairo_text_extents_t extents;
  cairo().cairo_text_extents(spare.get(), words.c_str(), &extents);
  if (cairo().cairo_status(spare.get()) != CAIRO_STATUS_SUCCESS)
    std::ranges::replace_if(words, is_beyond_ascii, '?');
  return words;
}

}  // namespace

void open_cairo() { cairo(); }

struct Canvas::Context {
  Surface surface;
  Pen owner = {cairo().cairo_create(surface.get()), cairo().cairo_destroy};
  cairo_t* pen = owner.get();

  void choose(Colour colour) const {
    const auto channel = [&](int shift) { return (colour >> shift & 0xff) / 255.0; };
    cairo().cairo_set_source_rgb(pen, channel(16), channel(8), channel(0));
  }
  void trace(std::span<const Spot> path) const {
    for (const Spot spot : path) cairo().cairo_line_to(pen, spot.x, spot.y);
  }
  void trace(const Box& box) const {
    cairo().cairo_rectangle(pen, box.left, box.top, box.width, box.height);
  }
};

Canvas::Canvas(Bitmap& bitmap, const Box& box)
    : bitmap_(bitmap), context_(new Context{surface_over(bitmap)}) {
  cairo_t* pen = context_->pen;
  context_->trace(box);
  cairo().cairo_clip(pen);
  cairo().cairo_set_line_join(pen, CAIRO_LINE_JOIN_BEVEL);
  cairo().cairo_set_line_cap(pen, CAIRO_LINE_CAP_SQUARE);
  cairo().cairo_select_font_face(pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                                 CAIRO_FONT_WEIGHT_NORMAL);
}

Canvas::~Canvas() = default;

void Canvas::stroke(std::span<const Spot> path, Colour colour, double width) {
  context_->choose(colour);
  cairo().cairo_set_line_width(context_->pen, width);
  // Cairo's time grows with the square of a path that crosses itself.
  constexpr size_t segments = 32;
  for (size_t first = 0; first + 1 < path.size(); first += segments) {
    context_->trace(path.subspan(first, std::min(segments + 1, path.size() - first)));
    cairo().cairo_stroke(context_->pen);
  }
}

void Canvas::stroke(Spot from, Spot to, Colour colour, double width) {
  stroke(std::array{from, to}, colour, width);
}

void Canvas::scribble(std::span<const Spot> path, Colour colour) {
  cairo().cairo_surface_flush(context_->surface.get());
  const auto [width, height] = size();
  for (size_t next = 1; next < path.size(); ++next) {
    const Spot way = path[next] - path[next - 1];
    const int steps = static_cast<int>(std::max(std::abs(way.x), std::abs(way.y))) + 1;
    const Spot step = way * (1.0 / steps);
    Spot spot = path[next - 1];
    for (int taken = 0; taken <= steps; ++taken, spot = spot + step) {
      const int x = static_cast<int>(spot.x);
      const int y = static_cast<int>(spot.y);
      if (x >= 0 && x < width && y >= 0 && y < height)
        bitmap_.pixels[bitmap_.position(x, y)] = opaque | colour;
    }
  }
  cairo().cairo_surface_mark_dirty(context_->surface.get());
}

void Canvas::fill(std::span<const Spot> polygon, Colour colour) {
  context_->choose(colour);
  context_->trace(polygon);
  cairo().cairo_fill(context_->pen);
}

void Canvas::fill(const Box& box, Colour colour) {
  context_->choose(colour);
  context_->trace(box);
  cairo().cairo_fill(context_->pen);
}

void Canvas::paint(const Bitmap& picture, const Box& box) {
  cairo_t* pen = context_->pen;
  const Surface source = surface_over(picture);
  const Spot scale = {box.width / picture.size.width, box.height / picture.size.height};
  cairo().cairo_save(pen);
  context_->trace(box);
  cairo().cairo_translate(pen, box.left, box.top);
  cairo().cairo_scale(pen, scale.x, scale.y);
  cairo().cairo_set_source_surface(pen, source.get(), 0, 0);
  // Elements that are large enough to be told apart keep sharp edges.
  cairo().cairo_pattern_set_filter(cairo().cairo_get_source(pen), std::min(scale.x, scale.y) >= 2
                                                                      ? CAIRO_FILTER_NEAREST
                                                                      : CAIRO_FILTER_BILINEAR);
  cairo().cairo_pattern_set_extend(cairo().cairo_get_source(pen), CAIRO_EXTEND_PAD);
  cairo().cairo_fill(pen);
  cairo().cairo_restore(pen);
}

// A call to Cairo for each of a million spots would take seconds.
void Canvas::stamp(const Bitmap& picture, std::span<const Spot> spots) {
  cairo().cairo_surface_flush(context_->surface.get());
  const auto [width, height] = picture.size;
  for (const Spot spot : spots) {
    const int left = static_cast<int>(spot.x) - width / 2;
    const int top = static_cast<int>(spot.y) - height / 2;
    for (int y = std::max(0, -top); y < std::min(height, size().height - top); ++y) {
      for (int x = std::max(0, -left); x < std::min(width, size().width - left); ++x) {
        const uint32_t over = picture.pixels[picture.position(x, y)];
        uint32_t& under = bitmap_.pixels[bitmap_.position(left + x, top + y)];
        under = over + faded(under, 255 - (over >> 24));
      }
    }
  }
  cairo().cairo_surface_mark_dirty(context_->surface.get());
}

void Canvas::write(const std::string& words, Spot spot, const Lettering& lettering) {
  if (words.empty()) return;
  cairo_t* pen = context_->pen;
  const double width = width_of(words, lettering.size);
  const double capital_height = 0.73 * lettering.size;
  context_->choose(0x202020);
  cairo().cairo_save(pen);
  cairo().cairo_translate(pen, std::round(spot.x), std::round(spot.y));
  if (lettering.reads_upwards) cairo().cairo_rotate(pen, -std::numbers::pi / 2);
  cairo().cairo_move_to(pen, -lettering.anchor.x * width,
                        (1 - lettering.anchor.y) * capital_height);
  cairo().cairo_show_text(pen, legible(words, context_->surface.get()).c_str());
  cairo().cairo_new_path(pen);
  cairo().cairo_restore(pen);
}

double Canvas::width_of(const std::string& words, double size) {
  cairo_text_extents_t extents;
  cairo().cairo_set_font_size(context_->pen, size);
  cairo().cairo_text_extents(context_->pen, legible(words, context_->surface.get()).c_str(),
                             &extents);
  return extents.x_advance;
}

void Canvas::finish() {
  cairo().cairo_surface_flush(context_->surface.get());
  const cairo_status_t status = cairo().cairo_status(context_->pen);
  if (status != CAIRO_STATUS_SUCCESS)
    fail(Error::runtime, "Cairo reports: {}", cairo().cairo_status_to_string(status));
}

}  // namespace kiln::plot
