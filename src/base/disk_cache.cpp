#include "base/disk_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "base/file.h"
#include "base/native.h"
#include "base/settings.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr size_t digest_length = 32;
constexpr const char* extension = ".kernel";

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return text("{:016x}{:016x}", hash.high64, hash.low64);
}

struct Choice {
  std::mutex mutex;
  fs::path folder;
  bool overrides = false;
};

Choice& choice() {
  static auto* const instance = new Choice;
  return *instance;
}

}  // namespace

void DiskCache::choose_folder(const fs::path& folder, bool overrides) {
  const std::lock_guard lock(choice().mutex);
  choice().folder = folder;
  choice().overrides = overrides;
}

fs::path DiskCache::user_folder() {
  const std::lock_guard lock(choice().mutex);
  if (choice().overrides) return choice().folder;
  if (const auto folder = environment("KILN_CACHE_DIR")) return *folder;
  if (const auto folder = environment("AF_JIT_KERNEL_CACHE_DIRECTORY")) return *folder;
  if (!choice().folder.empty()) return choice().folder;
  const fs::path root = cache_root();
  return root.empty() ? root : root / "kiln";
}

fs::path DiskCache::entry(std::string_view recipe) const {
  return folder_ / (digest(recipe) + extension);
}

std::optional<std::string> DiskCache::find(std::string_view recipe) const {
  if (folder_.empty()) return std::nullopt;
  try {
    const std::string content = read_file(entry(recipe));
    if (content.size() <= digest_length) return std::nullopt;
    std::string binary = content.substr(digest_length);
    if (content.starts_with(digest(binary))) return binary;
  } catch (const Failure&) {
    return std::nullopt;
  }
  return std::nullopt;
}

void DiskCache::keep(std::string_view recipe, std::string_view binary) const {
  if (folder_.empty()) return;
  try {
    if (fs::create_directories(folder_)) fs::permissions(folder_, fs::perms::owner_all);
    replace_file(entry(recipe), digest(binary).append(binary));
    // Listing the folder is slow, so one entry in sixteen does it.
    if (digest(recipe).starts_with('0')) prune();
  } catch (const std::runtime_error& error) {
    if (debugging(Debug::launches)) note("the kernel cache was not updated: {}", error.what());
  }
}

void DiskCache::remove(std::string_view recipe) const {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove(entry(recipe), ignored);
}

void DiskCache::prune() const {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
    const fs::path& path = file.path();
    if (path.extension() == extension && path.stem().native().size() == digest_length) {
      entries.emplace_back(file.last_write_time(), path);
    }
  }
  std::sort(entries.rbegin(), entries.rend());
  uintmax_t total = 0;
  for (const auto& [time, path] : entries) {
    total += fs::file_size(path);
    if (total > capacity_) fs::remove(path);
  }
}

}  // namespace kiln
