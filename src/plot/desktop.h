// A window on the desktop, through SDL 2, which is opened at first use.
#pragma once

#include "plot/screen.h"

namespace kiln::plot {

void open_sdl();

std::unique_ptr<Screen> open_desktop_window(Size size, const std::string& title);

}  // namespace kiln::plot
