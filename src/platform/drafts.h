// A save writes a draft and renames it. Where it can, the draft has no name until it is whole, and
// so dies with its process. Its writer keeps it locked, which tells it from one that was abandoned.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

namespace kiln {

std::filesystem::path new_draft_name(const std::filesystem::path& folder);
// It does what it can, and reports no failure.
void remove_abandoned_drafts(const std::filesystem::path& folder);

// Each system has its own version of the rest.

// Open for writing. Null if the system or the folder has no such files.
std::FILE* open_unnamed_file(const std::filesystem::path& folder, bool is_private);
// Sets errno when it fails.
bool name_file(int descriptor, const std::filesystem::path& path);

struct FolderListing {
  std::vector<std::string> names;
  size_t entries_seen = 0;
};
// Empty if the folder cannot be read. GCC's directory_iterator aborts when memory runs out.
FolderListing names_starting_with(const std::filesystem::path& folder, std::string_view prefix);

// False if it cannot be opened, or its file system has no locks.
bool remove_unless_locked(const std::filesystem::path& path);
std::string host_name();

}  // namespace kiln
