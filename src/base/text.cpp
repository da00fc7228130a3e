// The one place where fmt's implementation is compiled, so that Kiln needs no libfmt at run time.
#define FMT_HEADER_ONLY
// No text depends on the locale, whose facets an old libstdc++ lacks. Later versions of fmt read
// the second.
#define FMT_STATIC_THOUSANDS_SEPARATOR ','
#define FMT_USE_LOCALE 0
#include "base/text.h"

#include <fmt/format.h>

#include <sstream>

namespace kiln::detail {

std::string format_packed(std::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace kiln::detail

std::vector<std::string> kiln::split(std::string_view whole, char separator) {
  std::vector<std::string> pieces;
  std::istringstream stream{std::string(whole)};
  for (std::string piece; std::getline(stream, piece, separator);) {
    if (!piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

std::string kiln::in_lower_case(std::string name) {
  for (char& letter : name) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return name;
}
