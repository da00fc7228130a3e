#include "io/safetensors.h"

#include <numeric>

#include "exec/evaluate.h"
#include "ops/maths/maths.h"

namespace kiln::io {

bool is_safetensors(const std::filesystem::path& path) {
  if (path.extension() == ".safetensors") return true;
  File file(path, "rb", Error::argument);
  std::string start;
  file.read_more(start, std::min<size_t>(file.size(), 9));
  // The high half of the header's length, and its first byte.
  return start.size() == 9 && start.ends_with(std::string_view("\0\0\0\0{", 5));
}

SafetensorsReader::SafetensorsReader(const std::filesystem::path& path)
    : file_(path, "rb", Error::argument), header_(read_safetensors_header(file_)) {
  for (const TensorEntry& each : entries()) by_key_.emplace(each.key, &each);
}

std::string SafetensorsReader::some_keys() const {
  constexpr size_t most = 10;
  if (entries().empty()) return "it holds none";
  std::vector<std::string> keys;
  for (const TensorEntry& each : std::span(entries()).first(std::min(entries().size(), most)))
    keys.push_back(shown(each.key));
  return text("its keys are {}{}", joined(keys, ", "), entries().size() > most ? "..." : "");
}

const TensorEntry& SafetensorsReader::entry(std::string_view key) const {
  const auto found = by_key_.find(key);
  if (found == by_key_.end())
    fail(Error::argument, "\"{}\" has no array {}: {}", file_.name(), shown(key), some_keys());
  return *found->second;
}

const TensorEntry& SafetensorsReader::only_entry() const {
  if (entries().size() != 1) {
    fail(Error::argument, "\"{}\" holds {} arrays, so a key must say which to load: {}",
         file_.name(), entries().size(), some_keys());
  }
  return entries().front();
}

void SafetensorsReader::check_readable(const TensorEntry& entry, int most_axes) const {
  if (!safetensors_type(entry.type_name)) {
    fail(Error::type, "\"{}\": {} has the type {}, which Kiln lacks", file_.name(),
         shown(entry.key), shown(entry.type_name));
  }
  if (entry.shape.size() > most_axes) {
    fail(Error::size, "\"{}\": {} has {} axes, but an array has at most {}", file_.name(),
         shown(entry.key), entry.shape.size(), most_axes);
  }
}

Array SafetensorsReader::read(Device& device, const TensorEntry& entry, int most_axes) {
  check_readable(entry, most_axes);
  const DType type = safetensors_type(entry.type_name).value();
  file_.seek(header_.size + entry.begin);
  const auto read_bytes = [&](void* bytes, size_t count) {
    file_.read(bytes, count);
    if (type != DType::b8) return;
    for (uint8_t& byte : std::span(static_cast<uint8_t*>(bytes), count)) byte = byte != 0 ? 1 : 0;
  };
  return read_elements(read_bytes, device, type, entry.shape);
}

void write_safetensors(const std::filesystem::path& path, std::vector<NamedArray> arrays,
                       const Metadata& metadata) {
  // The format allows no gaps, so wider types go first to align every tensor.
  std::vector<size_t> order(arrays.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t at) { return size_of(arrays[at].array.type()); });
  std::vector<TensorEntry> entries(arrays.size());
  for (int64_t end = 0; const size_t at : order) {
    const auto& [key, x] = arrays[at];
    const std::string type_name(safetensors_name(x.type()));
    if (type_name.empty()) {
      fail(Error::type, "{} is {}, which safetensors cannot hold: it has no complex doubles",
           shown(key), x);
    }
    const int64_t begin = end;
    if (__builtin_add_overflow(begin, x.node()->bytes(), &end))
      fail(Error::size, "the arrays have too many bytes for one file");
    entries[at] = {key, type_name, x.shape(), begin, end};
  }
  const std::string header = encode_safetensors_header(entries, metadata);
  const auto write = [&](File& file) {
    file.write(header);
    for (const size_t at : order) {
      const Array x = std::move(arrays[at].array);
      write_elements(file, x.type() == DType::b8 ? ops::nonzero(x) : x);
    }
    file.sync();
  };
  replace_file(path, write, Error::argument);
}

}  // namespace kiln::io
