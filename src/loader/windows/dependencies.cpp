#include "loader/dependencies.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "loader/pe.h"
#include "platform/windows/win32.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

PeFile read_pe(const fs::path& path) {
  const auto unreadable = [] { return PeFile{text("cannot be read (error {})", GetLastError())}; };
  const win32::Handle file = win32::open_shared(path.c_str(), GENERIC_READ, OPEN_EXISTING);
  LARGE_INTEGER size = {};
  if (!file || GetFileSizeEx(file.get(), &size) == 0) return unreadable();
  if (size.QuadPart == 0) return parse_pe({});
  const win32::Handle mapping(
      CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  if (!mapping) return unreadable();
  const std::unique_ptr<const void, BOOL (*)(const void*)> view(
      MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0), UnmapViewOfFile);
  if (!view) return unreadable();
  return parse_pe({static_cast<const char*>(view.get()), static_cast<size_t>(size.QuadPart)});
}

std::string named(const fs::path& path) {
  return text("{} ({})", path.filename().string(), path.parent_path().string());
}

// Such a name is not a file's: Windows decides which of its own DLLs serves it.
bool is_api_set(const std::string& name) {
  return name.starts_with("api-ms-") || name.starts_with("ext-ms-");
}

bool is_of_windows(const fs::path& path) {
  return in_lower_case(path.parent_path().string()) == in_lower_case(win32::system_folder());
}

// A DLL has no run path, and up to CUDA 12 each of pip's wheels has a folder of its own.
Paths folders_near(const fs::path& path) {
  const fs::path above = path.parent_path().parent_path().parent_path();
  Paths folders = above.filename() == "nvidia" ? matching(above.string(), "*/bin") : Paths();
  folders.insert(folders.begin(), path.parent_path().string());
  std::ranges::move(folders_in("KILN_LIBRARY_PATH"), std::back_inserter(folders));
  return folders;
}

class Follower {
 public:
  // The library comes first, and each of the others after those that it needs.
  Dependencies run(const std::string& path) && {
    visit(path, named(path), " ");
    std::rotate(result_.files.begin(), result_.files.end() - 1, result_.files.end());
    return std::move(result_);
  }

 private:
  struct Found {
    std::string path;
    bool is_loaded;
  };

  const PeFile& pe(const std::string& path) {
    const auto known = files_.find(path);
    return known != files_.end() ? known->second
                                 : files_.emplace(path, read_pe(path)).first->second;
  }

  void report(std::string fault) {
    if (result_.fault.empty()) result_.fault = std::move(fault);
  }

  // A file for another kind of process counts only if there is no other.
  std::optional<Found> resolve(const std::string& name, const std::string& user) {
    if (const auto loaded = loaded_copy(name)) return Found{*loaded, true};
    const Paths copies = system_copies(name, folders_near(user));
    if (copies.empty()) return std::nullopt;
    const auto usable =
        std::ranges::find_if(copies, [&](const std::string& copy) { return !pe(copy).is_foreign; });
    return Found{usable != copies.end() ? *usable : copies.front(), false};
  }

  void check_procedures(const PeFile::Import& import, const Found& found,
                        const std::string& sentence) {
    const PeFile& provider = pe(found.path);
    for (const std::string& procedure : import.procedures) {
      if (!provider.fault.empty() || provider.exports.contains(procedure)) continue;
      // Wine would load it, and crash at the call. Windows may serve its own DLLs' from others.
      result_.is_dangerous |= !is_of_windows(found.path);
      return report(text("{}needs the procedure {} from {}, which lacks it{} (error 127)", sentence,
                         procedure, named(found.path),
                         found.is_loaded ? ", and is the copy that this process loaded"
                                         : ", so it is too old or another DLL of that name"));
    }
  }

  // `chain` is a sentence that ends by naming this file, and `link` lets it go on.
  void visit(const std::string& path, const std::string& chain, const char* link) {
    const PeFile& file = pe(path);
    if (!file.fault.empty()) {
      result_.is_dangerous = true;
      report(chain + link + file.fault);
    }
    for (const PeFile::Import& import : file.imports) {
      const std::string name = in_lower_case(import.library);
      if (is_api_set(name)) continue;
      if (resolved_.size() > most_files) {
        result_.is_dangerous = true;
        report(text("{} is among over {} libraries that need each other", named(path), most_files));
        break;
      }
      const auto [entry, is_new] = resolved_.try_emplace(name);
      if (is_new) entry->second = resolve(import.library, path);
      const std::optional<Found> found = entry->second;
      if (!found) {
        report(text("{}{}needs {}, which is not installed or not on the search path (error 126)",
                    chain, link, import.library));
        continue;
      }
      if (is_new && !found->is_loaded &&
          (!is_of_windows(found->path) || !pe(found->path).fault.empty()))
        visit(found->path, text("{}{}needs {}", chain, link, named(found->path)), ", which ");
      check_procedures(import, *found, chain + link);
    }
    result_.files.push_back(path);
  }

  std::map<std::string, PeFile> files_;
  std::map<std::string, std::optional<Found>> resolved_;
  Dependencies result_;
};

}  // namespace

Dependencies follow_dependencies(const std::string& path) { return Follower().run(path); }

}  // namespace kiln
