#include "loader/dependencies.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "base/text.h"
#include "loader/linux/elf.h"

namespace kiln {
namespace {

bool is_relative(const std::string& path) { return !path.starts_with('/'); }

// The program may run in a folder that is also searched under its whole name.
std::string whole_name(const std::string& path, const Paths& copies) {
  const auto same = std::ranges::find_if(copies, [&](const std::string& copy) {
    std::error_code ignored;
    return !is_relative(copy) && std::filesystem::equivalent(copy, path, ignored);
  });
  return is_relative(path) && same != copies.end() ? *same : path;
}

std::string named(const std::filesystem::path& path) {
  return text("{} ({})", path.filename().string(), path.parent_path().string());
}

std::string family_of(const std::string& version) {
  return version.substr(0, version.find_first_of("0123456789"));
}

// What a library offers in place of a version that it lacks.
std::string newest_like(const std::string& wanted, const ElfFile& library) {
  std::string newest;
  for (const std::string& version : library.versions) {
    if (family_of(version) == family_of(wanted) && strverscmp(version.c_str(), newest.c_str()) > 0)
      newest = version;
  }
  return newest.empty() ? "none like it" : text("up to {}", newest);
}

class Follower {
 public:
  Dependencies run(const std::string& path) && {
    visit(path, named(path), " ", {});
    return std::move(result_);
  }

 private:
  struct Found {
    std::string path;
    bool is_loaded;
  };

  const ElfFile& elf(const std::string& path) {
    const auto known = files_.find(path);
    return known != files_.end() ? known->second
                                 : files_.emplace(path, read_elf(path)).first->second;
  }

  void report(std::string fault) {
    if (result_.fault.empty()) result_.fault = std::move(fault);
  }

  void forbid(std::string fault) {
    if (!std::exchange(result_.is_dangerous, true)) result_.fault = std::move(fault);
  }

  // A file for another kind of process counts only if there is no other.
  std::optional<Found> resolve(const std::string& name, const ElfFile& user, const Paths& rpath) {
    if (const auto loaded = loaded_copy(name)) return Found{*loaded, true};
    Paths copies = user.runpath.empty() ? copies_in(rpath, name) : Paths();
    std::ranges::move(system_copies(name, user.runpath), std::back_inserter(copies));
    if (copies.empty()) return std::nullopt;
    const auto usable = std::ranges::find_if(copies, [&](const std::string& copy) {
      std::error_code ignored;
      return std::filesystem::exists(copy, ignored) && !elf(copy).is_foreign;
    });
    return Found{whole_name(usable != copies.end() ? *usable : copies.front(), copies), false};
  }

  // `chain` is a sentence that ends by naming this file, and `link` lets it go on.
  void visit(const std::string& path, const std::string& chain, const char* link, Paths rpath) {
    result_.files.push_back(path);
    if (is_relative(path)) {
      return forbid(
          text("{}{}is reached from the working directory, where anyone may have put it. "
               "Use whole paths, and no empty entry in a list of folders",
               chain, link));
    }
    const ElfFile& file = elf(path);
    if (file.is_dangerous) return forbid(chain + link + file.fault);
    if (!file.fault.empty()) return report(text("{}{}{}", chain, link, file.fault));
    rpath.insert(rpath.begin(), file.rpath.begin(), file.rpath.end());
    for (const std::string& name : file.needed) {
      if (resolved_.size() > most_files)
        return forbid(
            text("{} is among over {} libraries that need each other", named(path), most_files));
      const auto [entry, is_new] = resolved_.try_emplace(name);
      if (is_new) entry->second = resolve(name, file, rpath);
      const std::optional<Found> found = entry->second;
      if (!found) {
        report(text("{}{}needs {}, which is not installed or not on the search path", chain, link,
                    name));
        continue;
      }
      if (is_new && found->is_loaded && !is_relative(found->path))
        result_.loaded.push_back(found->path);
      if (is_new && !found->is_loaded)
        visit(found->path, text("{}{}needs {}", chain, link, named(found->path)), ", which ",
              rpath);
      const ElfFile& provider = elf(found->path);
      for (const auto& [library, version] : file.version_needs) {
        if (library != name || provider.versions.empty() || provider.versions.contains(version))
          continue;
        report(text("{}{}needs {}; {} has {}{}", chain, link, version, found->path,
                    newest_like(version, provider),
                    found->is_loaded ? ", and is the copy that this process loaded" : ""));
        break;
      }
    }
  }

  std::map<std::string, ElfFile> files_;
  std::map<std::string, std::optional<Found>> resolved_;
  Dependencies result_;
};

}  // namespace

Dependencies follow_dependencies(const std::string& path) { return Follower().run(path); }

}  // namespace kiln
