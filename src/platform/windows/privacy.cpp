// Access lists are not read. A new folder takes its parent's, and LOCALAPPDATA is private.
#include "platform/privacy.h"

namespace kiln {

std::string foreign_access(const std::filesystem::path& /*path*/) { return ""; }
std::string foreign_access(int /*descriptor*/) { return ""; }

void make_private_folder(const std::filesystem::path& folder) { create_directories(folder); }

}  // namespace kiln
