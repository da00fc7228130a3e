#include "io/safetensors_header.h"

#include <nlohmann/json.hpp>
#include <set>

#include "io/elements.h"

namespace kiln::io {
namespace {

using Json = nlohmann::json;

constexpr uint64_t longest_header = 100'000'000;  // The format's own limit.
constexpr size_t data_alignment = 8;
constexpr std::string_view metadata_key = "__metadata__";

constexpr std::pair<std::string_view, DType> type_names[] = {
    {"BOOL", DType::b8}, {"U8", DType::u8},          {"I8", DType::s8},
    {"U16", DType::u16}, {"I16", DType::s16},        {"U32", DType::u32},
    {"I32", DType::s32}, {"U64", DType::u64},        {"I64", DType::s64},
    {"F16", DType::f16}, {"BF16", DType::bf16},      {"F32", DType::f32},
    {"F64", DType::f64}, {"F8_E4M3", DType::f8e4m3}, {"F8_E5M2", DType::f8e5m2},
    {"C64", DType::c32},
};

[[noreturn]] void damaged(const File& file, const std::string& fault) {
  fail(Error::argument, "\"{}\" is damaged: {}", file.name(), fault);
}

std::string shape_in_file(Shape shape) {
  std::ranges::reverse(shape);
  return text("[{}]", joined(shape, ", "));
}

// Takes the parser's events. A tree of the whole header could need many times its memory.
class HeaderBuilder {
 public:
  HeaderBuilder(const File& file, SafetensorsHeader& header) : file_(file), header_(header) {}

  bool start_object(size_t /*count*/) {
    if (!is_skipping() && depth_ > 1) return refuse("an object");
    ++depth_;
    return true;
  }

  bool key(std::string& name) {
    if (depth_ == 1) {
      is_metadata_ = name == metadata_key;
      if (is_metadata_ && std::exchange(has_metadata_, true)) twice(name);
      entry_ = {};
      entry_.key = std::move(name);
      fields_seen_ = {};
      offsets_.clear();
      extents_.clear();
    } else if (depth_ == 2) {
      field_ = is_metadata_             ? Field::text
               : name == "dtype"        ? Field::type
               : name == "shape"        ? Field::shape
               : name == "data_offsets" ? Field::offsets
                                        : Field::unknown;
      if (field_ < Field::text && std::exchange(fields_seen_[static_cast<int>(field_)], true))
        twice(name);
      field_name_ = std::move(name);
    }
    return true;
  }

  bool end_object() {
    if (--depth_ != 1 || is_metadata_) return true;
    if (std::ranges::count(fields_seen_, false) > 0 || offsets_.size() != 2)
      damaged(file_, shown(entry_.key) + " needs a dtype, a shape and two data_offsets");
    std::ranges::reverse(extents_);
    entry_.shape = Shape(extents_.data(), extents_.data() + extents_.size());
    entry_.begin = offsets_[0];
    entry_.end = offsets_[1];
    header_.entries.push_back(std::move(entry_));
    return true;
  }

  bool start_array(size_t /*count*/) {
    const bool is_list = depth_ == 2 && (field_ == Field::shape || field_ == Field::offsets);
    if (!is_skipping() && !is_list) return refuse("a list");
    ++depth_;
    return true;
  }

  bool end_array() {
    --depth_;
    return true;
  }

  bool string(std::string& value) {
    if (depth_ == 2 && field_ == Field::type) {
      entry_.type_name = std::move(value);
    } else if (depth_ == 2 && field_ == Field::text) {
      if (!header_.metadata.emplace(field_name_, std::move(value)).second) twice(field_name_);
    } else {
      return is_skipping() || refuse(shown(value));
    }
    return true;
  }

  bool number_unsigned(uint64_t value) {
    if (is_skipping()) return true;
    if (depth_ != 3 || !std::in_range<Index>(value)) return refuse(text("{}", value));
    if (field_ == Field::offsets && offsets_.size() == 2) return refuse("a third number");
    if (field_ == Field::shape && extents_.size() == max_rank) {
      fail(Error::size, "\"{}\": {} has more axes than the limit of {}", file_.name(),
           shown(entry_.key), max_rank);
    }
    (field_ == Field::shape ? extents_ : offsets_).push_back(static_cast<Index>(value));
    return true;
  }

  bool number_integer(int64_t value) const { return is_skipping() || refuse(text("{}", value)); }
  bool number_float(double /*value*/, const std::string& digits) const {
    return is_skipping() || refuse(digits.substr(0, 40));
  }
  bool boolean(bool value) const { return is_skipping() || refuse(text("{}", value)); }
  bool null() const { return is_skipping() || (depth_ == 1 && is_metadata_) || refuse("null"); }
  bool binary(Json::binary_t& /*value*/) const { return refuse("bytes"); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) const {
    damaged(file_, text("its header stops being JSON at byte {}", position));
  }

 private:
  enum class Field { type, shape, offsets, text, unknown };

  bool is_skipping() const { return depth_ >= 2 && field_ == Field::unknown; }

  bool refuse(const std::string& found) const {
    if (depth_ == 0) damaged(file_, text("its header is {}, and not an object", found));
    if (depth_ == 1) damaged(file_, text("{} is {}, and not an object", shown(entry_.key), found));
    damaged(file_, text("{} has {} in its {}", shown(entry_.key), found, shown(field_name_)));
  }

  [[noreturn]] void twice(std::string_view name) const {
    damaged(file_, text("its header has {} twice", shown(name)));
  }

