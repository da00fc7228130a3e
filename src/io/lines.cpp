#include "io/lines.h"

#include <charconv>

namespace kiln::io {
namespace {

using Word = Lines::Word;

constexpr size_t longest_line = 1 << 20;
constexpr size_t longest_quote = 40;

Word without_plus(Word word) {
  return word.substr(word.starts_with('+') && !word.starts_with("+-") ? 1 : 0);
}

// Its length, or 0. Text from a web page has spaces that do not break.
size_t space_at(Word rest) {
  const char first = rest[0];
  if (first == ' ' || first == '\t' || first == '\f' || first == '\v') return 1;
  return rest.starts_with("\xc2\xa0") ? 2 : 0;
}

// Of a number that is out of range: whether it is so by being tiny.
bool is_tiny(Word number) {
  const Word digits = number.substr(0, number.find_first_of("eE"));
  const Word power = without_plus(number.substr(std::min(digits.size() + 1, number.size())));
  Index exponent = 0;
  if (std::from_chars(power.begin(), power.end(), exponent).ec == std::errc::result_out_of_range)
    return power.starts_with('-');
  const auto point = static_cast<Index>(std::min(digits.find('.'), digits.size()));
  return exponent < static_cast<Index>(digits.find_first_of("123456789")) - point;
}

}  // namespace

Lines::Lines(const std::filesystem::path& path) : file_(path) {
  refill();
  const auto starts = [&](Word bytes) { return rest_.starts_with(bytes); };
  if (starts("\x1f\x8b") || starts("PK") || starts("BZh") ||
      starts("\xfd"
             "7zXZ"))
    fail(Error::argument, "\"{}\" is compressed, and not just by gzip. Unpack it first",
         file_.name());
  constexpr size_t tar_mark = 257;
  if (rest_.size() > tar_mark && rest_[tar_mark - 1] == '\0' &&
      rest_.substr(tar_mark, 5) == "ustar")
    fail(Error::argument, "\"{}\" is a tar archive. Unpack it first", file_.name());
  if (starts("\xff\xfe") || starts("\xfe\xff"))
    fail(Error::argument, "\"{}\" is UTF-16. Save it as UTF-8", file_.name());
  if (starts("\xef\xbb\xbf")) rest_.remove_prefix(3);
}

bool Lines::refill() {
  buffer_.erase(0, buffer_.size() - rest_.size());
  const bool has_more = file_.read_more(buffer_, longest_line);
  rest_ = buffer_;
  return has_more;
}

Word Lines::take_line() {
  ++number_;
  size_t length = 0;
  do {
    length =
        std::ranges::find_if(rest_, [](char c) { return c == '\n' || c == '\r'; }) - rest_.begin();
    if (length > longest_line) refuse("it is longer than the limit of {} bytes", longest_line);
  } while (length + 1 >= rest_.size() && refill());  // A line's end may have two bytes.
  const Word line = rest_.substr(0, length);
  rest_.remove_prefix(
      std::min(length + (rest_.substr(length).starts_with("\r\n") ? 2 : 1), rest_.size()));
  return line;
}

bool Lines::next(bool keeps_comments) {
  words_.clear();
  while (words_.empty() && (!rest_.empty() || refill())) {
    const Word line = take_line();
    split_words(keeps_comments ? line : line.substr(0, line.find('%')));
  }
  return !words_.empty();
}

void Lines::split_words(Word line) {
  for (size_t start = 0, at = 0; start < line.size(); ++at) {
    const size_t gap = at < line.size() ? space_at(line.substr(at)) : 1;
    if (gap == 0) continue;
    if (at > start) words_.push_back(line.substr(start, at - start));
    start = at + gap;
    at = start - 1;
  }
}

// A byte that would be invisible, or pass for a space or a minus, is spelled out.
std::string Lines::quote(size_t at) const {
  std::string shown;
  for (const unsigned char byte : words_[at].substr(0, longest_quote))
    shown += byte >= ' ' && byte <= '~' ? std::string(1, static_cast<char>(byte))
                                        : text("\\x{:02x}", byte);
  return shown;
}

void Lines::require_words(size_t count, Word what) const {
  if (words_.size() == count) return;
  std::vector<std::string> shown;
  for (size_t at = 0; at < std::min(words_.size(), count + 1); ++at) shown.push_back(quote(at));
  refuse("it has {} words (\"{}\"), but needs {}, with spaces between them: {}", words_.size(),
         joined(shown, " "), count, what);
}

Index Lines::integer(size_t at, const char* what, Index least, Index most) const {
  const Word word = without_plus(words_[at]);
  Index value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc() || end != word.end() || value < least || value > most)
    refuse("{} is \"{}\", but must be a whole number from {} to {}", what, quote(at), least, most);
  return value;
}

template <class Real>
Real Lines::real(size_t at) const {
  std::string respelled;
  Word word = without_plus(words_[at]);
  Real value = 0;
  const auto parse = [&] { return std::from_chars(word.begin(), word.end(), value); };
  auto result = parse();
  // Fortran writes an exponent as D+05, and one of three digits as +105.
  if (const Word tail(result.ptr, word.end()); !tail.empty() && tail.size() < word.size()) {
    const bool has_letter = Word("dDqQ").find(tail[0]) != Word::npos;
    const Word digits(word.begin(), result.ptr);
    if (has_letter ||
        (tail.size() == 4 && tail.find_first_of("+-") == 0 && digits.find('.') != Word::npos)) {
      word = respelled = text("{}e{}", digits, tail.substr(has_letter ? 1 : 0));
      result = parse();
    }
  }
  if (result.ec == std::errc::invalid_argument || result.ptr != word.end())
    refuse("\"{}\" is not a number", quote(at));
  if (result.ec == std::errc()) return value;
  if (!is_tiny(word)) refuse("{} is too large for f{}", quote(at), 8 * sizeof(Real));
  return 0;
}

template float Lines::real(size_t) const;
template double Lines::real(size_t) const;

bool Lines::is(size_t at, Word lower_case) const {
  return std::ranges::equal(words_[at], lower_case, {},
                            [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
}

size_t Lines::choice(size_t at, const char* what, std::initializer_list<Word> choices) const {
  const auto* found = std::ranges::find_if(choices, [&](Word choice) { return is(at, choice); });
  if (found == choices.end())
    refuse("{} is \"{}\", but must be one of {}", what, quote(at), joined(choices, ", "));
  return found - choices.begin();
}

}  // namespace kiln::io
