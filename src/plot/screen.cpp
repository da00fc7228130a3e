#include "plot/screen.h"

#include "base/error.h"
#include "platform/settings.h"
#include "plot/canvas.h"
#include "plot/desktop.h"
#include "plot/frame_files.h"

namespace kiln::plot {

std::unique_ptr<Screen> open_screen(Size size, const std::string& title) {
  if (environment("AF_DISABLE_GRAPHICS").value_or("0") != "0")
    return std::make_unique<Screen>(size);
  open_cairo();
  if (const auto folder = environment("KILN_FRAMES")) return open_frame_files(size, *folder);
  return open_desktop_window(size, title);
}

void try_window_libraries() {
  for (const auto open : {open_cairo, open_sdl}) {
    try {
      open();
    } catch (const Failure&) {
      continue;  // The record has the reason.
    }
  }
}

}  // namespace kiln::plot
