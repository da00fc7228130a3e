// Where CUDA toolkits put their libraries when the system's loader does not know of them.
#pragma once

#include "loader/library.h"

namespace kiln::cuda {

// Such as libcublas.so.12 or cublas64_12.dll.
std::string library_file(const char* name, int major);

// A request that also searches toolkits, conda environments and pip's wheels.
LibraryRequest toolkit_request(std::string purpose, std::vector<std::string> files,
                               std::string remedy);

// The folders of the installation that this library belongs to.
Paths folders_beside(const std::string& library);

}  // namespace kiln::cuda
