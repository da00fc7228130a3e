// TurboJPEG tells only of its first warning, so a harmless one would hide a later one of damage.
// The faults that leave the pixels as they are get mended before it sees the file.
#pragma once

#include <string>
#include <string_view>

namespace kiln::io {

// The same tables and scans, with no padding, metadata or stray values around them. Whatever is not
// understood stays, for the decoder to refuse.
std::string with_regular_segments(std::string_view file);

}  // namespace kiln::io
