#include "platform/disk_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/error.h"
#include "platform/file.h"
#include "platform/native.h"
#include "platform/privacy.h"
#include "platform/settings.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr size_t digest_length = 32;
constexpr const char* extension = ".kernel";

std::string digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return text("{:016x}{:016x}", hash.high64, hash.low64);
}

// It starts the file. With the recipe in it, an entry is no good under another's name.
std::string seal(std::string_view recipe, std::string_view binary) {
  return digest(digest(recipe) + digest(binary));
}

bool is_entry(const fs::path& path) {
  return path.extension() == extension && path.stem().native().size() == digest_length;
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

bool DiskCache::is_usable() const { return !folder_.empty() && foreign_access(folder_).empty(); }

std::optional<std::string> DiskCache::find(std::string_view recipe) const {
  const fs::path path = entry(recipe);
  if (std::error_code ignored; !is_usable() || !is_regular_file(path, ignored)) return std::nullopt;
  try {
    // The open file is judged, since its name may have come to mean another.
    File file(path, "rb");
    const uintmax_t size = file.size();
    if (!foreign_access(file.descriptor()).empty() || size <= digest_length || size > capacity_ / 4)
      return std::nullopt;
    std::string found(digest_length, '\0');
    std::string binary(size - digest_length, '\0');
    file.read(found.data(), found.size());
    file.read(binary.data(), binary.size());
    if (found == seal(recipe, binary)) return binary;
  } catch (const Failure&) {
    return std::nullopt;
  }
  return std::nullopt;
}

void DiskCache::keep(std::string_view recipe, std::string_view binary) const {
  if (folder_.empty() || digest_length + binary.size() > capacity_ / 4) return;
  try {
    make_private_folder(folder_);
    if (const std::string access = foreign_access(folder_); !access.empty())
      fail(Error::runtime, "\"{}\" {}", folder_.string(), access);
    replace_privately(entry(recipe), seal(recipe, binary).append(binary));
    // Listing the folder is slow, so one entry in sixteen does it.
    if (digest(recipe).starts_with('0')) prune();
  } catch (const std::runtime_error& error) {
    if (debugging(Debug::launches)) note("the kernel cache was not updated: {}", error.what());
  }
}

void DiskCache::remove(std::string_view recipe) const {
  std::error_code ignored;
  if (is_usable()) fs::remove(entry(recipe), ignored);
}

std::string DiskCache::problem() const {
  const auto not_kept = [](const std::string& cause) {
    return text(
        "Compiled kernels are not kept, since {}. Set KILN_CACHE_DIR to a folder that only you can "
        "write.",
        cause);
  };
  if (folder_.empty())
    return not_kept(text("{} names no folder", is_windows ? "LOCALAPPDATA" : "HOME"));
  try {
    make_private_folder(folder_);
    if (const std::string access = foreign_access(folder_); !access.empty())
      return not_kept(text("\"{}\" {}", folder_.string(), access));
    if (!may_write(folder_)) return not_kept(text("\"{}\" cannot be written", folder_.string()));
    for (const fs::path& path : fs::directory_iterator(folder_)) {
      if (const std::string access = is_entry(path) ? foreign_access(path) : ""; !access.empty())
        return text("The compiled kernel \"{}\" is not used, since it {}. Delete it.",
                    path.string(), access);
    }
  } catch (const fs::filesystem_error& error) {
    return not_kept(text("\"{}\" cannot be used ({})", folder_.string(), error.code().message()));
  }
  return "";
}

void DiskCache::prune() const {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
    if (is_entry(file.path())) entries.emplace_back(file.last_write_time(), file.path());
  }
  std::sort(entries.rbegin(), entries.rend());
  uintmax_t total = 0;
  for (const auto& [time, path] : entries) {
    total += fs::file_size(path);
    if (total > capacity_) fs::remove(path);
  }
}

}  // namespace kiln
