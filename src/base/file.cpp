#include "base/file.h"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "base/error.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

std::error_code last_error() { return {errno, std::generic_category()}; }

std::error_code write_all(const fs::path& path, const char* mode, std::string_view content) {
  File file(std::fopen(path.c_str(), mode));
  const bool written =
      file && std::fwrite(content.data(), 1, content.size(), file.get()) == content.size() &&
      std::fclose(file.release()) == 0;
  return written ? std::error_code() : last_error();
}

std::error_code write_beside_and_rename(const fs::path& path, std::string_view content) {
  std::error_code error;
  const fs::path target = weakly_canonical(path, error);  // A link keeps pointing at the file.
  if (error) return error;
  const fs::path draft = target.parent_path() / text(".kiln-{:08x}", std::random_device()());
  std::error_code ignored;
  error = write_all(draft, "wbx", content);
  if (const auto old = status(target, ignored); !error && exists(old)) {
    permissions(draft, old.permissions(), ignored);
  }
  if (!error) rename(draft, target, error);
  if (error) remove(draft, ignored);
  return error;
}

}  // namespace

std::string read_file(const fs::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  std::string content;
  std::array<char, 1 << 14> block;
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    content.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    fail(Error::runtime, "cannot read \"{}\": {}", path.string(), last_error().message());
  }
  return content;
}

void replace_file(const fs::path& path, std::string_view content) {
  std::error_code ignored;
  const bool is_stream = is_other(status(path, ignored));  // A pipe or device cannot be replaced.
  const auto error =
      is_stream ? write_all(path, "wb", content) : write_beside_and_rename(path, content);
  if (error) fail(Error::runtime, "cannot write \"{}\": {}", path.string(), error.message());
}

}  // namespace kiln
