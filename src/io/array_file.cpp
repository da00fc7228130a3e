// The format, little-endian and without padding, is a version byte of 1, an s32 count, and then for
// each array: the s32 length of its key, the key, the s64 size of the rest of the record, a byte
// for its type, four s64 dims, and the elements.
#include "io/array_file.h"

#include "exec/evaluate.h"
#include "io/elements.h"

namespace kiln::io {
namespace {

namespace fs = std::filesystem;

constexpr uint8_t version = 1;
constexpr int32_t longest_key = 1 << 20;
constexpr int64_t description_bytes = 1 + 4 * sizeof(int64_t);

// Walks over the records, and checks each against the size of the file before believing it.
class Reader {
 public:
  explicit Reader(File& file) : file_(file), size_(file.size()) {
    if (size_ == 0) fail(Error::argument, "\"{}\" is empty", file.name());
    if (const auto found = number<uint8_t>("its version"); found != version) {
      fail(Error::argument, "\"{}\" is not a file of arrays: its first byte is {}, not {}{}",
           file.name(), found, version, found == 0x93 ? ". kiln::load reads NumPy's files" : "");
    }
    count_ = number<int32_t>("its count of arrays");
    if (count_ < 0) damaged(text("its count of arrays is {}", count_));
    size_ = file.size();  // That count may include an array that was appended a moment ago.
  }

  int count() const { return count_; }
  int place() const { return place_; }
  const std::string& key() const { return key_; }
  // Of the records so far.
  int64_t end() const { return position_ + unread_; }

  // False after the last.
  bool next() {
    file_.skip(unread_);
    position_ += std::exchange(unread_, 0);
    if (place_ + 1 == count_) return false;
    ++place_;
    const auto key_length = number<int32_t>("the length of its key");
    if (key_length < 0 || key_length > longest_key)
      damaged(text("the length of its key is {}, and the limit is {}", key_length, longest_key));
    key_.resize(key_length);
    take(key_.data(), key_length, "its key");
    const auto size = number<int64_t>("its size");
    const auto type = number<uint8_t>("its type");
    if (type >= arrayfire_dtype_count)
      damaged(text("its type is {}, which is not an af_dtype", type));
    type_ = static_cast<DType>(type);
    take(shape_.begin(), 4 * sizeof(Index), "its dims");
    const std::optional<Index> bytes = bytes_of(type_, shape_);
    if (!bytes) damaged(text("its dims are {}", shape_));
    if (size != description_bytes + *bytes) {
      damaged(text("its size is {}, but {}{} takes {}", size, type_, shape_,
                   description_bytes + *bytes));
    }
    require(*bytes, "its elements");
    unread_ = *bytes;
    return true;
  }

  bool find(std::string_view key) {
    while (next()) {
      if (key_ == key) return true;
    }
    return false;
  }

  Array elements(Device& device) {
    return read_elements(std::bind_front(&File::read, &file_), device, type_, shape_);
  }

 private:
  [[noreturn]] void damaged(const std::string& fault) const {
    fail(Error::argument, "\"{}\" is damaged{}: {}", file_.name(),
         place_ < 0 ? "" : text(" at array {} of {}", place_, count_), fault);
  }

  void require(int64_t bytes, const char* what) const {
    if (bytes > size_ - position_)
      damaged(
          text("it is cut short, with {} of the {} bytes of {}", size_ - position_, bytes, what));
  }

  void take(void* into, int64_t bytes, const char* what) {
    require(bytes, what);
    file_.read(into, bytes);
    position_ += bytes;
  }

  template <class Number>
  Number number(const char* what) {
    Number value{};
    take(&value, sizeof value, what);
    return value;
  }

  File& file_;
  int64_t size_;
  int64_t position_ = 0;
  int64_t unread_ = 0;
  int count_ = 0;
  int place_ = -1;
  std::string key_;
  DType type_ = DType::f32;
  Shape shape_ = {0, 0, 0, 0};
};

std::string header_of(int32_t count) {
  return std::string(bytes_in(version)).append(bytes_in(count));
}

void write_record(File& file, std::string_view key, const Array& x) {
  file.write(bytes_in(static_cast<int32_t>(key.size())));
  file.write(key);
  file.write(bytes_in(description_bytes + x.node()->bytes()));
  file.write(bytes_in(x.type()));
  for (int axis = 0; axis < 4; ++axis) file.write(bytes_in(x.size(axis)));
  write_elements(file, x);
  file.sync();
}

// The count changes only once the record is on the disk. Until then readers pass over the new
// bytes, and the next append writes over them.
int append(File& file, std::string_view key, const Array& x) {
  file.lock();
  int count = 0;
  int64_t end = 0;
  if (file.size() > 0) {
    Reader reader(file);
    while (reader.next()) {
    }
    count = reader.count();
    end = reader.end();
  }
  if (count == INT32_MAX) fail(Error::size, "\"{}\" can count no more arrays", file.name());
  file.truncate(end);
  file.seek(end);
  std::string overwritten;
  try {
    if (end == 0) file.write(header_of(0));
    write_record(file, key, x);
    overwritten = header_of(count);
    file.seek(0);
    file.write(header_of(count + 1));
    file.sync();
  } catch (...) {
    file.restore(overwritten, end);
    throw;
  }
  return count;
}

}  // namespace

int save_array(const fs::path& path, std::string_view key, const Array& x, bool appends) {
  if (std::ssize(key) > longest_key)
    fail(Error::argument, "key has {} bytes, and the limit is {}", key.size(), longest_key);
  require_standard_type(x, "ArrayFire's array file");
  evaluate(x);
  if (appends) {
    File(path, "ab", Error::argument).close();  // It makes the file if there is none.
    File file(path, "r+b", Error::argument);
    return append(file, key, x);
  }
  const auto write = [&](File& file) {
    file.write(header_of(1));
    write_record(file, key, x);
  };
  replace_file(path, write, Error::argument);
  return 0;
}

std::optional<int> find_array(const fs::path& path, std::string_view key) {
  File file(path, "rb", Error::argument);
  Reader reader(file);
  return reader.find(key) ? std::optional(reader.place()) : std::nullopt;
}

Array read_array(Device& device, const fs::path& path, Index place) {
  File file(path, "rb", Error::argument);
  Reader reader(file);
  if (place >= reader.count())
    fail(Error::argument, "index is {}, but \"{}\" has {} arrays", place, file.name(),
         reader.count());
  while (reader.place() < place) reader.next();
  return reader.elements(device);
}

Array read_array(Device& device, const fs::path& path, std::string_view key) {
  File file(path, "rb", Error::argument);
  Reader reader(file);
  if (!reader.find(key))
    fail(Error::invalid_array, "\"{}\" has no array with the key \"{}\"", file.name(), key);
  return reader.elements(device);
}

}  // namespace kiln::io
