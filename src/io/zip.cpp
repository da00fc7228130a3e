#include "io/zip.h"

#include <ctime>

#include "loader/library.h"
#include "platform/native.h"

namespace kiln::io {
namespace {

// As in <zip.h>.
struct Facts {
  uint64_t valid;
  const char* name;
  uint64_t index, size, compressed_size;
  std::time_t changed;
  uint32_t checksum;
  uint16_t method, encryption;
  uint32_t flags;
};
enum Method { stored = 0, deflated = 8 };
constexpr int read_only = 16;

struct Libzip {
  Library library;
  KILN_IMPORT_AS(zip_libzip_version, const char*());
  KILN_IMPORT_AS(zip_open, void*(const char* path, int flags, int* error));
  KILN_IMPORT_AS(zip_discard, void(void*));
  KILN_IMPORT_AS(zip_strerror, const char*(void*));
  KILN_IMPORT_AS(zip_get_num_entries, int64_t(void*, uint32_t flags));
  KILN_IMPORT_AS(zip_stat_index, int(void*, uint64_t member, uint32_t flags, Facts*));
  KILN_IMPORT_AS(zip_fopen_index, void*(void*, uint64_t member, uint32_t flags));
  KILN_IMPORT_AS(zip_fread, int64_t(void*, void* to, uint64_t count));
  KILN_IMPORT_AS(zip_file_strerror, const char*(void*));
  KILN_IMPORT_AS(zip_fclose, int(void*));

  std::string release() const { return zip_libzip_version(); }
};

const Libzip& libzip() {
  static const auto* const instance = open_imports<Libzip>(
      is_windows ? LibraryRequest{"libzip", {"zip.dll", "libzip.dll"}, "Put its folder on PATH"}
                 : LibraryRequest{"libzip",
                                  {"libzip.so.5", "libzip.so.4"},
                                  "Install libzip4 (libzip5 on newer systems)"});
  return *instance;
}

[[noreturn]] void refuse(const std::string& name, const char* report) {
  fail(Error::argument, "cannot read \"{}\". libzip reports: {}", name, report);
}

void* open_archive(const std::filesystem::path& path) {
  if (!is_zip(path))
    fail(Error::argument, "\"{}\" is not a zip archive, such as .npz", path.string());
  void* archive = libzip().zip_open(path.string().c_str(), read_only, nullptr);
  if (archive == nullptr) {
    fail(Error::argument, "\"{}\" is damaged or cut short: its list of members cannot be read",
         path.string());
  }
  return archive;
}

Facts facts_of(void* archive, size_t member, const std::string& name) {
  Facts facts{};
  if (libzip().zip_stat_index(archive, member, 0, &facts) != 0)
    refuse(name, libzip().zip_strerror(archive));
  return facts;
}

}  // namespace

void open_zip_library() { libzip(); }

bool is_zip(const std::filesystem::path& path) {
  File file(path, "rb", Error::argument);
  std::string start;
  file.read_more(start, std::min<size_t>(file.size(), 4));
  return start == "PK\3\4" || start == "PK\5\6";
}

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : name_(path.string()),
      size_(File(path, "rb", Error::argument).size()),
      archive_(open_archive(path), [](void* archive) { libzip().zip_discard(archive); }) {}

std::vector<std::string> ZipArchive::members() const {
  std::vector<std::string> names(libzip().zip_get_num_entries(archive_.get(), 0));
  for (size_t member = 0; member < names.size(); ++member)
    names[member] = facts_of(archive_.get(), member, name_).name;
  return names;
}

ByteSource ZipArchive::open(size_t member) const {
  const Libzip& api = libzip();
  const Facts facts = facts_of(archive_.get(), member, name_);
  const std::string name = text("{}/{}", name_, facts.name);
  if (facts.method != stored && facts.method != deflated) {
    fail(Error::argument, "\"{}\" has zip's compression {}, but must be stored or deflated", name,
         facts.method);
  }
  // Deflate shrinks data at most 1032 times.
  const uint64_t held = std::min<uint64_t>(facts.compressed_size, size_);
  if (facts.size > held * (facts.method == stored ? 1 : 1032)) {
    fail(Error::argument, "\"{}\" is damaged: it claims {} bytes, which {} cannot hold", name,
         facts.size, held);
  }
  void* opened = api.zip_fopen_index(archive_.get(), member, 0);
  if (opened == nullptr) refuse(name, api.zip_strerror(archive_.get()));
  const std::shared_ptr<void> file(opened, api.zip_fclose);
  const auto read_some = [=](void* to, size_t count) -> size_t {
    const int64_t got = libzip().zip_fread(file.get(), to, count);
    if (got < 0) refuse(name, libzip().zip_file_strerror(file.get()));
    return got;
  };
  return {name, static_cast<int64_t>(facts.size),
          [=, left = facts.size](void* to, size_t count) mutable {
            if (count > left || read_some(to, count) != count) {
              read_some(to, std::min<size_t>(count, 1));  // A fault is told at the next read.
              fail(Error::argument, "\"{}\" ends too soon", name);
            }
            left -= count;
            // libzip compares checksums when it meets the end.
            if (char more = 0; left == 0 && read_some(&more, 1) != 0)
              fail(Error::argument, "\"{}\" is damaged: it is longer than it says", name);
          },
          true};
}

}  // namespace kiln::io
