#include "base/linux/elf.h"

#include <elf.h>

#include <array>
#include <cstring>
#include <fstream>
#include <map>

#include "base/text.h"

extern "C" const Elf64_Ehdr __ehdr_start;  // NOLINT(bugprone-reserved-identifier): our own header.

namespace kiln {
namespace {

namespace fs = std::filesystem;

// No real library has more, and a damaged one must not keep us reading.
constexpr size_t most_entries = 4096;
constexpr int risc_v = 243;  // EM_RISCV, which glibc 2.17 lacks.

std::string kind_of(const Elf64_Ehdr& header) {
  static constexpr std::array<std::pair<int, const char*>, 6> names = {{{EM_X86_64, "x86-64"},
                                                                        {EM_386, "x86"},
                                                                        {EM_AARCH64, "AArch64"},
                                                                        {EM_ARM, "Arm"},
                                                                        {EM_PPC64, "POWER"},
                                                                        {risc_v, "RISC-V"}}};
  std::string machine = text("machine {}", header.e_machine);
  for (const auto& [number, name] : names) {
    if (number == header.e_machine) machine = name;
  }
  return text("{}-bit {}", header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64, machine);
}

class Reader {
 public:
  explicit Reader(const fs::path& path) : path_(path), file_(path, std::ios::binary) {}

  ElfFile read() && {
    result_.fault = check_header();
    if (result_.fault.empty()) read_dynamic_section();
    return std::move(result_);
  }

 private:
  // Zeros if it lies outside the file.
  template <class T>
  T at(uint64_t offset) {
    T value{};
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(offset))
        .read(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  uint64_t offset_of(uint64_t address) const {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
        return segment.p_offset + (address - segment.p_vaddr);
      }
    }
    return size_;
  }

  std::string name_at(uint64_t position) {
    const auto letters = at<std::array<char, 4096>>(offset_of(tags_[DT_STRTAB]) + position);
    return {letters.data(), strnlen(letters.data(), letters.size())};
  }

  std::string check_header() {
    std::error_code error;
    size_ = file_size(path_, error);
    if (std::error_code ignored; is_symlink(path_, ignored) && !exists(path_, ignored)) {
      return text("is a link to {}, which does not exist", read_symlink(path_, ignored).string());
    }
    if (error || !file_)
      return text("cannot be read ({})", error ? error.message() : "permission denied");
    if (size_ == 0) return "is an empty file";
    const auto header = at<Elf64_Ehdr>(0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "is not a shared library";
    if (kind_of(header) != kind_of(__ehdr_start)) {
      result_.is_foreign = true;
      return text("is for {}, but this process is {}", kind_of(header), kind_of(__ehdr_start));
    }
    uint64_t needed_size = header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr);
    for (size_t number = 0; number < header.e_phnum; ++number) {
      const auto& segment =
          segments_.emplace_back(at<Elf64_Phdr>(header.e_phoff + number * sizeof(Elf64_Phdr)));
      if (segment.p_type == PT_LOAD)
        needed_size = std::max(needed_size, segment.p_offset + segment.p_filesz);
    }
    result_.is_truncated = needed_size > size_;
    return result_.is_truncated
               ? text("is truncated: it has {} bytes and needs at least {}. Install it again",
                      size_, needed_size)
               : "";
  }

  std::vector<std::string> folders(int64_t tag) {
    if (!tags_.contains(tag)) return {};
    std::vector<std::string> list = split(name_at(tags_[tag]), ':');
    for (std::string& folder : list) {
      for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
        if (folder.starts_with(origin))
          folder.replace(0, origin.size(), path_.parent_path().string());
      }
    }
    return list;
  }

  void read_dynamic_section() {
    std::vector<uint64_t> needed;
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type != PT_DYNAMIC) continue;
      for (size_t number = 0; number < most_entries; ++number) {
        const auto entry = at<Elf64_Dyn>(segment.p_offset + number * sizeof(Elf64_Dyn));
        if (entry.d_tag == DT_NULL) break;
        if (entry.d_tag == DT_NEEDED) needed.push_back(entry.d_un.d_val);
        tags_[entry.d_tag] = entry.d_un.d_val;
      }
    }
    for (const uint64_t name : needed) result_.needed.push_back(name_at(name));
    result_.rpath = folders(DT_RPATH);
    result_.runpath = folders(DT_RUNPATH);

    uint64_t place = offset_of(tags_[DT_VERDEF]);
    for (size_t left = std::min(tags_[DT_VERDEFNUM], most_entries); left > 0; --left) {
      const auto definition = at<Elf64_Verdef>(place);
      if ((definition.vd_flags & VER_FLG_BASE) == 0) {
        result_.versions.push_back(name_at(at<Elf64_Verdaux>(place + definition.vd_aux).vda_name));
      }
      place += definition.vd_next;
    }
    place = offset_of(tags_[DT_VERNEED]);
    for (size_t left = std::min(tags_[DT_VERNEEDNUM], needed.size()); left > 0; --left) {
      const auto library = at<Elf64_Verneed>(place);
      uint64_t inner = place + library.vn_aux;
      for (size_t count = 0; count < library.vn_cnt && result_.version_needs.size() < most_entries;
           ++count) {
        const auto version = at<Elf64_Vernaux>(inner);
        if ((version.vna_flags & VER_FLG_WEAK) == 0)
          result_.version_needs.push_back({name_at(library.vn_file), name_at(version.vna_name)});
        inner += version.vna_next;
      }
      place += library.vn_next;
    }
  }

  const fs::path& path_;
  std::ifstream file_;
  uint64_t size_ = 0;
  std::vector<Elf64_Phdr> segments_;
  std::map<int64_t, uint64_t> tags_;
  ElfFile result_;
};

}  // namespace

ElfFile read_elf(const fs::path& path) { return Reader(path).read(); }

}  // namespace kiln
