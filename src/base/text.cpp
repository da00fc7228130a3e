// The one place where fmt's implementation is compiled, so that Kiln needs no libfmt at run time.
#define FMT_HEADER_ONLY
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
