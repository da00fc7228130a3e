// What is slow to make and kept between runs, such as compiled kernels. The cache is disposable: a
// damaged entry is a miss, and a folder that cannot be written is no error. Entries are run, so
// none is taken from a file or folder that another user can change.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace kiln {

class DiskCache {
 public:
  static constexpr uintmax_t default_capacity = uintmax_t{256} << 20;

  // An empty path turns the cache off. One entry may take a quarter of the capacity.
  explicit DiskCache(std::filesystem::path folder, uintmax_t capacity = default_capacity)
      : folder_(std::move(folder)), capacity_(capacity) {}

  // The folder that the settings name.
  static std::filesystem::path user_folder();
  // The folder that the program wants. Unless it overrides them, the settings come first.
  static void choose_folder(const std::filesystem::path& folder, bool overrides);

  // `recipe` is everything that the binary depends on: source, compiler, target and flags.
  std::optional<std::string> find(std::string_view recipe) const;
  void keep(std::string_view recipe, std::string_view binary) const;
  void remove(std::string_view recipe) const;

  // A sentence on why entries are not found or not kept. Empty if all is well.
  std::string problem() const;

 private:
  std::filesystem::path entry(std::string_view recipe) const;
  bool is_usable() const;
  void prune() const;

  std::filesystem::path folder_;
  uintmax_t capacity_;
};

}  // namespace kiln
