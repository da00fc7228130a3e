// In place of Cairo and SDL, when KILN_GRAPHICS is off. Every use of either is refused.
#include "base/error.h"
#include "base/left_out.h"
#include "plot/canvas.h"
#include "plot/desktop.h"

namespace kiln::plot {
namespace {

[[noreturn]] void refuse() {
  fail(Error::not_supported,
       "there are no windows, since {}. AF_DISABLE_GRAPHICS=1 runs a program without them",
       built_without("KILN_GRAPHICS"));
}

}  // namespace

void open_cairo() { refuse(); }
void open_sdl() { refuse(); }
std::unique_ptr<Screen> open_desktop_window(Size, const std::string&) { refuse(); }

struct Canvas::Context {};

Canvas::Canvas(Bitmap& bitmap, const Box&) : bitmap_(bitmap) { refuse(); }
Canvas::~Canvas() = default;
void Canvas::stroke(std::span<const Spot>, Colour, double) { refuse(); }
void Canvas::stroke(Spot, Spot, Colour, double) { refuse(); }
void Canvas::scribble(std::span<const Spot>, Colour) { refuse(); }
void Canvas::fill(std::span<const Spot>, Colour) { refuse(); }
void Canvas::fill(const Box&, Colour) { refuse(); }
void Canvas::paint(const Bitmap&, const Box&) { refuse(); }
void Canvas::stamp(const Bitmap&, std::span<const Spot>) { refuse(); }
void Canvas::write(const std::string&, Spot, const Lettering&) { refuse(); }
double Canvas::width_of(const std::string&, double) { refuse(); }
void Canvas::finish() { refuse(); }

}  // namespace kiln::plot
