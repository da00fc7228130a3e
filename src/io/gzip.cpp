#include "io/gzip.h"

#include <algorithm>
#include <utility>

#include "loader/library.h"
#include "platform/native.h"

namespace kiln::io {
namespace {

// As in <zlib.h>, which checks the size.
struct Stream {
  const char* next_in;
  unsigned available_in;
  unsigned long total_in;
  char* next_out;
  unsigned available_out;
  unsigned long total_out;
  const char* message;
  std::array<void*, 4> state_and_allocator;
  int data_type;
  unsigned long checksum, reserved;
};
enum Status { out_of_memory = -4, ok = 0, stream_end = 1 };
constexpr int gzip_window = 15 + 16;

struct Zlib {
  Library library;
  KILN_IMPORT_AS(zlibVersion, const char*());
  KILN_IMPORT_AS(inflateInit2_, int(Stream*, int window, const char* version, int size));
  KILN_IMPORT_AS(inflate, int(Stream*, int flush));
  KILN_IMPORT_AS(inflateReset, int(Stream*));
  KILN_IMPORT_AS(inflateEnd, int(Stream*));

  std::string release() const { return zlibVersion(); }
};

const Zlib& zlib() {
  static const auto* const instance = open_imports<Zlib>(
      is_windows ? LibraryRequest{"zlib", {"zlib1.dll", "zlib.dll"}, "Put its folder on PATH"}
                 : LibraryRequest{"zlib", {"libz.so.1"}, "Install zlib1g"});
  return *instance;
}

}  // namespace

// A file may be several compressed members, with zeros between and after them.
class MaybeGzipped::Inflater {
 public:
  Inflater(File& file, std::string start) : file_(file), block_(std::move(start)), rest_(block_) {
    if (zlib().inflateInit2_(&stream_, gzip_window, "1.2", sizeof stream_) != ok)
      throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  ~Inflater() { zlib().inflateEnd(&stream_); }

  size_t read(char* to, unsigned most) {
    stream_.next_out = to;
    stream_.available_out = most;
    while (stream_.available_out > 0 && (!rest_.empty() || refill())) {
      if (is_between_members_ && rest_[0] == '\0') {
        rest_.remove_prefix(1);
        continue;
      }
      stream_.next_in = rest_.data();
      stream_.available_in = rest_.size();
      const int status = zlib().inflate(&stream_, 0);
      if (status == out_of_memory) throw std::bad_alloc();
      if (status != ok && status != stream_end) {
        fail(Error::argument, "\"{}\" is damaged. zlib reports: {}", file_.name(),
             stream_.message != nullptr ? stream_.message : "bad data");
      }
      rest_.remove_prefix(rest_.size() - stream_.available_in);
      is_between_members_ = status == stream_end;
      if (is_between_members_) zlib().inflateReset(&stream_);
    }
    return most - stream_.available_out;
  }

 private:
  bool refill() {
    block_.clear();
    if (!file_.read_more(block_, 1 << 16) && !is_between_members_)
      fail(Error::argument, "\"{}\" is cut short: its compressed data ends too soon", file_.name());
    rest_ = block_;
    return !rest_.empty();
  }

  File& file_;
  std::string block_;
  std::string_view rest_;  // The end of the block.
  Stream stream_{};
  bool is_between_members_ = false;
};

void open_gzip_library() { zlib(); }

MaybeGzipped::MaybeGzipped(const std::filesystem::path& path) : file_(path, "rb", Error::argument) {
  file_.read_more(start_, 2);
  if (start_ == "\x1f\x8b")
    inflater_ = std::make_unique<Inflater>(file_, std::exchange(start_, ""));
}

MaybeGzipped::~MaybeGzipped() = default;

bool MaybeGzipped::read_more(std::string& content, size_t most) {
  const size_t before = content.size();
  if (inflater_) {
    content.resize(before + most);
    content.resize(before + inflater_->read(&content[before], most));
  } else {
    content += std::exchange(start_, "");
    file_.read_more(content, most - (content.size() - before));
  }
  return content.size() > before;
}

}  // namespace kiln::io
