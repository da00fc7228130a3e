#include <algorithm>
#include <exception>
#include <memory>

#include "api/cpp/calls.h"
// After calls.h, which must be the first to see af::array.
#include <kiln/transforms.h>

namespace kiln {
namespace {

using af::array;
using namespace af::calls;

// An exception cannot pass through a C function, so it waits here. A rule's may be thrown long
// after the call that gave the rule. It is a pointer, since MinGW destroys a thread_local after
// freeing its memory.
thread_local std::exception_ptr* callback_failure = nullptr;

std::exception_ptr take_failure() {
  const std::unique_ptr<std::exception_ptr> failure(std::exchange(callback_failure, nullptr));
  return failure ? *failure : nullptr;
}

template <class Work>
af_err called_back(const Work& work) noexcept {
  take_failure();
  try {
    work();
    return AF_SUCCESS;
  } catch (...) {
    take_failure();
    callback_failure = new (std::nothrow) std::exception_ptr(std::current_exception());
    return AF_ERR_RUNTIME;
  }
}

void check_with_callbacks(af_err status) {
  const std::exception_ptr failure = take_failure();
  if (status != AF_SUCCESS && failure) std::rethrow_exception(failure);
  kiln::check(status);
}

// The arrays outlive it.
class LentList {
 public:
  explicit LentList(const array_list& arrays) {
    for (const array& each : arrays) handles_.push_back(each.get());
  }
  operator kiln_arrays() { return {handles_.data(), static_cast<unsigned>(handles_.size())}; }

 private:
  std::vector<af_array> handles_;
};

array_list retained(kiln_arrays list) {
  array_list arrays;
  for (unsigned slot = 0; slot < list.count; ++slot)
    arrays.push_back(make(af_retain_array, list.items[slot]));
  return arrays;
}

struct GivenList {
  GivenList() = default;
  GivenList(const GivenList&) = delete;
  GivenList& operator=(const GivenList&) = delete;
  ~GivenList() { kiln_release_arrays(list); }

  kiln_arrays list{};
};

struct Callbacks {
  list_function function, rule;
};

template <list_function Callbacks::*which>
af_err apply_to_list(kiln_arrays* out, kiln_arrays arguments, void* context) noexcept {
  return called_back([&] {
    const array_list results = (static_cast<Callbacks*>(context)->*which)(retained(arguments));
    LentList lent(results);
    const kiln_arrays list = lent;
    call(kiln_create_arrays, out, list.count, list.items);
  });
}

constexpr kiln_array_function apply_function = apply_to_list<&Callbacks::function>;

struct Objective {
  const std::vector<array*>& slots;
  const std::function<array()>& function;

  static af_err apply(af_array* out, const af_array* arguments, void* context) noexcept {
    const auto& self = *static_cast<Objective*>(context);
    return called_back([&] {
      for (array* slot : self.slots) *slot = make(af_retain_array, *arguments++);
      *out = fetch(af_retain_array, self.function());
    });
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
  check_with_callbacks(kiln_value_and_grad(&value, results.data(), Objective::apply, &context,
                                           static_cast<unsigned>(slots.size()), arguments.data()));
  for (size_t slot = 0; slot < slots.size(); ++slot) slots[slot]->set(results[slot]);
  return array(value);
}

array_list vmap_of(const list_function& function, const array_list& arguments,
                   const std::vector<size_t>& counts, const std::vector<int>& dims, int out_dim) {
  if (dims.size() != 1 && dims.size() != counts.size()) {
    refuse(AF_ERR_ARG, "vmap: there are " + std::to_string(dims.size()) + " dims for " +
                           std::to_string(counts.size()) + " arguments");
  }
  std::vector<int> each;
  for (size_t slot = 0; slot < counts.size(); ++slot)
    each.insert(each.end(), counts[slot], dims[dims.size() == 1 ? 0 : slot]);
  const auto first =
      std::find_if(dims.begin(), dims.end(), [](int dim) { return dim != unmapped; });
  if (out_dim == unmapped) out_dim = first != dims.end() ? *first : 0;
  Callbacks context = {function, {}};
  GivenList results;
  check_with_callbacks(kiln_vmap(&results.list, apply_function, &context, LentList(arguments),
                                 each.data(), out_dim));
  return retained(results.list);
}

std::pair<array_list, array_list> jvp_of(const list_function& function, const array_list& arguments,
                                         const array_list& tangents) {
  Callbacks context = {function, {}};
  GivenList results;
  GivenList changes;
  check_with_callbacks(kiln_jvp(&results.list, &changes.list, apply_function, &context,
                                LentList(arguments), LentList(tangents)));
  return {retained(results.list), retained(changes.list)};
}

std::pair<array_list, list_function> vjp_of(const list_function& function,
                                            const array_list& arguments) {
  Callbacks context = {function, {}};
  GivenList results;
  kiln_pullback handle = nullptr;
  check_with_callbacks(
      kiln_vjp(&results.list, &handle, apply_function, &context, LentList(arguments)));
  const std::shared_ptr<void> pullback(handle, kiln_release_pullback);
  return {
      retained(results.list), [pullback](const array_list& cotangents) {
        GivenList gradients;
        check_with_callbacks(kiln_pull_back(&gradients.list, pullback.get(), LentList(cotangents)));
        return retained(gradients.list);
      }};
}

array_list jacobian_of(const list_function& function, const array_list& arguments) {
  Callbacks context = {function, {}};
  GivenList matrices;
  check_with_callbacks(
      kiln_jacobian(&matrices.list, apply_function, &context, LentList(arguments)));
  return retained(matrices.list);
}

array hessian_of(const list_function& function, const array_list& arguments) {
  Callbacks context = {function, {}};
  af_array matrix = nullptr;
  check_with_callbacks(kiln_hessian(&matrix, apply_function, &context, LentList(arguments)));
  return array(matrix);
}

array_list checkpoint_of(const list_function& function) {
  Callbacks context = {function, {}};
  GivenList results;
  check_with_callbacks(kiln_checkpoint(&results.list, apply_function, &context, {}));
  return retained(results.list);
}

array_list custom_vjp_of(const list_function& function, const list_function& rule,
                         const array_list& arguments) {
  LentList lent(arguments);
  GivenList results;
  check_with_callbacks(kiln_custom_vjp(
      &results.list, apply_function, apply_to_list<&Callbacks::rule>, new Callbacks{function, rule},
      [](void* context) { delete static_cast<Callbacks*>(context); }, lent));
  return retained(results.list);
}

}  // namespace kiln
