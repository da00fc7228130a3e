// FreeImage trusts the lengths in a file, and overruns its buffers or fills memory if they are
// wrong. So it gets a copy in which they have been checked, and which has no metadata for it to
// parse.
#pragma once

#include <string>
#include <string_view>

namespace kiln::io {

std::string screened_tga(std::string_view file);
std::string screened_psd(std::string_view file);
std::string screened_exr(std::string_view file);

}  // namespace kiln::io
