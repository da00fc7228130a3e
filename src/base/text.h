// Formatting for messages and generated code. It never depends on the process's locale.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace kiln {
namespace detail {

std::string format_packed(std::string_view pattern, fmt::format_args arguments);

template <class T>
decltype(auto) printable(const T& value) {
  if constexpr (requires { describe(value); }) {
    return describe(value);
  } else {
    return (value);
  }
}

template <class... Arguments>
std::string format_plain(std::string_view pattern, const Arguments&... arguments) {
  return format_packed(pattern, fmt::make_format_args(arguments...));
}

}  // namespace detail

// Like fmt::format, and also prints any type that has a `describe` function.
template <class... Arguments>
std::string text(std::string_view pattern, const Arguments&... arguments) {
  return detail::format_plain(pattern, detail::printable(arguments)...);
}

// The items of a range, as `text` prints them, with a separator between them.
template <class Range>
std::string joined(const Range& items, std::string_view separator) {
  std::string result;
  bool first = true;
  for (const auto& item : items) {
    result += text("{}{}", first ? "" : separator, item);
    first = false;
  }
  return result;
}

// The pieces between separators, without the empty ones.
std::vector<std::string> split(std::string_view whole, char separator);

// Only A to Z change, whatever the locale.
std::string in_lower_case(std::string name);

}  // namespace kiln
