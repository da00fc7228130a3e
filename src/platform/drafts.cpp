#include "platform/drafts.h"

#include <chrono>
#include <map>
#include <mutex>
#include <random>

#include "base/text.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = ".kiln-";
constexpr size_t digits = 8;  // For the host, and as many at random.
// A network's file system may show no other host's locks, so there only age tells.
constexpr std::chrono::hours longest_pause(24);
// Listing a folder costs a save this many entries on average, however many it has.
constexpr size_t entries_per_save = 256;

std::string own_prefix() {
  return text("{}{:08x}", prefix, static_cast<uint32_t>(std::hash<std::string>()(host_name())));
}

// The name starts with the prefix.
bool is_draft_name(std::string_view name) {
  name.remove_prefix(prefix.size());
  return (name.size() == digits || name.size() == 2 * digits) &&
         name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void remove_if_abandoned(const fs::path& path) {
  const std::string name = path.filename().string();
  std::error_code error;
  if (!is_draft_name(name) || !is_regular_file(symlink_status(path, error))) return;
  if (name.starts_with(own_prefix()) && remove_unless_locked(path)) return;
  const fs::file_time_type written = last_write_time(path, error);
  if (!error && written < fs::file_time_type::clock::now() - longest_pause) remove(path, error);
}

// The large folders, and how many more saves leave each unlisted.
struct Waits {
  std::mutex mutex;
  std::map<fs::path, size_t> saves;
};

Waits& waits() {
  static auto* const instance = new Waits;
  return *instance;
}

bool is_due(const fs::path& folder) {
  const std::lock_guard lock(waits().mutex);
  const auto found = waits().saves.find(folder);
  if (found == waits().saves.end()) return true;
  if (--found->second == 0) waits().saves.erase(found);
  return false;
}

}  // namespace

fs::path new_draft_name(const fs::path& folder) {
  return folder / text("{}{:08x}", own_prefix(), std::random_device()());
}

void remove_abandoned_drafts(const fs::path& folder) {
  if (!is_due(folder)) return;
  const FolderListing listing = names_starting_with(folder, prefix);
  for (const std::string& name : listing.names) remove_if_abandoned(folder / name);
  if (listing.entries_seen < entries_per_save) return;
  const std::lock_guard lock(waits().mutex);
  waits().saves[folder] = listing.entries_seen / entries_per_save;
}

}  // namespace kiln
