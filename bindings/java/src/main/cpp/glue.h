// What the native methods of com.aparapi.internal.run.Engine share.
#pragma once

#include <jni.h>

#include <array>
#include <csignal>
#include <string>
#include <vector>

#include "af/defines.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define KILN_NATIVE(Result, name) \
  extern "C" JNIEXPORT Result JNICALL Java_com_aparapi_internal_run_Engine_##name

namespace kiln::java {

// Raises the exception being handled in Java, unless Java has one pending.
void raise(JNIEnv* java) noexcept;

template <class Body>
auto guarded(JNIEnv* java, const Body& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    raise(java);
    return decltype(body())();
  }
}

// Fails with the last error of a C function.
void require_success(af_err status);

// For what a JNI function gives, which is null if it has raised an exception.
template <class Pointer>
Pointer made(Pointer pointer) {
  if (pointer == nullptr) throw std::bad_alloc();
  return pointer;
}

template <class T>
T* pointer_in(jlong handle) {
  return reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

std::string text_of(JNIEnv* java, jbyteArray utf8);
std::vector<jlong> numbers_of(JNIEnv* java, jlongArray array);
jlongArray array_of(JNIEnv* java, const std::vector<jlong>& numbers);
// The items along three dims, and then the group's.
std::array<jint, 6> sizes_of(JNIEnv* java, jintArray array);

// The JVM finds null pointers and zero divisors by signals. PoCL and LLVM take those for their own
// as they start, so this gives them back when it ends.
class KeptSignals {
 public:
  KeptSignals();
  KeptSignals(const KeptSignals&) = delete;
  KeptSignals& operator=(const KeptSignals&) = delete;
  ~KeptSignals();
};

}  // namespace kiln::java
