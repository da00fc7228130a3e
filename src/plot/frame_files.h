// A window for a machine without a display: each frame becomes a PNG file.
#pragma once

#include <filesystem>

#include "plot/screen.h"

namespace kiln::plot {

// It closes after KILN_FRAME_COUNT frames, or when the program only waits for that.
std::unique_ptr<Screen> open_frame_files(Size size, const std::filesystem::path& folder);

}  // namespace kiln::plot
