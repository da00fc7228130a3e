// The libraries that this build never opens, because an option of CMake's was off.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln {

// Such as "this Kiln was built with KILN_CUDA=OFF".
std::string built_without(std::string_view option);

// Why a library of this name must not be opened, if it must not.
std::optional<std::string> reason_to_leave_out(std::string_view file);

}  // namespace kiln
