// The one loader of shared libraries. Errors and `kiln doctor` both print its records.
#pragma once

#include <functional>
#include <optional>

#include "loader/search_path.h"
#include "loader/trial.h"

namespace kiln {

// An opened library. Once accepted it is never closed: drivers do not survive being unloaded.
class Library {
 public:
  Library(void* handle, std::string path) : handle_(handle), path_(std::move(path)) {}

  const std::string& path() const { return path_; }

  // Fails, naming the symbol, if it is missing.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name, true));
  }

  // Null if it is missing.
  template <class Function>
  Function* optional_function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name, false));
  }

 private:
  void* symbol(const char* name, bool required) const;

  void* handle_;
  std::string path_;
};

struct LibraryRequest {
  std::string purpose;  // Such as "NVRTC".
  // Best first. They are looked for in KILN_LIBRARY_PATH, in `near`, wherever the system looks, and
  // in `folders`.
  std::vector<std::string> files;
  std::string remedy;
  Paths folders;
  std::vector<const char*> variables;  // Those that `folders` came from.
  Paths near;
  Paths avoided;
  // A pass is remembered until the library, its dependencies or the files beside it that match
  // `companions` change.
  const Trial* trial = nullptr;
  std::string trial_note;
  std::string companions;
  int patience = 1;  // Multiplies the time that the trial may take.
};

struct LibraryRecord {
  std::string purpose;
  std::string path;  // Empty if no copy was usable.
  std::string version;
  std::vector<std::string> rejections;  // One for each copy that was found and was no good.
  // If no copy was usable: lines with the cause and the fix, then indented ones about the search.
  std::string problem;
};

// The causes and fixes alone, for a warning.
std::string in_one_line(std::string_view problem);

// Offers each copy that loads to `accept`, which returns the version that the library tells, if
// any, or else throws a Failure. Fails with the record's problem.
void open_library(const LibraryRequest& request,
                  const std::function<std::string(const Library&)>& accept);

// For an aggregate that takes a Library, or its address as `from`, and imports its functions. It
// may have a `release()` that tells its version.
template <class Imports>
const Imports* open_imports(const LibraryRequest& request) {
  const Imports* imports = nullptr;
  open_library(request, [&](const Library& library) {
    if constexpr (requires { imports->from; }) {
      imports = new Imports{&library};
    } else {
      imports = new Imports{library};
    }
    if constexpr (requires { imports->release(); }) return imports->release();
    return std::string();
  });
  return imports;
}

// Loads a file that another library will ask for by name. It says why if that fails.
std::optional<std::string> preload(const std::string& path);

// Has every later trial run, whatever is remembered of it.
void forget_trials();

// The latest for each purpose.
std::vector<LibraryRecord> library_records();

}  // namespace kiln

// In a struct with a member `library`, declares a function as the library's own header does.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KILN_IMPORT(name) decltype(::name)* name = library.function<decltype(::name)>(#name)
// The same, for a library whose header the build does without. The function's type follows its
// name.
#define KILN_IMPORT_AS(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.function<__VA_ARGS__>(#name)
