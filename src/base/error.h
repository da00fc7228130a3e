// How Kiln reports a failure. Nothing aborts the process.
#pragma once

#include <stdexcept>
#include <string>

#include "base/text.h"

namespace kiln {

// The values are the codes of the C API.
enum class Error {
  no_memory = 101,
  driver = 102,
  runtime = 103,
  invalid_array = 201,
  argument = 202,
  size = 203,
  type = 204,
  different_types = 205,
  batch = 207,
  device = 208,
  not_supported = 301,
  no_doubles = 401,
  load_library = 501,
  load_symbol = 502,
  backend_mismatch = 503,
  internal = 998,
};

class Failure : public std::runtime_error {
 public:
  Failure(Error code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Error code() const { return code_; }

 private:
  Error code_;
};

// A mistake of the caller or a fault of the machine. Name the argument and the value received.
template <class... Arguments>
[[noreturn]] void fail(Error code, std::string_view pattern, const Arguments&... arguments) {
  throw Failure(code, text(pattern, arguments...));
}

// A mistake of ours.
template <class... Arguments>
[[noreturn]] void bug(std::string_view pattern, const Arguments&... arguments) {
  throw Failure(Error::internal, "this is a bug in Kiln: " + text(pattern, arguments...));
}

}  // namespace kiln
