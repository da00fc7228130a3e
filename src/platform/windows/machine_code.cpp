#include "platform/machine_code.h"

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "base/error.h"
#include "platform/windows/win32.h"

// libgcc's stack probe. A function whose frame is over a page calls it, since Windows grows a stack
// only a page at a time.
extern "C" void ___chkstk_ms();

namespace kiln {
namespace {

// The mapping starts with this, since the probe may be further than a call can reach.
struct [[gnu::packed]] JumpToProbe {
  uint8_t jump_to_next_word[6] = {0xff, 0x25, 0, 0, 0, 0};
  void (*address)() = ___chkstk_ms;
};

// COFF keeps the addend in the place.
template <class Word>
void add(char* place, uint64_t value) {
  Word word = 0;
  std::memcpy(&word, place, sizeof word);
  word += static_cast<Word>(value);
  std::memcpy(place, &word, sizeof word);
}

void relocate(WORD type, char* start, size_t place, size_t target) {
  switch (type) {
    case IMAGE_REL_AMD64_ADDR64:
      return add<uint64_t>(start + place, reinterpret_cast<uintptr_t>(start + target));
    case IMAGE_REL_AMD64_ADDR32NB: return add<uint32_t>(start + place, target);
    case IMAGE_REL_AMD64_REL32: return add<uint32_t>(start + place, target - (place + 4));
    default: fail(Error::driver, "its machine code has a relocation of unknown type {}", type);
  }
}

// A name that fills its field has no final zero.
std::string_view up_to_zero(std::string_view field) { return field.substr(0, field.find('\0')); }

std::string_view short_name(const BYTE (&field)[IMAGE_SIZEOF_SHORT_NAME]) {
  return up_to_zero({reinterpret_cast<const char*>(field), sizeof field});
}

class Linker {
 public:
  explicit Linker(std::string_view object) : object_(object) {
    const auto header = table<IMAGE_FILE_HEADER>(0, 1).front();
    sections_ = table<IMAGE_SECTION_HEADER>(sizeof header, header.NumberOfSections);
    symbols_ = table<IMAGE_SYMBOL>(header.PointerToSymbolTable, header.NumberOfSymbols);
    const size_t names = header.PointerToSymbolTable + symbols_.size() * sizeof(IMAGE_SYMBOL);
    names_ = bytes(names, table<DWORD>(names, 1).front());
    for (IMAGE_SECTION_HEADER& section : sections_) {
      if (!is_mapped(section)) continue;
      const DWORD code = (section.Characteristics & IMAGE_SCN_ALIGN_MASK) / IMAGE_SCN_ALIGN_1BYTES;
      const DWORD alignment = code == 0 ? 16 : 1U << (code - 1);
      section.VirtualAddress = (size_ + alignment - 1) / alignment * alignment;
      size_ = section.VirtualAddress + section.SizeOfRawData;
    }
  }

  size_t size() const { return size_; }

  void link_at(char* start) const {
    new (start) JumpToProbe;
    for (const IMAGE_SECTION_HEADER& section : sections_) {
      if (!is_mapped(section) || section.PointerToRawData == 0) continue;
      bytes(section.PointerToRawData, section.SizeOfRawData)
          .copy(start + section.VirtualAddress, section.SizeOfRawData);
      for (const IMAGE_RELOCATION& item : relocations_of(section)) {
        relocate(item.Type, start, section.VirtualAddress + item.VirtualAddress,
                 offset_of(symbols_.at(item.SymbolTableIndex)));
      }
    }
  }

  // Empty if no function touches the stack.
  std::span<RUNTIME_FUNCTION> unwind_table(char* start) const {
    for (const IMAGE_SECTION_HEADER& section : sections_) {
      if (short_name(section.Name) != ".pdata") continue;
      return {reinterpret_cast<RUNTIME_FUNCTION*>(start + section.VirtualAddress),
              section.SizeOfRawData / sizeof(RUNTIME_FUNCTION)};
    }
    return {};
  }

