#include "api/c/entry.h"

#include <cstdio>
#include <cstring>

#include "af/exception.h"
#include "profile/profile.h"

namespace kiln::api {
namespace {

// Plain bytes need no destructor, so even a static destructor's errors can be recorded.
thread_local std::array<char, 1025> last_error;

af_err record(const char* function, af_err code, const char* message) noexcept {
  std::snprintf(last_error.data(), last_error.size(), "%s: %s", function, message);
  const char* wanted = std::getenv("AF_PRINT_ERRORS");
  if (wanted != nullptr && std::strcmp(wanted, "0") != 0)
    std::fprintf(stderr, "%s\n", last_error.data());
  return code;
}

}  // namespace

af_err report(const char* function) noexcept {
  try {
    throw;
  } catch (const Failure& failure) {
    return record(function, static_cast<af_err>(failure.code()), failure.what());
  } catch (const std::bad_alloc&) {
    return record(function, AF_ERR_NO_MEM, "the host is out of memory");
  } catch (const std::exception& error) {
    return record(function, AF_ERR_INTERNAL, error.what());
  } catch (...) {
    return record(function, AF_ERR_UNKNOWN, "an unknown exception");
  }
}

void NamedCall::begin(const char* function) {
  start_profile_if_asked();
  has_read_environment.store(true, std::memory_order_relaxed);
  if (is_profiling()) scope_.emplace(origin_of_function(function));
}

char* allocated_text(const std::string& content) {
  void* memory = std::malloc(content.size() + 1);
  if (memory == nullptr) throw std::bad_alloc();
  return static_cast<char*>(std::memcpy(memory, content.c_str(), content.size() + 1));
}

}  // namespace kiln::api

using namespace kiln::api;

void af_get_last_error(char** msg, dim_t* len) {
  const size_t length = std::strlen(last_error.data());
  if (len != nullptr) *len = static_cast<dim_t>(length);
  if (msg == nullptr) return;
  *msg = length == 0 && len != nullptr ? nullptr : static_cast<char*>(std::malloc(length + 1));
  if (*msg != nullptr) std::memcpy(*msg, last_error.data(), length + 1);
  last_error[0] = '\0';
}

const char* af_err_to_string(const af_err err) {
  switch (err) {
    case AF_SUCCESS: return "Success";
    case AF_ERR_NO_MEM: return "Out of memory";
    case AF_ERR_DRIVER: return "The driver failed";
    case AF_ERR_RUNTIME: return "Failure at run time";
    case AF_ERR_INVALID_ARRAY: return "Not a valid array";
    case AF_ERR_ARG: return "Bad argument";
    case AF_ERR_SIZE: return "Bad size";
    case AF_ERR_TYPE: return "Unsupported type";
    case AF_ERR_DIFF_TYPE: return "The types differ";
    case AF_ERR_BATCH: return "Bad batch";
    case AF_ERR_DEVICE: return "The array is on another device";
    case AF_ERR_NOT_SUPPORTED: return "Not supported";
    case AF_ERR_NOT_CONFIGURED: return "Not part of this build";
    case AF_ERR_NONFREE: return "Not free software";
    case AF_ERR_NO_DBL: return "The device has no double precision";
    case AF_ERR_NO_GFX: return "No graphics";
    case AF_ERR_NO_HALF: return "The device has no half precision";
    case AF_ERR_LOAD_LIB: return "A library did not load";
    case AF_ERR_LOAD_SYM: return "A library lacks a function";
    case AF_ERR_ARR_BKND_MISMATCH: return "The array is on another back end";
    case AF_ERR_INTERNAL: return "Internal error";
    default: return "Unknown error";
  }
}
