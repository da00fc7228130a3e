#include "kiln/transforms.h"

#include "af/device.h"
#include "af/exception.h"
#include "api/c/entry.h"
#include "api/c/handle.h"
#include "api/c/handle_table.h"
#include "ops/data/arrange.h"
#include "transforms/checkpoint.h"
#include "transforms/custom_rule.h"
#include "transforms/forward.h"
#include "transforms/jacobian.h"
#include "transforms/vmap.h"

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

struct ListReleaser {
  void operator()(const kiln_arrays* list) const { kiln_release_arrays(*list); }
};

// A list that the caller will get only if all goes well.
class OwnedList {
 public:
  explicit OwnedList(const Arrays& arrays) : list_{new af_array[arrays.size()], 0} {
    for (const Array& x : arrays) {
      list_.items[list_.count] = wrap(x);
      ++list_.count;
    }
  }

  const kiln_arrays& get() const { return list_; }
  kiln_arrays release() { return *owner_.release(); }

 private:
  kiln_arrays list_;
  std::unique_ptr<kiln_arrays, ListReleaser> owner_{&list_};
};

Arrays arrays_in(kiln_arrays list, const char* name) {
  if (list.count > 0) require_pointer(list.items, name);
  Arrays arrays;
  for (af_array handle : std::span(list.items, list.count)) arrays.push_back(unwrap(handle, name));
  return arrays;
}

ArrayFunction function_of(kiln_array_function function, void* context,
                          const char* name = "function") {
  if (function == nullptr) fail(Error::argument, "{} is a null pointer", name);
  return [function, context](const Arrays& arguments) {
    const OwnedList lent(arguments);
    kiln_arrays out{};
    if (const af_err status = function(&out, lent.get(), context); status != AF_SUCCESS)
      pass_on_failure(status);
    const std::unique_ptr<kiln_arrays, ListReleaser> owner(out.items != lent.get().items ? &out
                                                                                         : nullptr);
    return arrays_in(out, "a result of the function");
  };
}

template <class Work>
af_err list_entry(kiln_arrays* out, const Work& work, const char* function = __builtin_FUNCTION()) {
  return entry(
      out, [&] { return OwnedList(work()).release(); }, function);
}

Arrays mapped(const ArrayFunction& function, const Arrays& arguments, const int* dims,
              int out_dim) {
  constexpr int last = dim_count - 1;
  const int out_axis = to_axis(out_dim, "out_dim");
  if (!arguments.empty()) require_pointer(dims, "dims");
  Arrays stacks;
  for (size_t slot = 0; slot < arguments.size(); ++slot) {
    if (dims[slot] == -1) continue;
    const Array x = transforms::moved_axis(arguments[slot], to_axis(dims[slot], "a dim"), last);
    stacks.push_back(reshape(x, {x.size(0), x.size(1), x.size(2), 1, x.size(last)}));
  }
  const auto with_shared = [&](const Arrays& examples) {
    Arrays all = arguments;
    auto next = examples.begin();
    for (size_t slot = 0; slot < all.size(); ++slot) {
      if (dims[slot] != -1) all[slot] = *next++;
    }
    Arrays results = function(all);
    for (const Array& x : results) {
      if (x.size(last) != 1)
        fail(Error::size, "the function gave {}, which leaves no dim for the examples", x);
    }
    return results;
  };
  Arrays results = transforms::vmap(with_shared, stacks);
  for (Array& x : results)
    x = transforms::moved_axis(reshape(x, {x.size(0), x.size(1), x.size(2), x.size(dim_count)}),
                               last, out_axis);
  return results;
}

