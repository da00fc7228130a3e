#include "platform/file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>

#include "platform/drafts.h"
#include "platform/native.h"

namespace kiln {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(Error code, const char* verb, const std::string& name,
                         std::error_code cause) {
  fail(code, "cannot {} \"{}\": {}", verb, name, cause.message());
}

std::error_code last_error() { return {errno, std::generic_category()}; }

// Locked. `path` stays empty if it has no name.
File open_draft(const fs::path& folder, bool is_private, Error code, const std::string& name,
                fs::path& path) {
  if (std::FILE* stream = open_unnamed_file(folder, is_private)) {
    File file(stream, code, name);
    file.lock();
    return file;
  }
  // Until it is locked, another save may take it for abandoned.
  while (true) {
    fs::path fresh = new_draft_name(folder);
    File file(fresh, is_private ? "wbxp" : "wbx", code, name);
    path = std::move(fresh);
    file.lock();
    if (std::error_code error; exists(path, error) || error) return file;
  }
}

// Without `access`, the file is like any new one.
void write_and_rename(const fs::path& target, std::optional<fs::perms> access,
                      const std::function<void(File&)>& write, Error code,
                      const std::string& name) {
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  remove_abandoned_drafts(folder);
  fs::path draft;
  std::error_code error;
  try {
    // It stays open, and so locked, until it has been renamed.
    File file = open_draft(folder, access.has_value(), code, name, draft);
    write(file);
    file.flush();
    if (draft.empty()) {
      fs::path fresh = new_draft_name(folder);
      if (!name_file(file.descriptor(), fresh)) refuse(code, "write", name, last_error());
      draft = std::move(fresh);
    }
    if (access) permissions(draft, *access, error);  // Some file systems have none.
    rename(draft, target, error);
    if (error) refuse(code, "write", name, error);
  } catch (...) {
    if (!draft.empty()) remove(draft, error);
    throw;
  }
}

}  // namespace

File::File(const fs::path& path, const char* mode, Error code, const std::string& name)
    : name_(name.empty() ? path.string() : name),
      verb_(std::string_view(mode) == "rb" ? "read" : "write"),
      code_(code),
      file_(open_file(path, mode), std::fclose) {
  check(file_ != nullptr);
}

File::File(std::FILE* stream, Error code, const std::string& name)
    : verb_("write"), code_(code), file_(stream, std::fclose) {
  name_ = name;  // If this fails, the stream is closed.
}

void File::check(bool succeeded) const {
  if (!succeeded) refuse(code_, verb_, name_, last_error());
}

int File::descriptor() const { return fileno(file_.get()); }

int64_t File::size() const {
  struct stat facts {};
  check(fstat(descriptor(), &facts) == 0);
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

bool File::read_more(std::string& content, size_t most) {
  const size_t before = content.size();
  std::array<char, 1 << 14> block;
  while (const size_t count = read_some(block.data(), std::min(block.size(), most))) {
    content.append(block.data(), count);
    most -= count;
  }
  return content.size() > before;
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

void File::truncate(int64_t size) { check(resize_file(descriptor(), size)); }

// Closing comes first, since it writes whatever is still buffered. The duplicate keeps the lock.
void File::restore(std::string_view start, int64_t size) noexcept {
  const int duplicate = dup(descriptor());
  file_.reset();
  // The start may count on the later bytes.
  if (start.empty() || (lseek(duplicate, 0, SEEK_SET) == 0 &&
                        ::write(duplicate, start.data(), start.size()) == std::ssize(start)))
    resize_file(duplicate, size);
  ::close(duplicate);
}

// A file system without locks is no reason to refuse the work.
void File::lock() { lock_file(descriptor()); }

void File::flush() { check(std::fflush(file_.get()) == 0); }

void File::sync() {
  flush();
  check(sync_file(descriptor()));
}

void File::close() { check(std::fclose(file_.release()) == 0); }

std::string read_file(const fs::path& path, Error code) {
  std::string content;
  File(path, "rb", code).read_more(content);
  return content;
}

void replace_file(const fs::path& path, const std::function<void(File&)>& write, Error code) {
  std::error_code error;
  std::error_code ignored;
  const fs::file_status old = status(path, ignored);
  if (is_other(old)) {  // A pipe or device cannot be replaced.
    File stream(path, "wb", code);
    write(stream);
    return stream.close();
  }
  const fs::path target = real_path(path, error);  // A link keeps pointing at the file.
  if (!error && exists(old) && !may_write(path)) error = last_error();
  if (error) refuse(code, "write", path.string(), error);
  write_and_rename(target, exists(old) ? std::optional(old.permissions()) : std::nullopt, write,
                   code, path.string());
}

void replace_file(const fs::path& path, std::string_view content) {
  replace_file(path, [&](File& file) { file.write(content); });
}

void replace_privately(const fs::path& path, std::string_view content) {
  const auto write = [&](File& file) { file.write(content); };
  write_and_rename(path, fs::perms::owner_read | fs::perms::owner_write, write, Error::runtime,
                   path.string());
}

}  // namespace kiln
