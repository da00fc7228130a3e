#include "loader/library.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/left_out.h"
#include "loader/dependencies.h"
#include "platform/disk_cache.h"
#include "platform/native.h"
#include "platform/settings.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

// A hang may have been the machine's fault, so it is remembered only this long.
constexpr std::time_t seconds_to_remember_death = 600;

std::atomic<bool> trusts_old_trials = true;

struct Records {
  std::mutex mutex;
  std::vector<LibraryRecord> list;
};

Records& records() {
  static auto* const instance = new Records;
  return *instance;
}

void remember(const LibraryRecord& record) {
  const std::lock_guard lock(records().mutex);
  std::erase_if(records().list,
                [&](const LibraryRecord& old) { return old.purpose == record.purpose; });
  records().list.push_back(record);
}

std::string real_name(const std::string& path) {
  std::error_code error;
  const fs::path real = real_path(path, error);
  return error ? path : real.string();
}

Paths candidates(const LibraryRequest& request) {
  Paths paths;
  std::set<std::string> seen;
  std::ranges::transform(request.avoided, std::inserter(seen, seen.end()), real_name);
  // A relative path will be refused, so it must not stand for a whole one to the same file.
  const auto is_new = [&](const std::string& path) {
    const std::string real = real_name(path);
    return !is_windows && !path.starts_with('/') ? !seen.contains(real) && seen.insert(path).second
                                                 : seen.insert(real).second;
  };
  const auto add = [&](const Paths& more) {
    std::ranges::copy_if(more, std::back_inserter(paths), is_new);
  };
  for (const Paths& folders : {folders_in("KILN_LIBRARY_PATH"), request.near}) {
    for (const std::string& file : request.files) add(copies_in(folders, file));
  }
  for (const std::string& file : request.files) {
    if (const auto loaded = loaded_copy(file)) add({*loaded});
    add(system_copies(file));
    add(copies_in(request.folders, file));
    // The release's own copies come last, since the system keeps its copies patched.
    add(copies_in({fs::path(own_path()).replace_filename("kiln").string()}, file));
  }
  return paths;
}

// Those that exist, each under its first name.
Paths folders_searched(const LibraryRequest& request) {
  Paths folders;
  std::set<std::string> seen;
  const auto is_new = [&](const std::string& folder) {
    std::error_code ignored;
    return fs::is_directory(folder, ignored) && seen.insert(real_name(folder)).second;
  };
  for (const Paths& more :
       {folders_in("KILN_LIBRARY_PATH"), request.near, system_folders(), request.folders}) {
    std::ranges::copy_if(more, std::back_inserter(folders), is_new);
  }
  return folders;
}

// A long list of names would bury the cause.
bool has_many_names(const LibraryRequest& request) { return request.files.size() > 2; }

std::string any_version_of(const std::string& file) {
  if (!is_windows) return file.substr(0, file.find(".so")) + ".so*";
  const size_t number = file.find("64_");
  return number != std::string::npos ? file.substr(0, number) + "64_*.dll" : file;
}

std::string absence(const LibraryRequest& request) {
  const std::string& file = request.files.front();
  if (fs::path(file).has_parent_path()) return text("{} does not exist", file);
  std::string message = text("{} is not installed, or not on the search path",
                             has_many_names(request) ? "it" : joined(request.files, " or "));
  for (const std::string& folder : folders_searched(request)) {
    for (const std::string& wanted : request.files) {
      const Paths others = matching(folder, any_version_of(wanted));
      if (!others.empty())
        return text("{} (there is {}, under another name)", message, others.front());
    }
  }
  return message;
}

// Indented lines, each after a line break.
std::string search_details(const LibraryRequest& request) {
  std::string details =
      has_many_names(request) ? text("\n  Looked for {}.", joined(request.files, ", ")) : "";
  Paths places = folders_searched(request);
  if (!is_windows) places.emplace_back("the ldconfig cache");
  details += text("\n  Searched {}.", joined(places, ", "));
  std::vector<const char*> variables = {"KILN_LIBRARY_PATH"};
  if (!is_windows) variables.push_back("LD_LIBRARY_PATH");
  variables.insert(variables.end(), request.variables.begin(), request.variables.end());
  for (const char* name : variables) {
    const auto value = environment(name);
    details += text("\n  {} is {}.", name, value ? text("\"{}\"", *value) : "not set");
  }
  return details;
}

// It includes the program, whose run path and loaded libraries the trial takes over.
std::string trial_key(const LibraryRequest& request, Paths files) {
  if (!request.companions.empty()) {
    std::ranges::move(matching(fs::path(files.front()).parent_path().string(), request.companions),
                      std::back_inserter(files));
  }
  std::string key = text("trial of {} in {}", request.purpose, program_path());
  for (const std::string& file : files) {
    std::error_code ignored;
    key += text("\n{} {} {}", file, fs::file_size(file, ignored),
                fs::last_write_time(file, ignored).time_since_epoch().count());
  }
  return key;
}

