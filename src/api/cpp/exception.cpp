#include <cstdio>
#include <memory>

#include "api/cpp/calls.h"

namespace af {

exception::exception() : exception("Unknown error") {}

exception::exception(const char* msg) : m_msg(), m_err(AF_ERR_UNKNOWN) {
  std::snprintf(m_msg, sizeof(m_msg), "%s", msg != nullptr ? msg : "");
}

exception::exception(const char* file, unsigned line, af_err err)
    : exception(nullptr, nullptr, file, line, err) {}

exception::exception(const char* msg, const char* file, unsigned line, af_err err)
    : exception(msg, nullptr, file, line, err) {}

exception::exception(const char* msg, const char* func, const char* file, unsigned line, af_err err)
    : m_msg(), m_err(err) {
  std::string lines = std::string("ArrayFire Exception (") + af_err_to_string(err) + ':' +
                      std::to_string(err) + "):";
  if (msg != nullptr) lines.append("\n").append(msg);
  if (func != nullptr) lines.append("\nIn function ").append(func);
  if (file != nullptr)
    lines.append("\nIn file ").append(file).append(":").append(std::to_string(line));
  std::snprintf(m_msg, sizeof(m_msg), "%s", lines.c_str());
}

exception::~exception() noexcept = default;

const char* exception::what() const noexcept { return m_msg; }

// Messages name the call, which tells its author more than a line of Kiln's source would.
void calls::refuse(af_err code, const std::string& message) {
  throw exception(message.c_str(), nullptr, nullptr, 0, code);
}

void calls::throw_last_error(af_err code) {
  char* message = nullptr;
  af_get_last_error(&message, nullptr);
  const std::unique_ptr<char, af_err (*)(void*)> owner(message, af_free_host);
  refuse(code, message != nullptr ? message : "");
}

}  // namespace af

void kiln::check(af_err code) { af::calls::check(code); }
