#include "loader/linux/elf.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <map>

#include "base/error.h"
#include "loader/inspection.h"

extern "C" const Elf64_Ehdr __ehdr_start;  // NOLINT(bugprone-reserved-identifier): our own header.

namespace kiln {
namespace {

namespace fs = std::filesystem;
using namespace inspection;

constexpr size_t most_segments = 256;
constexpr size_t most_folders = 256;
constexpr size_t most_entries = 4096;
constexpr size_t longest_run_path = 1 << 16;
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

// The end of a part of the file, or the largest number if that overflows.
uint64_t end_of(uint64_t offset, uint64_t size) { return offset + std::min(size, ~offset); }

class Reader {
 public:
  explicit Reader(const fs::path& path) : path_(path) {}

  ElfFile read() && {
    result_.fault = open();
    if (!result_.fault.empty()) return std::move(result_);
    try {
      read_segments();
      read_dynamic_section();
      read_versions();
      return std::move(result_);
    } catch (const Failure& damage) {
      return {.fault = damage.what(), .is_dangerous = true};
    }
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

  std::string name_at(uint64_t position, size_t longest = longest_name) {
    const uint64_t start = offset_of(tags_[DT_STRTAB]) + position;
    std::string name;
    while (true) {
      const auto letters = at<std::array<char, 256>>(start + name.size());
      const size_t length = strnlen(letters.data(), letters.size());
      limit(name.append(letters.data(), length).size(), longest, "bytes in a name");
      if (length < letters.size()) return name;
    }
  }

  // Why it is no library for this process, if it is not.
  std::string open() {
    std::error_code error;
    size_ = file_size(path_, error);
    if (!error) file_.open(path_, std::ios::binary);  // Opening a pipe would wait.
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
    return "";
  }

  void read_segments() {
    const auto header = at<Elf64_Ehdr>(0);
    limit(header.e_phnum, most_segments, "segments");
    uint64_t needed_size = end_of(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    for (size_t number = 0; number < header.e_phnum; ++number) {
      const auto& segment =
          segments_.emplace_back(at<Elf64_Phdr>(header.e_phoff + number * sizeof(Elf64_Phdr)));
      if (segment.p_type == PT_LOAD)
        needed_size = std::max(needed_size, end_of(segment.p_offset, segment.p_filesz));
    }
    require_size(size_, needed_size);
  }

  // To the loader, an empty entry is the working directory.
  std::vector<std::string> folders(int64_t tag) {
    const std::string all = tags_.contains(tag) ? name_at(tags_[tag], longest_run_path) : "";
    std::vector<std::string> list;
    for (size_t start = 0, end = 0; end < all.size(); start = end + 1) {
      end = std::min(all.find(':', start), all.size());
      std::string& folder = list.emplace_back(end > start ? all.substr(start, end - start) : ".");
      limit(list.size(), most_folders, "folders in its run path");
      for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
        if (folder.starts_with(origin))
          folder.replace(0, origin.size(), path_.parent_path().string());
      }
    }
    return list;
  }

  // The loader heeds only the last such segment, and finds it by its address.
  void read_dynamic_section() {
    uint64_t start = size_;
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_DYNAMIC) start = offset_of(segment.p_vaddr);
    }
    std::vector<uint64_t> needed;
    for (size_t number = 0;; ++number) {
      limit(number, most_entries, "dynamic entries");
      const auto entry = at<Elf64_Dyn>(start + number * sizeof(Elf64_Dyn));
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag == DT_NEEDED) needed.push_back(entry.d_un.d_val);
      if (entry.d_tag == DT_SONAME) result_.name_entry = start + number * sizeof entry;
      tags_[entry.d_tag] = entry.d_un.d_val;
    }
    limit(needed.size(), most_libraries, "libraries");
    for (const uint64_t name : needed) result_.needed.push_back(name_at(name));
    result_.rpath = folders(DT_RPATH);
    result_.runpath = folders(DT_RUNPATH);
  }

  void read_versions() {
    limit(tags_[DT_VERDEFNUM], most_entries, "versions");
    uint64_t place = offset_of(tags_[DT_VERDEF]);
    for (size_t left = tags_[DT_VERDEFNUM]; left > 0; --left) {
      const auto definition = at<Elf64_Verdef>(place);
      if ((definition.vd_flags & VER_FLG_BASE) == 0)
        result_.versions.insert(name_at(at<Elf64_Verdaux>(place + definition.vd_aux).vda_name));
      place += definition.vd_next;
    }
    limit(tags_[DT_VERNEEDNUM], most_libraries, "libraries");
    place = offset_of(tags_[DT_VERNEED]);
    size_t needs = 0;
    for (size_t left = tags_[DT_VERNEEDNUM]; left > 0; --left) {
      const auto library = at<Elf64_Verneed>(place);
      limit(needs += library.vn_cnt, most_entries, "versions");
      uint64_t inner = place + library.vn_aux;
      for (size_t count = 0; count < library.vn_cnt; ++count) {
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
