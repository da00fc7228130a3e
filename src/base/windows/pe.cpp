#include "base/windows/pe.h"

#include <cstring>

#include "base/text.h"
#include "base/windows/win32.h"

namespace kiln {
namespace {

using namespace win32;

// No real DLL has more, and a damaged one must not keep us reading.
constexpr size_t most_libraries = 256;
constexpr size_t most_procedures = 1 << 16;
constexpr size_t longest_name = 4096;

std::string kind_of(WORD machine) {
  switch (machine) {
    case IMAGE_FILE_MACHINE_AMD64: return "64-bit x86-64";
    case IMAGE_FILE_MACHINE_I386: return "32-bit x86";
    case IMAGE_FILE_MACHINE_ARM64: return "64-bit Arm";
    case IMAGE_FILE_MACHINE_ARMNT: return "32-bit Arm";
    default: return text("machine {:#x}", machine);
  }
}

std::string numbered(uint64_t ordinal) { return text("number {}", ordinal); }

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  PeFile read() && {
    result_.fault = check_header();
    if (!result_.fault.empty()) {
      result_.fault += " (error 193)";
    } else {
      read_imports();
      read_exports();
    }
    return std::move(result_);
  }

 private:
  // Zeros if it lies outside the file.
  template <class T>
  T at(uint64_t offset) const {
    T value{};
    if (offset + sizeof value <= bytes_.size()) std::memcpy(&value, &bytes_[offset], sizeof value);
    return value;
  }

  uint64_t offset_of(DWORD address) const {
    for (const IMAGE_SECTION_HEADER& section : sections_) {
      if (address - section.VirtualAddress < section.SizeOfRawData)
        return uint64_t{section.PointerToRawData} + (address - section.VirtualAddress);
    }
    return bytes_.size();
  }

  std::string name_at(DWORD address) const {
    const std::string_view rest = bytes_.substr(offset_of(address), longest_name);
    return std::string(rest.substr(0, rest.find('\0')));
  }

  uint64_t directory(int number) const {
    return offset_of(header_.OptionalHeader.DataDirectory[number].VirtualAddress);
  }

  std::string check_header() {
    if (bytes_.empty()) return "is an empty file";
    const auto start = static_cast<DWORD>(at<IMAGE_DOS_HEADER>(0).e_lfanew);
    if (!bytes_.starts_with("MZ") || at<DWORD>(start) != IMAGE_NT_SIGNATURE) return "is not a DLL";
    const auto file = at<IMAGE_FILE_HEADER>(start + sizeof(DWORD));
    result_.is_foreign = file.Machine != IMAGE_FILE_MACHINE_AMD64;
    if (result_.is_foreign) {
      return text("is for {}, but this process is {}", kind_of(file.Machine),
                  kind_of(IMAGE_FILE_MACHINE_AMD64));
    }
    header_ = at<IMAGE_NT_HEADERS64>(start);
    uint64_t place = start + sizeof(DWORD) + sizeof file + file.SizeOfOptionalHeader;
    uint64_t needed_size = place + file.NumberOfSections * sizeof(IMAGE_SECTION_HEADER);
    for (int left = file.NumberOfSections; left > 0; --left, place += sizeof sections_[0]) {
      const auto& section = sections_.emplace_back(at<IMAGE_SECTION_HEADER>(place));
      needed_size =
          std::max(needed_size, uint64_t{section.PointerToRawData} + section.SizeOfRawData);
    }
    return needed_size > bytes_.size()
               ? text("is truncated: it has {} bytes and needs at least {}. Install it again",
                      bytes_.size(), needed_size)
               : "";
  }

  void read_imports() {
    size_t left = most_procedures;
    for (size_t number = 0; number < most_libraries; ++number) {
      const auto library = at<IMAGE_IMPORT_DESCRIPTOR>(directory(IMAGE_DIRECTORY_ENTRY_IMPORT) +
                                                       number * sizeof(IMAGE_IMPORT_DESCRIPTOR));
      if (library.Name == 0) break;
      auto& import = result_.imports.emplace_back(PeFile::Import{name_at(library.Name)});
      uint64_t place = offset_of(library.OriginalFirstThunk != 0 ? library.OriginalFirstThunk
                                                                 : library.FirstThunk);
      for (; left > 0 && at<uint64_t>(place) != 0; --left, place += sizeof(uint64_t)) {
        const auto entry = at<uint64_t>(place);
        // A name follows a hint of two bytes.
        import.procedures.push_back(IMAGE_SNAP_BY_ORDINAL64(entry)
                                        ? numbered(IMAGE_ORDINAL64(entry))
                                        : name_at(static_cast<DWORD>(entry) + 2));
      }
    }
  }

  void read_exports() {
    const auto table = at<IMAGE_EXPORT_DIRECTORY>(directory(IMAGE_DIRECTORY_ENTRY_EXPORT));
    const auto entry = [&](DWORD list, size_t number) {
      return at<DWORD>(offset_of(list) + number * sizeof(DWORD));
    };
    for (size_t number = 0; number < most_procedures; ++number) {
      if (number < table.NumberOfNames)
        result_.exports.insert(name_at(entry(table.AddressOfNames, number)));
      if (number < table.NumberOfFunctions && entry(table.AddressOfFunctions, number) != 0)
        result_.exports.insert(numbered(table.Base + number));
    }
  }

  std::string_view bytes_;
  IMAGE_NT_HEADERS64 header_ = {};
  std::vector<IMAGE_SECTION_HEADER> sections_;
  PeFile result_;
};

}  // namespace

PeFile read_pe(const std::filesystem::path& path) {
  const auto unreadable = [] { return PeFile{text("cannot be read (error {})", GetLastError())}; };
  const Handle file = open_shared(path.c_str(), GENERIC_READ, OPEN_EXISTING);
  LARGE_INTEGER size = {};
  if (!file || GetFileSizeEx(file.get(), &size) == 0) return unreadable();
  if (size.QuadPart == 0) return Reader({}).read();
  const Handle mapping(CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  if (!mapping) return unreadable();
  const std::unique_ptr<const void, BOOL (*)(const void*)> view(
      MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0), UnmapViewOfFile);
  if (!view) return unreadable();
  return Reader({static_cast<const char*>(view.get()), static_cast<size_t>(size.QuadPart)}).read();
}

}  // namespace kiln