// Fails unless the library survives being loaded and exercised in a child process.
void try_in_child(const LibraryRequest& request, const Dependencies& library) {
  const DiskCache cache(DiskCache::user_folder());
  const std::string key = trial_key(request, library.files);
  const std::string recent_key = text("{}\n{} {}", key, settings().trial_seconds,
                                      std::time(nullptr) / seconds_to_remember_death);
  std::optional<std::string> death = trusts_old_trials ? cache.find(recent_key) : std::nullopt;
  if (!death) {
    if (trusts_old_trials && cache.find(key)) return;
    const Verdict verdict = run_trial(library, request.trial, request.trial_note,
                                      settings().trial_seconds * request.patience);
    if (verdict.outcome == Verdict::not_run) return;
    if (verdict.outcome == Verdict::failed) fail(Error::load_library, "{}", verdict.detail);
    cache.remove(verdict.outcome == Verdict::passed ? recent_key : key);
    if (verdict.outcome == Verdict::passed) return cache.keep(key, "passed");
    cache.keep(recent_key, death.emplace(verdict.detail));
  }
  fail(Error::load_library, "{} when it was tried in a separate process", *death);
}

// Why this copy is no good; nothing if it was accepted.
std::optional<std::string> try_copy(const LibraryRequest& request, const std::string& path,
                                    const std::function<void(const Library&)>& accept) {
  Dependencies dependencies;
  void* handle = nullptr;
  try {
    if (!loaded_copy(path)) {
      dependencies = follow_dependencies(path);
      if (dependencies.is_dangerous) return dependencies.fault;
      try_in_child(request, dependencies);
    }
    handle = load_library(path);
    accept({handle, path});
    return std::nullopt;
  } catch (const Failure& failure) {
    // Left open, it would stand in for every later library of its name.
    if (handle != nullptr) unload_library(handle);
    if (handle == nullptr && !dependencies.fault.empty()) return dependencies.fault;
    const std::string_view cause = failure.what();
    return cause.starts_with(path) ? std::string(cause) : text("{}: {}", path, cause);
  }
}

// Without the files that this build never opens. Fails if that leaves none.
LibraryRequest permitted(LibraryRequest request) {
  std::optional<std::string> reason;
  std::erase_if(request.files, [&](const std::string& file) {
    const auto found = reason_to_leave_out(file);
    if (found) reason = found;
    return found.has_value();
  });
  if (!reason) return request;
  if (request.files.empty()) {
    const std::string problem = text("{} is not used, since {}", request.purpose, *reason);
    remember({.purpose = request.purpose, .problem = problem});
    fail(Error::load_library, "{}", problem);
  }
  request.remedy += text(". {}", *reason);
  return request;
}

}  // namespace

void* Library::symbol(const char* name, bool required) const {
  void* address = find_symbol(handle_, name);
  if (address == nullptr && required) {
    fail(Error::load_symbol,
         "it has no function {}, so it is too old or another library of that name", name);
  }
  return address;
}

void open_library(const LibraryRequest& wanted,
                  const std::function<std::string(const Library&)>& accept) {
  const LibraryRequest request = permitted(wanted);
  LibraryRecord record = {request.purpose};
  for (const std::string& path : candidates(request)) {
    const auto rejection =
        try_copy(request, path, [&](const Library& library) { record.version = accept(library); });
    if (rejection) {
      record.rejections.push_back(*rejection);
      continue;
    }
    record.path = path;
    if (settings().traces_libraries) note("loaded {} from {}", request.purpose, path);
    return remember(record);
  }
  const bool is_absent = record.rejections.empty();
  record.problem =
      text("{}: {}.\n{}.", request.purpose,
           is_absent ? absence(request) : joined(record.rejections, ".\n"), request.remedy);
  if (is_absent && !fs::path(request.files.front()).has_parent_path())
    record.problem += search_details(request);
  remember(record);
  fail(Error::load_library, "{}", record.problem);
}

std::string in_one_line(std::string_view problem) {
  std::string result;
  for (const std::string& line : split(problem, '\n')) {
    if (line.starts_with(' ')) continue;
    if (!result.empty()) result += result.ends_with('.') ? " " : "; ";
    result += line;
  }
  return result;
}

std::optional<std::string> preload(const std::string& path) {
  const Dependencies dependencies = follow_dependencies(path);
  if (dependencies.is_dangerous) return dependencies.fault;
  try {
    load_library(path);
    return std::nullopt;
  } catch (const Failure& failure) {
    return dependencies.fault.empty() ? failure.what() : dependencies.fault;
  }
}

void forget_trials() { trusts_old_trials = false; }

std::vector<LibraryRecord> library_records() {
  const std::lock_guard lock(records().mutex);
  return records().list;
}

}  // namespace kiln