HandleTable<std::shared_ptr<Recording>>& pullbacks() {
  static auto* const table = new HandleTable<std::shared_ptr<Recording>>('P');
  return *table;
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

af_err kiln_create_arrays(kiln_arrays* out, unsigned count, const af_array* items) {
  return list_entry(out, [&] { return arrays_in({const_cast<af_array*>(items), count}, "items"); });
}

af_err kiln_release_arrays(kiln_arrays list) {
  return entry([&] {
    if (list.count > 0) require_pointer(list.items, "the list's items");
    for (af_array handle : std::span(list.items, list.count)) release(handle);
    delete[] list.items;
  });
}

af_err kiln_vmap(kiln_arrays* out, kiln_array_function function, void* context,
                 kiln_arrays arguments, const int* dims, int out_dim) {
  return list_entry(out, [&] {
    return mapped(function_of(function, context), arrays_in(arguments, "an argument"), dims,
                  out_dim);
  });
}

af_err kiln_jvp(kiln_arrays* results, kiln_arrays* result_tangents, kiln_array_function function,
                void* context, kiln_arrays arguments, kiln_arrays tangents) {
  return entry([&] {
    require_pointer(results, "results");
    require_pointer(result_tangents, "result_tangents");
    const auto found =
        transforms::jvp(function_of(function, context), arrays_in(arguments, "an argument"),
                        arrays_in(tangents, "a tangent"));
    OwnedList values(found.results);
    *result_tangents = OwnedList(found.tangents).release();
    *results = values.release();
  });
}

af_err kiln_vjp(kiln_arrays* results, kiln_pullback* pullback, kiln_array_function function,
                void* context, kiln_arrays arguments) {
  return entry([&] {
    require_pointer(results, "results");
    require_pointer(pullback, "pullback");
    const auto recording = std::make_shared<Recording>();
    OwnedList values(transforms::record(*recording, function_of(function, context),
                                        arrays_in(arguments, "an argument")));
    *pullback = pullbacks().add(recording);
    *results = values.release();
  });
}

af_err kiln_pull_back(kiln_arrays* gradients, kiln_pullback pullback, kiln_arrays cotangents) {
  return list_entry(gradients, [&] {
    const std::shared_ptr<Recording> recording = pullbacks().at(pullback, "pullback", "a pullback");
    const Arrays given = arrays_in(cotangents, "a cotangent");
    return recording->pull_back(std::vector<std::optional<Array>>(given.begin(), given.end()),
                                Pass::repeatable);
  });
}

af_err kiln_release_pullback(kiln_pullback pullback) {
  return entry([&] {
    pullbacks().at(pullback, "pullback", "a pullback");
    pullbacks().remove(pullback);
  });
}

af_err kiln_jacobian(kiln_arrays* matrices, kiln_array_function function, void* context,
                     kiln_arrays arguments) {
  return list_entry(matrices, [&] {
    const Arrays given = arrays_in(arguments, "an argument");
    auto [results, blocks] = transforms::jacobian(function_of(function, context), given);
    for (size_t slot = 0; slot < blocks.size(); ++slot) {
      const Shape shape = {given[slot % given.size()].elements(),
                           results[slot / given.size()].elements(), 1, 1};
      blocks[slot] = ops::transpose(reshape(blocks[slot], shape));
    }
    return blocks;
  });
}

af_err kiln_hessian(af_array* matrix, kiln_array_function function, void* context,
                    kiln_arrays arguments) {
  return entry(matrix, [&] {
    const Array square =
        transforms::hessian(function_of(function, context), arrays_in(arguments, "an argument"));
    return reshape(square, {square.size(0), square.size(1), 1, 1});
  });
}

af_err kiln_checkpoint(kiln_arrays* out, kiln_array_function function, void* context,
                       kiln_arrays arguments) {
  return list_entry(out, [&] {
    const Arrays given = arrays_in(arguments, "an argument");
    return transforms::checkpoint([&] { return function_of(function, context)(given); });
  });
}

af_err kiln_custom_vjp(kiln_arrays* out, kiln_array_function function, kiln_array_function rule,
                       void* context, kiln_context_releaser release, kiln_arrays arguments) {
  std::unique_ptr<void, void (*)(void*)> owner(
      context, release != nullptr ? release : +[](void*) {});
  return list_entry(out, [&] {
    const auto pull = [apply = function_of(rule, context, "rule"),
                       kept = std::shared_ptr<void>(std::move(owner))](
                          Arrays all, const Arrays& results, const Arrays& own) {
      all.insert(all.end(), results.begin(), results.end());
      all.insert(all.end(), own.begin(), own.end());
      std::vector<std::optional<Array>> gradients;
      for (const Array& x : apply(all))
        gradients.push_back(x.is_empty() ? std::nullopt : std::optional(x));
      return gradients;
    };
    return transforms::call_with_rule(function_of(function, context), pull,
                                      arrays_in(arguments, "an argument"));
  });
}
