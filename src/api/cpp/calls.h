// How the C++ API calls the C one, which is all it knows of the library. Programs
// may compile this folder themselves, as one file and with any compiler, so it keeps to plain
// C++17.
#pragma once

#include <limits>
#include <string>
#include <type_traits>

// A template's instance is exported only if its arguments are.
#ifndef _WIN32
#pragma GCC visibility push(default)
#endif
#include <af/internal.h>
#include <arrayfire.h>
#include <kiln/aggregate.h>
#include <kiln/attention.h>
#include <kiln/devices.h>
#include <kiln/files.h>
#include <kiln/linear.h>
#include <kiln/profile.h>
#include <kiln/statistics.h>
#include <kiln/stream.h>
#include <kiln/types.h>

// A widely used half-precision class. Programs link against instances of our templates for it.
namespace half_float {
class half {
 public:
  unsigned short bits;
};
}  // namespace half_float

// The same for CUDA's half, whose protected member decides how MSVC returns it, and for cl_mem.
// NOLINTBEGIN(bugprone-reserved-identifier)
struct __half {
 protected:
  unsigned short bits;
};
using cl_mem = struct _cl_mem*;
// NOLINTEND(bugprone-reserved-identifier)
#ifndef _WIN32
#pragma GCC visibility pop
#endif

// clang-format off
// Calls EACH(Type) for the types of elements, and for the floats of 16 bits.
#define KILN_FOR_EACH_ELEMENT(EACH) \
  EACH(float) EACH(double) EACH(cfloat) EACH(cdouble) EACH(char) EACH(signed char) \
  EACH(unsigned char) EACH(short) EACH(unsigned short) EACH(int) EACH(unsigned) EACH(long long) \
  EACH(unsigned long long)
// clang-format on
#define KILN_FOR_EACH_HALF(EACH) \
  EACH(af_half) EACH(half_float::half) EACH(__half) EACH(kiln::bfloat16)

namespace af::calls {

template <class T>
inline constexpr bool is_half = std::is_same_v<T, af_half> || std::is_same_v<T, half_float::half> ||
                                std::is_same_v<T, __half> || std::is_same_v<T, kiln::bfloat16>;

constexpr bool is_narrow_float(dtype type) {
  return type == f16 || type == kiln::bf16 || type == kiln::f8e4m3 || type == kiln::f8e5m2;
}

template <class T>
inline constexpr bool is_complex = std::is_same_v<T, cfloat> || std::is_same_v<T, cdouble>;

template <class T>
constexpr dtype type_of() {
  if constexpr (is_half<T>) {
    return std::is_same_v<T, kiln::bfloat16> ? kiln::bf16 : f16;
  } else if constexpr (std::is_same_v<T, bool>) {
    return b8;
  } else if constexpr (std::is_same_v<T, long>) {
    return s64;
  } else if constexpr (std::is_same_v<T, unsigned long>) {
    return u64;
  } else {
    return static_cast<dtype>(dtype_traits<T>::af_type);
  }
}

[[noreturn]] void throw_last_error(af_err code);
[[noreturn]] void refuse(af_err code, const std::string& message);

inline void check(af_err code) {
  if (code != AF_SUCCESS) throw_last_error(code);
}

// For a pointer that no C function would see. `name` starts with the function's.
template <class Pointer>
Pointer not_null(Pointer pointer, const char* name) {
  if (pointer == nullptr) refuse(AF_ERR_ARG, std::string(name) + " is a null pointer");
  return pointer;
}

inline af_array lowered(const array& argument) { return argument.get(); }

template <class T>
const T& lowered(const T& argument) {
  return argument;
}

template <class Function, class... Arguments>
void call(Function function, const Arguments&... arguments) {
  check(function(lowered(arguments)...));
}

// For a function whose first parameter is its output.
template <class Out, class... Parameters, class... Arguments>
Out fetch(af_err (*function)(Out*, Parameters...), const Arguments&... arguments) {
  Out out{};
  check(function(&out, lowered(arguments)...));
  return out;
}

template <class Function, class... Arguments>
array make(Function function, const Arguments&... arguments) {
  return array(fetch(function, arguments...));
}

// For a function whose first two parameters are its outputs, which may also be among its inputs.
template <class Function, class... Arguments>
void make_two(Function function, array& first, array& second, const Arguments&... arguments) {
  af_array first_handle = nullptr;
  af_array second_handle = nullptr;
  call(function, &first_handle, &second_handle, arguments...);
  first.set(first_handle);
  second.set(second_handle);
}

template <class Function, class... Arguments>
void make_three(Function function, array& first, array& second, array& third,
                const Arguments&... arguments) {
  af_array handles[3] = {};
  call(function, &handles[0], &handles[1], &handles[2], arguments...);
  first.set(handles[0]);
  second.set(handles[1]);
  third.set(handles[2]);
}

// A constant with the type and dims of the model, even where `constant` would not keep empty ones.
template <class Number>
array constant_like(const array& model, const Number& value) {
  const dim4 dims = model.dims();
  return dims.elements() == 0 ? model : constant(value, dims, model.type());
}

// What `device<T>` returns for this memory.
template <class T>
T* device_pointer(void* memory) {
  if constexpr (std::is_same_v<T, cl_mem>) {
    return new cl_mem(static_cast<cl_mem>(memory));
  } else {
    return static_cast<T*>(memory);
  }
}

// Dim -1 is the first that is longer than 1.
int resolved(const array& in, dim_t dim);

template <class T>
T from_parts(double real, double imag) {
  if constexpr (is_complex<T>) {
    using Part = typename dtype_traits<T>::base_type;
    return {static_cast<Part>(real), static_cast<Part>(imag)};
  } else if constexpr (is_half<T>) {
    return constant(real, 1, type_of<T>()).template scalar<T>();
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    // As a cast of arrays does. C++ leaves what does not fit undefined.
    constexpr T lowest = std::numeric_limits<T>::lowest();
    constexpr T highest = (std::numeric_limits<T>::max)();
    if (real >= static_cast<double>(highest)) return highest;
    return real > static_cast<double>(lowest) ? static_cast<T>(real) : real < 0 ? lowest : T();
  } else {
    return static_cast<T>(real);
  }
}

// For a function whose first two parameters are the parts of its result.
template <class T, class Function, class... Arguments>
T fetch_number(Function function, const Arguments&... arguments) {
  double real = 0;
  double imag = 0;
  call(function, &real, &imag, arguments...);
  return from_parts<T>(real, imag);
}

}  // namespace af::calls
