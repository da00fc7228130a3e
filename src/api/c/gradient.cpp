#include "kiln/gradient.h"

#include "af/device.h"
#include "af/exception.h"
#include "api/c/entry.h"
#include "api/c/handle.h"
#include "transforms/reverse.h"

namespace kiln::api {
namespace {

// Releases those that it still has.
struct Handles {
  // Room comes first, so that adding a handle cannot fail and lose it.
  explicit Handles(size_t most) { list.reserve(most); }
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    for (af_array handle : list) af_release_array(handle);
  }

  std::vector<af_array> list;
};

[[noreturn]] void pass_on_failure(af_err status) {
  char* message = nullptr;
  af_get_last_error(&message, nullptr);
  const std::unique_ptr<char, af_err (*)(void*)> owner(message, af_free_host);
  const std::string_view cause = message != nullptr ? message : "";
  fail(static_cast<Error>(status), "the function gave error {}{}{}", static_cast<int>(status),
       cause.empty() ? "" : ". ", cause);
}

Array value_of(kiln_objective function, void* context, Recording& recording,
               std::span<const af_array> arguments) {
  Handles lent(arguments.size() + 1);
  for (af_array argument : arguments)
    lent.list.push_back(wrap(recording.watch(unwrap(argument, "an argument"))));
  af_array out = nullptr;
  if (const af_err status = function(&out, lent.list.data(), context); status != AF_SUCCESS)
    pass_on_failure(status);
  if (out != nullptr && std::ranges::find(lent.list, out) == lent.list.end())
    lent.list.push_back(out);
  return held(out, "the function's result").array();
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err kiln_value_and_grad(af_array* value, af_array* gradients, kiln_objective function,
                           void* context, unsigned count, const af_array* arguments) {
  return entry([&] {
    if (function == nullptr) fail(Error::argument, "function is a null pointer");
    if (count > 0) require_pointer(arguments, "arguments");
    if (count > 0) require_pointer(gradients, "gradients");
    Recording recording;
    const Array result = value_of(function, context, recording, {arguments, count});
    Handles made(count);
    for (const Array& gradient : recording.gradients(result)) made.list.push_back(wrap(gradient));
    const auto call = std::make_shared<Call>();
    for (af_array gradient : made.list) handle_of(gradient).call = call;
    if (value != nullptr) handle_of(*value = wrap(result)).call = call;
    std::ranges::copy(std::exchange(made.list, {}), gradients);
  });
}

af_err kiln_stop_gradient(af_array* out, af_array in) {
  return entry(out, [&] { return stop_gradient(held(in, "in").array()); });
}
