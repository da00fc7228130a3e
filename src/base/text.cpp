// The one place where fmt's implementation is compiled, so that Kiln needs no libfmt at run time.
#define FMT_HEADER_ONLY
#include "base/text.h"

#include <fmt/format.h>

namespace kiln::detail {

std::string format_packed(std::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace kiln::detail
