// The one loader of shared libraries. It records every attempt, for errors and `kiln doctor`.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kiln {

struct LoadAttempt {
  std::string purpose;  // What the library is for, such as "NVRTC".
  std::string file;
  std::string problem;  // Empty if it opened.
};

// An opened library. It is never closed: drivers do not survive being unloaded.
class Library {
 public:
  // The first of `files` that opens. Each is tried in KILN_LIBRARY_PATH, then wherever the system
  // looks, then in `folders`.
  static std::optional<Library> find(const std::string& purpose,
                                     const std::vector<std::string>& files,
                                     const std::vector<std::string>& folders = {});

  // Like `find`, but fails with every attempt made and `remedy`.
  static Library require(const std::string& purpose, const std::vector<std::string>& files,
                         const std::string& remedy, const std::vector<std::string>& folders = {});

  const std::string& path() const { return path_; }

  // Fails, naming the symbol and this library, if it is missing.
  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name, true));
  }

  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name, true));
  }

  // Leaves `function` null if it is missing.
  template <class Function>
  void bind_optional(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name, false));
  }

 private:
  Library(void* handle, std::string path) : handle_(handle), path_(std::move(path)) {}
  void* symbol(const char* name, bool required) const;

  void* handle_;
  std::string path_;
};

std::vector<LoadAttempt> load_attempts();

}  // namespace kiln

// In a struct with a member `library`, declares a function as the library's own header does.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KILN_IMPORT(name) decltype(::name)* name = library.function<decltype(::name)>(#name)
