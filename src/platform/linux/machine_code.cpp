#include "platform/machine_code.h"

#include <elf.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "base/error.h"

namespace kiln {
namespace {

// Arm's instructions count in pages of this size, whatever the system's is.
constexpr int page_bits = 12;
constexpr uint64_t in_page = (uint64_t{1} << page_bits) - 1;

// Replaces `width` bits of a 32-bit word, from bit `first` on.
void patch(char* place, int first, int width, uint64_t value) {
  const auto mask = static_cast<uint32_t>(((uint64_t{1} << width) - 1) << first);
  uint32_t word = 0;
  std::memcpy(&word, place, sizeof word);
  word = (word & ~mask) | (static_cast<uint32_t>(value << first) & mask);
  std::memcpy(place, &word, sizeof word);
}

// The two processors' numbers do not overlap.
void relocate(uint32_t type, char* place, uint64_t target) {
  const auto from = reinterpret_cast<uintptr_t>(place);
  const auto low_bits = [&](int scale) { patch(place, 10, 12, (target & in_page) >> scale); };
  switch (type) {
    case R_X86_64_64:
    case R_AARCH64_ABS64: std::memcpy(place, &target, sizeof target); return;
    case R_X86_64_PC32:
    case R_X86_64_PLT32:
    case R_AARCH64_PREL32: return patch(place, 0, 32, target - from);
    case R_AARCH64_ADR_PREL_PG_HI21: {
      const uint64_t pages = (target >> page_bits) - (from >> page_bits);
      patch(place, 29, 2, pages);
      return patch(place, 5, 19, pages >> 2);
    }
    case R_AARCH64_ADD_ABS_LO12_NC:
    case R_AARCH64_LDST8_ABS_LO12_NC: return low_bits(0);
    case R_AARCH64_LDST16_ABS_LO12_NC: return low_bits(1);
    case R_AARCH64_LDST32_ABS_LO12_NC: return low_bits(2);
    case R_AARCH64_LDST64_ABS_LO12_NC: return low_bits(3);
    case R_AARCH64_LDST128_ABS_LO12_NC: return low_bits(4);
    default: fail(Error::driver, "its machine code has a relocation of unknown type {}", type);
  }
}

class Linker {
 public:
  explicit Linker(std::string_view object) : object_(object) {
    const auto header = table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr)).front();
    sections_ = table<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (Elf64_Shdr& section : sections_) {
      if (section.sh_type == SHT_SYMTAB) {
        symbols_ = table<Elf64_Sym>(section.sh_offset, section.sh_size);
        names_ = content(sections_.at(section.sh_link));
      }
      if (!is_mapped(section)) continue;
      const uint64_t alignment = std::max<uint64_t>(section.sh_addralign, 1);
      section.sh_addr = (size_ + alignment - 1) / alignment * alignment;
      size_ = section.sh_addr + section.sh_size;
    }
  }

  size_t size() const { return size_; }

  void link_at(char* start) const {
    for (const Elf64_Shdr& section : sections_) {
      if (is_mapped(section)) content(section).copy(start + section.sh_addr, section.sh_size);
    }
    for (const Elf64_Shdr& list : sections_) {
      if (list.sh_type != SHT_RELA || !is_mapped(sections_.at(list.sh_info))) continue;
      for (const Elf64_Rela& item : table<Elf64_Rela>(list.sh_offset, list.sh_size)) {
        const char* symbol = start + offset_of(symbols_.at(ELF64_R_SYM(item.r_info)));
        relocate(ELF64_R_TYPE(item.r_info), start + sections_[list.sh_info].sh_addr + item.r_offset,
                 reinterpret_cast<uintptr_t>(symbol) + item.r_addend);
      }
    }
  }

  size_t offset_of(std::string_view name) const {
    for (const Elf64_Sym& symbol : symbols_) {
      if (name_of(symbol) == name) return offset_of(symbol);
    }
    fail(Error::driver, "its machine code has no function {}", name);
  }

 private:
  static bool is_mapped(const Elf64_Shdr& section) { return (section.sh_flags & SHF_ALLOC) != 0; }

  std::string_view bytes(size_t offset, size_t size) const {
    if (offset > object_.size() || size > object_.size() - offset)
      fail(Error::driver, "its machine code is cut short at {} bytes", object_.size());
    return object_.substr(offset, size);
  }

  std::string_view content(const Elf64_Shdr& section) const {
    return bytes(section.sh_offset, section.sh_size);
  }

  template <class Row>
  std::vector<Row> table(size_t offset, size_t size) const {
    std::vector<Row> rows(size / sizeof(Row));
    bytes(offset, size).copy(reinterpret_cast<char*>(rows.data()), rows.size() * sizeof(Row));
    return rows;
  }

  std::string_view name_of(const Elf64_Sym& symbol) const {
    const std::string_view rest = names_.substr(symbol.st_name);
    return rest.substr(0, rest.find('\0'));
  }

  size_t offset_of(const Elf64_Sym& symbol) const {
    if (symbol.st_shndx >= sections_.size() || !is_mapped(sections_[symbol.st_shndx]))
      fail(Error::driver, "its machine code needs {}, from outside itself", name_of(symbol));
    return sections_[symbol.st_shndx].sh_addr + symbol.st_value;
  }

  std::string_view object_, names_;
  std::vector<Elf64_Shdr> sections_;  // Their addresses count from the start of the mapping.
  std::vector<Elf64_Sym> symbols_;
  size_t size_ = 0;
};

}  // namespace

MachineCode load_object(std::string_view object, std::string_view entry) {
  const Linker linker(object);
  const size_t offset = linker.offset_of(entry);
  const size_t size = linker.size();
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)  // NOLINT(performance-no-int-to-ptr)
    fail(Error::no_memory, "there is no room for {} bytes of machine code", size);
  std::shared_ptr<void> mapping(memory, [size](void* unused) { munmap(unused, size); });
  auto* start = static_cast<char*>(memory);
  linker.link_at(start);
  __builtin___clear_cache(start, start + size);
  if (mprotect(start, size, PROT_READ | PROT_EXEC) != 0)
    fail(Error::driver, "the system forbids running new machine code ({})", std::strerror(errno));
  return {std::move(mapping), reinterpret_cast<uintptr_t>(start + offset)};
}

}  // namespace kiln
