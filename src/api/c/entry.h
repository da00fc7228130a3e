// The frame of every C function: exceptions become codes, and outputs are written only on success.
#pragma once

#include <optional>
#include <type_traits>

#include "af/defines.h"
#include "api/c/arguments.h"
#include "platform/fork.h"
#include "runtime/origin.h"

namespace kiln::api {

// Records the exception being handled as the thread's last error, and returns its code.
af_err report(const char* function) noexcept;

// A copy that the caller frees with af_free_host.
char* allocated_text(const std::string& content);

// Names the API call in a profile, for as long as it lives.
class NamedCall {
 public:
  explicit NamedCall(const char* function) {
    if (is_profiling() || !has_read_environment.load(std::memory_order_relaxed)) begin(function);
  }

 private:
  void begin(const char* function);

  static inline std::atomic<bool> has_read_environment = false;
  std::optional<OriginScope> scope_;
};

template <class Body>
af_err entry(const Body& body, const char* function = __builtin_FUNCTION()) noexcept {
  try {
    const CallInProgress call;
    const NamedCall named(function);
    body();
    return AF_SUCCESS;
  } catch (...) {
    return report(function);
  }
}

// Stores what `body` returns. An Array gets a new handle.
template <class Out, class Body>
af_err entry(Out* out, const Body& body, const char* function = __builtin_FUNCTION()) noexcept {
  const auto fill = [&] {
    require_pointer(out, "the output");
    if constexpr (std::is_same_v<std::decay_t<decltype(body())>, Array>) {
      *out = wrap(body());
    } else {
      *out = static_cast<Out>(body());
    }
  };
  return entry(fill, function);
}

// Stores the one element that `body` returns. `imag` may be null.
template <class Body>
af_err entry(double* real, double* imag, const Body& body,
             const char* function = __builtin_FUNCTION()) noexcept {
  const auto fill = [&] {
    require_pointer(real, "real");
    store_number(real, imag, body());
  };
  return entry(fill, function);
}

}  // namespace kiln::api