  const File& file_;
  SafetensorsHeader& header_;
  size_t depth_ = 0;  // 1 among the tensors, 2 among the fields of one, and 3 in a list.
  bool is_metadata_ = false, has_metadata_ = false;
  TensorEntry entry_;
  Field field_ = Field::unknown;
  std::string field_name_;
  std::array<bool, 3> fields_seen_{};
  std::vector<Index> extents_, offsets_;
};

uint64_t read_length(File& file) {
  const uint64_t size = file.size();
  std::string start;
  file.read_more(start, std::min<uint64_t>(size, 64));
  if (start.starts_with("version https://git-lfs")) {
    fail(Error::argument,
         "\"{}\" is a Git LFS pointer, and not the file that it stands for. Run `git lfs pull`",
         file.name());
  }
  uint64_t length = 0;
  if (start.size() < sizeof length)
    fail(Error::argument, "\"{}\" is cut short, with {} bytes and no header", file.name(), size);
  std::memcpy(&length, start.data(), sizeof length);
  if (length > longest_header) {
    fail(Error::argument, "\"{}\" is not a safetensors file: {}", file.name(),
         start.starts_with("PK\3\4") ? "it is a zip archive, as PyTorch and NumPy write"
         : start.starts_with('<') && start[7] != 0
             ? "it looks like a web page"
             : text("its header would have {} bytes, and the limit is {}", length, longest_header));
  }
  if (length > size - sizeof length) {
    fail(Error::argument, "\"{}\" is cut short, with {} of its header's {} bytes", file.name(),
         size - sizeof length, length);
  }
  file.seek(sizeof length);
  return length;
}

void check_size(const File& file, const TensorEntry& entry) {
  if (entry.end < entry.begin) {
    damaged(file, text("{} ends at {}, before it begins at {}", shown(entry.key), entry.end,
                       entry.begin));
  }
  const std::optional<DType> type = safetensors_type(entry.type_name);
  if (type && bytes_of(*type, entry.shape) != entry.end - entry.begin) {
    damaged(file, text("{} has {} bytes, which does not suit {} of shape {}", shown(entry.key),
                       entry.end - entry.begin, entry.type_name, shape_in_file(entry.shape)));
  }
}

void check_entries(const File& file, const SafetensorsHeader& header) {
  std::vector<const TensorEntry*> order;
  std::set<std::string_view> keys;
  for (const TensorEntry& entry : header.entries) {
    if (!keys.insert(entry.key).second)
      damaged(file, text("its header has {} twice", shown(entry.key)));
    check_size(file, entry);
    order.push_back(&entry);
  }
  std::ranges::stable_sort(order, {},
                           [](auto* entry) { return std::pair(entry->begin, entry->end); });
  int64_t end = 0;
  std::string_view last;
  for (const TensorEntry* entry : order) {
    if (entry->begin < end) damaged(file, text("{} overlaps {}", shown(entry->key), shown(last)));
    if (entry->begin > end)
      damaged(file,
              text("it has {} unused bytes before {}", entry->begin - end, shown(entry->key)));
    end = entry->end;
    last = entry->key;
  }
  const int64_t held = file.size() - header.size;
  if (held < end) {
    fail(Error::argument, "\"{}\" is cut short, with {} of its tensors' {} bytes", file.name(),
         held, end);
  }
  if (held > end) damaged(file, text("it has {} bytes after its last tensor", held - end));
}

std::string json_string(const std::string& content) try {
  return Json(content).dump();
} catch (const Json::type_error&) {
  fail(Error::argument, "{} is not UTF-8, as keys and metadata must be", shown(content));
}

}  // namespace

std::optional<DType> safetensors_type(std::string_view name) {
  for (const auto& [known, type] : type_names) {
    if (known == name) return type;
  }
  return std::nullopt;
}

std::string_view safetensors_name(DType type) {
  for (const auto& [name, known] : type_names) {
    if (known == type) return name;
  }
  return {};
}

std::string shown(std::string_view text) {
  constexpr size_t most = 120;
  const Json start = std::string(text.substr(0, most)) + (text.size() > most ? "..." : "");
  return start.dump(-1, ' ', false, Json::error_handler_t::replace);
}

SafetensorsHeader read_safetensors_header(File& file) {
  std::string source(read_length(file), '\0');
  file.read(source.data(), source.size());
  SafetensorsHeader header;
  header.size = static_cast<int64_t>(sizeof(uint64_t) + source.size());
  HeaderBuilder builder(file, header);
  Json::sax_parse(source, &builder);
  check_entries(file, header);
  return header;
}

std::string encode_safetensors_header(std::span<const TensorEntry> entries,
                                      const Metadata& metadata) {
  std::vector<std::string> members;
  for (const auto& [key, value] : metadata)
    members.push_back(json_string(key) + ":" + json_string(value));
  if (!members.empty()) members = {text("\"{}\":{{{}}}", metadata_key, joined(members, ","))};
  std::set<std::string_view> keys;
  for (const TensorEntry& entry : entries) {
    if (entry.key == metadata_key)
      fail(Error::argument, "the format keeps the key {} for itself", shown(entry.key));
    if (!keys.insert(entry.key).second)
      fail(Error::argument, "two arrays have the key {}", shown(entry.key));
    members.push_back(text(R"({}:{{"dtype":"{}","shape":{},"data_offsets":[{},{}]}})",
                           json_string(entry.key), entry.type_name, shape_in_file(entry.shape),
                           entry.begin, entry.end));
  }
  std::string json = text("{{{}}}", joined(members, ","));
  json.append(-json.size() % data_alignment, ' ');
  const uint64_t length = json.size();
  if (length > longest_header) {
    fail(Error::size, "the keys and metadata need a header of {} bytes, and the limit is {}",
         length, longest_header);
  }
  return std::string(bytes_in(length)).append(json);
}

}  // namespace kiln::io