  size_t offset_of(std::string_view name) const {
    for (size_t at = 0; at < symbols_.size(); at += 1 + symbols_[at].NumberOfAuxSymbols) {
      if (name_of(symbols_[at]) == name) return offset_of(symbols_[at]);
    }
    fail(Error::driver, "its machine code has no function {}", name);
  }

 private:
  static bool is_mapped(const IMAGE_SECTION_HEADER& section) {
    return (section.Characteristics & (IMAGE_SCN_LNK_REMOVE | IMAGE_SCN_MEM_DISCARDABLE)) == 0;
  }

  std::string_view bytes(size_t offset, size_t size) const {
    if (offset > object_.size() || size > object_.size() - offset)
      fail(Error::driver, "its machine code is cut short at {} bytes", object_.size());
    return object_.substr(offset, size);
  }

  template <class Row>
  std::vector<Row> table(size_t offset, size_t count) const {
    const std::string_view content = bytes(offset, count * sizeof(Row));
    std::vector<Row> rows(count);
    content.copy(reinterpret_cast<char*>(rows.data()), content.size());
    return rows;
  }

  // If there are too many for the header's 16 bits, the first row holds the number of rows.
  std::vector<IMAGE_RELOCATION> relocations_of(const IMAGE_SECTION_HEADER& section) const {
    const size_t first = section.PointerToRelocations;
    if ((section.Characteristics & IMAGE_SCN_LNK_NRELOC_OVFL) == 0)
      return table<IMAGE_RELOCATION>(first, section.NumberOfRelocations);
    const DWORD rows = table<IMAGE_RELOCATION>(first, 1).front().RelocCount;
    return table<IMAGE_RELOCATION>(first + sizeof(IMAGE_RELOCATION), rows - 1);
  }

  std::string_view name_of(const IMAGE_SYMBOL& symbol) const {
    return symbol.N.Name.Short != 0 ? short_name(symbol.N.ShortName)
                                    : up_to_zero(names_.substr(symbol.N.Name.Long));
  }

  size_t offset_of(const IMAGE_SYMBOL& symbol) const {
    if (name_of(symbol) == "___chkstk_ms") return 0;
    const size_t section = symbol.SectionNumber - 1;
    if (section >= sections_.size() || !is_mapped(sections_[section]))
      fail(Error::driver, "its machine code needs {}, from outside itself", name_of(symbol));
    return sections_[section].VirtualAddress + symbol.Value;
  }

  std::string_view object_, names_;
  std::vector<IMAGE_SECTION_HEADER> sections_;  // Their addresses count from the mapping's start.
  std::vector<IMAGE_SYMBOL> symbols_;
  size_t size_ = sizeof(JumpToProbe);
};

struct Mapping {
  explicit Mapping(size_t size)
      : start(static_cast<char*>(
            VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE))) {
    if (start == nullptr)
      fail(Error::no_memory, "there is no room for {} bytes of machine code", size);
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (unwind_table != nullptr) RtlDeleteFunctionTable(unwind_table);
    VirtualFree(start, 0, MEM_RELEASE);
  }

  char* const start;
  RUNTIME_FUNCTION* unwind_table = nullptr;
};

}  // namespace

MachineCode load_object(std::string_view object, std::string_view entry) {
  const Linker linker(object);
  const size_t offset = linker.offset_of(entry);
  const auto mapping = std::make_shared<Mapping>(linker.size());
  char* const start = mapping->start;
  linker.link_at(start);
  if (DWORD before = 0; VirtualProtect(start, linker.size(), PAGE_EXECUTE_READ, &before) == 0)
    fail(Error::driver, "the system forbids running new machine code (error {})", GetLastError());
  FlushInstructionCache(GetCurrentProcess(), start, linker.size());
  // Without it, exceptions, debuggers and profilers could not walk the stack past this code.
  if (const auto table = linker.unwind_table(start); !table.empty()) {
    if (RtlAddFunctionTable(table.data(), table.size(), reinterpret_cast<uintptr_t>(start)) == 0)
      fail(Error::no_memory, "there is no room to register the unwind table of {}", entry);
    mapping->unwind_table = table.data();
  }
  return {mapping, reinterpret_cast<uintptr_t>(start + offset)};
}

}  // namespace kiln
