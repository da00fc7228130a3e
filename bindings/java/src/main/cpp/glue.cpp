#include "glue.h"

#include <mutex>

#include "af/device.h"
#include "af/exception.h"
#include "base/error.h"

namespace kiln::java {
namespace {

#ifndef _WIN32
constexpr std::array kept_signals = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL, SIGTRAP, SIGPIPE,
                                     SIGXFSZ, SIGUSR2, SIGQUIT, SIGINT, SIGTERM, SIGHUP};

// Those from before the first of the keepers that are alive.
struct Handlers {
  std::mutex mutex;
  int keepers = 0;
  std::array<struct sigaction, kept_signals.size()> actions{};
} handlers;
#endif

}  // namespace

KeptSignals::KeptSignals() {
#ifndef _WIN32
  const std::lock_guard lock(handlers.mutex);
  if (handlers.keepers++ > 0) return;
  for (size_t at = 0; at < kept_signals.size(); ++at)
    sigaction(kept_signals[at], nullptr, &handlers.actions[at]);
#endif
}

KeptSignals::~KeptSignals() {
#ifndef _WIN32
  const std::lock_guard lock(handlers.mutex);
  --handlers.keepers;
  for (size_t at = 0; at < kept_signals.size(); ++at)
    sigaction(kept_signals[at], &handlers.actions[at], nullptr);
#endif
}

void raise(JNIEnv* java) noexcept {
  if (java->ExceptionCheck() != JNI_FALSE) return;
  jclass type = java->FindClass("com/aparapi/exception/AparapiJNIException");
  if (type == nullptr) return;
  try {
    throw;
  } catch (const std::bad_alloc&) {
    java->ThrowNew(type, "the host is out of memory");
  } catch (const std::exception& error) {
    java->ThrowNew(type, error.what());
  } catch (...) {
    java->ThrowNew(type, "an unknown exception");
  }
}

void require_success(af_err status) {
  if (status == AF_SUCCESS) return;
  char* copy = nullptr;
  af_get_last_error(&copy, nullptr);
  const std::string message = made(copy);
  af_free_host(copy);
  // The C function's name would mean nothing in Java.
  throw Failure(static_cast<Error>(status), message.substr(message.find(' ') + 1));
}

std::string text_of(JNIEnv* java, jbyteArray utf8) {
  std::string text(java->GetArrayLength(utf8), '\0');
  java->GetByteArrayRegion(utf8, 0, static_cast<jsize>(text.size()),
                           reinterpret_cast<jbyte*>(text.data()));
  return text;
}

std::vector<jlong> numbers_of(JNIEnv* java, jlongArray array) {
  std::vector<jlong> numbers(java->GetArrayLength(array));
  java->GetLongArrayRegion(array, 0, static_cast<jsize>(numbers.size()), numbers.data());
  return numbers;
}

jlongArray array_of(JNIEnv* java, const std::vector<jlong>& numbers) {
  const auto count = static_cast<jsize>(numbers.size());
  jlongArray array = made(java->NewLongArray(count));
  java->SetLongArrayRegion(array, 0, count, numbers.data());
  return array;
}

std::array<jint, 6> sizes_of(JNIEnv* java, jintArray array) {
  std::array<jint, 6> sizes{};
  java->GetIntArrayRegion(array, 0, sizes.size(), sizes.data());
  return sizes;
}

}  // namespace kiln::java
