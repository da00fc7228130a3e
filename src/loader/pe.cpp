#include "loader/pe.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "base/error.h"
#include "loader/inspection.h"

namespace kiln {
namespace {

using namespace inspection;

constexpr size_t most_sections = 256;
constexpr size_t most_procedures = 1 << 16;

constexpr uint16_t x86_64 = 0x8664;

struct FileHeader {
  std::array<char, 4> signature;
  uint16_t machine, sections;
  uint32_t time, symbol_table, symbols;
  uint16_t optional_header_size, flags;
};

struct Section {
  std::array<char, 8> name;
  uint32_t size_in_memory, address, size, offset;
  std::array<uint32_t, 4> rest;
};

struct ImportTable {
  uint32_t procedures, time, forwarders, name, addresses;
};

struct ExportTable {
  uint32_t flags, time, version, name;
  uint32_t first_ordinal, address_count, name_count, addresses, names, ordinals;
};

std::string kind_of(uint16_t machine) {
  switch (machine) {
    case x86_64: return "64-bit x86-64";
    case 0x14c: return "32-bit x86";
    case 0xaa64: return "64-bit Arm";
    case 0x1c4: return "32-bit Arm";
    default: return text("machine {:#x}", machine);
  }
}

std::string numbered(uint64_t ordinal) { return text("number {}", ordinal); }

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  PeFile read() && {
    try {
      read_header();
      read_imports();
      read_exports();
      return std::move(result_);
    } catch (const Failure& failure) {
      return {text("{} (error 193)", failure.what()), result_.is_foreign};
    }
  }

 private:
  // Zeros if it lies outside the file.
  template <class T>
  T at(uint64_t offset) const {
    T value{};
    if (offset + sizeof value <= bytes_.size()) std::memcpy(&value, &bytes_[offset], sizeof value);
    return value;
  }

  uint64_t offset_of(uint32_t address) const {
    for (const Section& section : sections_) {
      if (address - section.address < section.size)
        return uint64_t{section.offset} + (address - section.address);
    }
    return bytes_.size();
  }

  std::string name_at(uint32_t address) {
    const std::string_view rest = bytes_.substr(offset_of(address), longest_name);
    const std::string_view name = rest.substr(0, rest.find('\0'));
    // Names that overlap could take thousands of times the file's size.
    limit(name_bytes_ += name.size(), 2 * bytes_.size(), "bytes of names");
    return std::string(name);
  }

  void read_header() {
    if (bytes_.empty()) fail(Error::load_library, "is an empty file");
    const uint64_t start = at<uint32_t>(60);
    const auto header = at<FileHeader>(start);
    if (!bytes_.starts_with("MZ") || header.signature != std::array<char, 4>{'P', 'E'})
      fail(Error::load_library, "is not a DLL");
    result_.is_foreign = header.machine != x86_64;
    if (result_.is_foreign) {
      fail(Error::load_library, "is for {}, but this process is {}", kind_of(header.machine),
           kind_of(x86_64));
    }
    const uint64_t optional_header = start + sizeof header;
    exports_ = at<uint32_t>(optional_header + 112);
    imports_ = at<uint32_t>(optional_header + 120);
    limit(header.sections, most_sections, "sections");
    uint64_t place = optional_header + header.optional_header_size;
    uint64_t needed_size = place + header.sections * sizeof(Section);
    for (int left = header.sections; left > 0; --left, place += sizeof(Section)) {
      const Section& section = sections_.emplace_back(at<Section>(place));
      needed_size = std::max(needed_size, uint64_t{section.offset} + section.size);
    }
    require_size(bytes_.size(), needed_size);
  }

  void read_imports() {
    size_t procedures = 0;
    for (uint64_t next = offset_of(imports_);; next += sizeof(ImportTable)) {
      const auto table = at<ImportTable>(next);
      if (table.name == 0) break;
      auto& import = result_.imports.emplace_back(PeFile::Import{name_at(table.name)});
      limit(result_.imports.size(), most_libraries, "libraries");
      uint64_t place = offset_of(table.procedures != 0 ? table.procedures : table.addresses);
      for (; at<uint64_t>(place) != 0; place += sizeof(uint64_t)) {
        limit(++procedures, most_procedures, "imports");
        const auto entry = at<uint64_t>(place);
        // The top bit marks an ordinal. A name follows a hint of two bytes.
        import.procedures.push_back(entry >> 63 != 0 ? numbered(entry & 0xffff)
                                                     : name_at(static_cast<uint32_t>(entry) + 2));
      }
    }
  }

  void read_exports() {
    const auto table = at<ExportTable>(offset_of(exports_));
    limit(std::max(table.name_count, table.address_count), most_procedures, "exports");
    const uint64_t names = offset_of(table.names);
    const uint64_t addresses = offset_of(table.addresses);
    for (uint64_t number = 0; number < table.name_count; ++number)
      result_.exports.insert(name_at(at<uint32_t>(names + 4 * number)));
    for (uint64_t number = 0; number < table.address_count; ++number) {
      if (at<uint32_t>(addresses + 4 * number) != 0)
        result_.exports.insert(numbered(table.first_ordinal + number));
    }
  }

  std::string_view bytes_;
  uint32_t imports_ = 0;
  uint32_t exports_ = 0;
  std::vector<Section> sections_;
  size_t name_bytes_ = 0;
  PeFile result_;
};

}  // namespace

PeFile parse_pe(std::string_view bytes) { return Reader(bytes).read(); }

}  // namespace kiln
