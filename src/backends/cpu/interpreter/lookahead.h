// Guesses what loads will read next, and asks for it a little at a time.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace kiln::cpu {

class Lookahead {
 public:
  // A load that has moved from `previous` to `current` will probably move as far again.
  void expect(const std::byte* previous, const std::byte* current, size_t bytes) {
    if (added_ - taken_ == ranges_.size()) ++taken_;
    const uintptr_t next =
        2 * reinterpret_cast<uintptr_t>(current) - reinterpret_cast<uintptr_t>(previous);
    ranges_[added_++ % ranges_.size()] = {next, next + bytes};
  }

  // False if nothing is expected. A wrong guess is harmless: a prefetch never faults.
  bool fetch_some() {
    if (taken_ == added_) return false;
    Range& range = ranges_[taken_ % ranges_.size()];
    for (int line = 0; line < lines_at_once; ++line, range.begin += line_bytes) {
      __builtin_prefetch(std::bit_cast<const void*>(range.begin), 0, 2);
    }
    if (range.begin >= range.end) ++taken_;
    return true;
  }

 private:
  static constexpr int line_bytes = 64;
  static constexpr int lines_at_once = 10;

  struct Range {
    uintptr_t begin, end;
  };

  std::array<Range, 16> ranges_{};
  size_t added_ = 0;
  size_t taken_ = 0;
};

}  // namespace kiln::cpu
