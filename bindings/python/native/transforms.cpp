// The engine's transforms, on functions from lists of arrays to lists. kiln/_transforms.py takes
// the nests apart.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "arguments.h"
#include "ops/linear/implicit.h"
#include "transforms/checkpoint.h"
#include "transforms/custom_rule.h"
#include "transforms/forward.h"
#include "transforms/jacobian.h"
#include "transforms/vmap.h"

namespace kiln::python {
namespace {

using namespace transforms;

Arrays arrays_in(nb::handle list) {
  Arrays arrays;
  for (const nb::handle each : list) arrays.push_back(to_array(each));
  return arrays;
}

// It is called without the GIL.
ArrayFunction function_of(nb::handle callable) {
  return [callable](const Arrays& arguments) {
    Arrays results;
    with_gil([&] { results = arrays_in(callable(arguments)); });
    return results;
  };
}

// A tape may drop it on any thread.
std::shared_ptr<PyObject> kept_by_tape(nb::handle callable) {
  return {callable.inc_ref().ptr(), [](PyObject* own) { defer([own] { Py_DECREF(own); }); }};
}

template <auto transform>
auto transformed(nb::handle function, nb::handle arguments) {
  const Arrays given = arrays_in(arguments);
  auto result = unlocked([&] { return transform(function_of(function), given); });
  run_deferred();
  return result;
}

Arrays gradients(const ArrayFunction& function, const Arrays& arguments) {
  Recording recording;
  Arrays watched;
  for (const Array& x : arguments) watched.push_back(recording.watch(x));
  return recording.gradients(function(watched).front());
}

Arrays blocks_of_jacobian(const ArrayFunction& function, const Arrays& arguments) {
  return jacobian(function, arguments).blocks;
}

struct Pullback {
  std::shared_ptr<Recording> recording = std::make_shared<Recording>();
};

std::pair<Arrays, Pullback> vjp(const ArrayFunction& function, const Arrays& arguments) {
  const Pullback pullback;
  return {record(*pullback.recording, function, arguments), pullback};
}

// The rule takes one list: the cotangents, the results and the arguments.
Arrays called_with_rule(nb::handle function, nb::handle rule, nb::handle arguments) {
  const auto pull = [kept = kept_by_tape(rule)](Arrays all, const Arrays& results,
                                                const Arrays& own) {
    all.insert(all.end(), results.begin(), results.end());
    all.insert(all.end(), own.begin(), own.end());
    std::vector<std::optional<Array>> parts;
    with_gil([&] {
      for (const nb::handle each : nb::handle(kept.get())(all))
        parts.push_back(each.is_none() ? std::nullopt : std::optional(to_array(each)));
    });
    return parts;
  };
  const Arrays given = arrays_in(arguments);
  return unlocked([&] { return call_with_rule(function_of(function), pull, given); });
}

Array implicit_solution(const Array& x, nb::handle residual, nb::handle solve,
                        nb::handle solve_adjoint) {
  const auto solver = [plain = kept_by_tape(solve), adjoint = kept_by_tape(solve_adjoint)](
                          const Array& sides, bool is_adjoint) {
    return function_of((is_adjoint ? adjoint : plain).get())({sides}).front();
  };
  const auto rest = [&](const Array& own) { return function_of(residual)({own}).front(); };
  return unlocked([&] { return ops::with_implicit_gradient(x, rest, solver); });
}

}  // namespace

void bind_transforms(nb::module_& module) {
  nb::class_<Pullback>(module, "Pullback")
      .def("__call__", [](const Pullback& self, nb::handle list) {
        const Arrays given = arrays_in(list);
        const std::vector<std::optional<Array>> cotangents(given.begin(), given.end());
        return unlocked([&] { return self.recording->pull_back(cotangents, Pass::repeatable); });
      });
  module.def("gradients", transformed<gradients>);
  module.def("vjp", transformed<vjp>);
  module.def("jacobian", transformed<blocks_of_jacobian>);
  module.def("vmap", transformed<vmap>);
  module.def("jvp", [](nb::handle function, nb::handle arguments, nb::handle tangents) {
    const Arrays points = arrays_in(arguments);
    const Arrays directions = arrays_in(tangents);
    const Tangents found = unlocked([&] { return jvp(function_of(function), points, directions); });
    return std::pair(found.results, found.tangents);
  });
  module.def("checkpoint", [](nb::handle function) {
    return unlocked([&] { return checkpoint([&] { return function_of(function)({}); }); });
  });
  module.def("call_with_rule", called_with_rule);
  module.def("with_implicit_gradient", implicit_solution);
  module.def("is_recording", is_recording);
  module.def("is_traced", [](const Array& x) { return is_traced(x); });
  module.def("without_gradients", [](nb::handle function) {
    const NoGradScope no_grad;
    return function_of(function)({});
  });
  // For a check or a bound that is to hold for every example of a vmap.
  module.def("all_examples", [](const Array& x) { return stop_gradient(all_examples(x)); });
  module.def("require_one_example", require_one_example);
  module.def(
      "stop_gradient", [](const Array& x) { return stop_gradient(x); },
      "The same elements, as a constant to every gradient.");
}

}  // namespace kiln::python
