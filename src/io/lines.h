// Reads a text file of numbers line by line, holding one line at a time. It may be gzipped.
// Faults name their line.
#pragma once

#include <vector>

#include "base/shape.h"
#include "io/gzip.h"

namespace kiln::io {

class Lines {
 public:
  using Word = std::string_view;

  explicit Lines(const std::filesystem::path& path);

  // Moves to the next line that has words. False at the end. A comment runs from % to the end of
  // its line.
  bool next(bool keeps_comments = false);
  Index number() const { return number_; }

  size_t word_count() const { return words_.size(); }
  void require_words(size_t count, Word what) const;
  // These take the place of a word in the line.
  Index integer(size_t at, const char* what, Index least, Index most) const;
  template <class Real>
  Real real(size_t at) const;
  bool is(size_t at, Word lower_case) const;
  // Which of the choices it is, in any letter case.
  size_t choice(size_t at, const char* what, std::initializer_list<Word> choices) const;

  template <class... Arguments>
  [[noreturn]] void refuse_at(Index line, Word pattern, const Arguments&... arguments) const {
    fail(Error::argument, "\"{}\", line {}: {}", file_.name(), line, text(pattern, arguments...));
  }
  template <class... Arguments>
  [[noreturn]] void refuse(Word pattern, const Arguments&... arguments) const {
    refuse_at(std::max<Index>(number_, 1), pattern, arguments...);
  }

 private:
  bool refill();
  Word take_line();
  void split_words(Word line);
  std::string quote(size_t at) const;

  MaybeGzipped file_;
  std::string buffer_;
  Word rest_;  // The end of the buffer.
  std::vector<Word> words_;
  Index number_ = 0;
};

}  // namespace kiln::io
