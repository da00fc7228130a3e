// NVTX ranges, by which NVIDIA's profilers show what Kiln is doing, and for which line.
#pragma once

namespace kiln {

// Makes each recorded activity a range, if such a profiler is attached to the process.
void annotate_if_watched();

}  // namespace kiln
