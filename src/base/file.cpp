#include "base/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <random>

#include "base/native.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(Error code, const char* verb, const std::string& name,
                         std::error_code cause) {
  fail(code, "cannot {} \"{}\": {}", verb, name, cause.message());
}

std::error_code last_error() { return {errno, std::generic_category()}; }

}  // namespace

File::File(const fs::path& path, const char* mode, Error code, const std::string& name)
    : name_(name.empty() ? path.string() : name),
      verb_(std::string_view(mode) == "rb" ? "read" : "write"),
      code_(code),
      file_(open_file(path, mode), std::fclose) {
  check(file_ != nullptr);
}

void File::check(bool succeeded) const {
  if (!succeeded) refuse(code_, verb_, name_, last_error());
}

int64_t File::size() const {
  struct stat facts {};
  check(fstat(fileno(file_.get()), &facts) == 0);
  if (!S_ISREG(facts.st_mode))
    fail(code_, "cannot {} \"{}\": it is not a plain file", verb_, name_);
  return facts.st_size;
}

size_t File::read_some(void* bytes, size_t count) {
  const size_t got = std::fread(bytes, 1, count, file_.get());
  check(std::ferror(file_.get()) == 0);
  return got;
}

void File::read(void* bytes, size_t count) {
  if (read_some(bytes, count) != count) fail(code_, "\"{}\" ends too soon", name_);
}

void File::write(std::string_view bytes) {
  check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void File::seek(int64_t position) { check(fseeko(file_.get(), position, SEEK_SET) == 0); }

// A seek is a system call, and most short reads are not.
void File::skip(int64_t count) {
  std::array<char, 1024> unwanted;
  if (count <= std::ssize(unwanted)) return read(unwanted.data(), count);
  check(fseeko(file_.get(), count, SEEK_CUR) == 0);
}

void File::truncate(int64_t size) { check(resize_file(fileno(file_.get()), size)); }

// Closing comes first, since it writes whatever is still buffered. The duplicate keeps the lock.
void File::abandon_after(int64_t size) noexcept {
  const int descriptor = dup(fileno(file_.get()));
  file_.reset();
  resize_file(descriptor, size);
  close(descriptor);
}

// A file system without locks is no reason to refuse the work.
void File::lock() { lock_file(fileno(file_.get())); }

void File::flush() { check(std::fflush(file_.get()) == 0); }

void File::sync() {
  flush();
  check(sync_file(fileno(file_.get())));
}

std::string read_file(const fs::path& path, Error code) {
  File file(path, "rb", code);
  std::string content;
  std::array<char, 1 << 14> block;
  while (const size_t count = file.read_some(block.data(), block.size()))
    content.append(block.data(), count);
  return content;
}

void replace_file(const fs::path& path, const std::function<void(File&)>& write, Error code) {
  std::error_code error;
  std::error_code ignored;
  const fs::file_status old = status(path, ignored);
  if (is_other(old)) {  // A pipe or device cannot be replaced.
    File stream(path, "wb", code);
    write(stream);
    return stream.flush();
  }
  const fs::path target = real_path(path, error);  // A link keeps pointing at the file.
  if (!error && exists(old) && !may_write(path)) error = last_error();
  if (error) refuse(code, "write", path.string(), error);
  const fs::path draft = target.parent_path() / text(".kiln-{:08x}", std::random_device()());
  File file(draft, "wbx", code, path.string());
  try {
    if (exists(old)) permissions(draft, old.permissions(), ignored);
    write(file);
    file.flush();
    rename(draft, target, error);
    if (error) refuse(code, "write", path.string(), error);
  } catch (...) {
    remove(draft, ignored);
    throw;
  }
}

void replace_file(const fs::path& path, std::string_view content) {
  replace_file(path, [&](File& file) { file.write(content); });
}

}  // namespace kiln
