#include <exception>

#include "api/cpp/calls.h"
// After calls.h, which must be the first to see af::array.
#include <kiln/gradient.h>

namespace kiln {
namespace {

using af::array;
using namespace af::calls;

// An exception cannot pass through the C function, so it waits here.
struct Objective {
  const std::vector<array*>& slots;
  const std::function<array()>& function;
  std::exception_ptr failure;

  static af_err apply(af_array* out, const af_array* arguments, void* context) noexcept {
    auto& self = *static_cast<Objective*>(context);
    try {
      for (array* slot : self.slots) *slot = make(af_retain_array, *arguments++);
      *out = fetch(af_retain_array, self.function());
      return AF_SUCCESS;
    } catch (...) {
      self.failure = std::current_exception();
      return AF_ERR_RUNTIME;
    }
  }
};

}  // namespace

array stop_gradient(const array& in) { return make(kiln_stop_gradient, in); }

array differentiate(const std::vector<array*>& slots, const std::function<array()>& function) {
  std::vector<af_array> arguments;
  arguments.reserve(slots.size());
  for (const array* slot : slots) arguments.push_back(slot->get());
  std::vector<af_array> results(slots.size());
  Objective context = {slots, function};
  af_array value = nullptr;
  const af_err status = kiln_value_and_grad(&value, results.data(), Objective::apply, &context,
                                            static_cast<unsigned>(slots.size()), arguments.data());
  if (context.failure) std::rethrow_exception(context.failure);
  kiln::check(status);
  for (size_t slot = 0; slot < slots.size(); ++slot) slots[slot]->set(results[slot]);
  return array(value);
}

}  // namespace kiln
