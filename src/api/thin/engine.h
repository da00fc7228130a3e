// libafcpu, libafcuda and libafopencl pass every C call to the libaf beside them, saying which of
// them it came through. The build writes those wrappers from the public headers.
#pragma once

#include <af/defines.h>

#include <type_traits>

namespace kiln::thin {

// Null if there is no usable libaf. af_get_last_error then gives the cause.
void* engine_function(const char* name);

class Call {
 public:
  Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

 private:
  af_backend outer_;
};

template <class Result, class... Parameters>
Result forward(Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  if (function != nullptr) {
    const Call call;
    return function(arguments...);
  }
  if constexpr (std::is_same_v<Result, af_err>) {
    return AF_ERR_LOAD_LIB;
  } else if constexpr (std::is_same_v<Result, const char*>) {
    return "libaf did not load";
  } else {
    return {};
  }
}

}  // namespace kiln::thin
