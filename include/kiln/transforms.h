/* Batching, forward mode, Jacobians, checkpoints and a program's own derivatives. They compose
   with each other and with <kiln/gradient.h>. */
#pragma once

#include <kiln/gradient.h>

/* A list of handles. One that Kiln gives goes back through kiln_release_arrays. */
typedef struct {
  af_array* items;
  unsigned count;
} kiln_arrays;

/* Gives a list that kiln_create_arrays has made. The arguments are only lent. */
typedef af_err (*kiln_array_function)(kiln_arrays* out, kiln_arrays arguments, void* context);

/* Frees the context of some callbacks. */
typedef void (*kiln_context_releaser)(void* context);

/* What kiln_vjp has recorded of a call. */
typedef void* kiln_pullback;

AF_BEGIN_C

/* A list with a new handle on each of the arrays. */
AFAPI af_err kiln_create_arrays(kiln_arrays* out, unsigned count, const af_array* items);

/* Releases a list and its handles. */
AFAPI af_err kiln_release_arrays(kiln_arrays list);

/* Applies a function of one example to a batch. `dims` has one for each argument: that along which
   its examples lie, or -1 if they all share it. An example lacks that dim, so later ones move down.
   Each result may have three dims, and its examples are stacked along a new `out_dim`. Inside the
   function, reading an example to the host fails. */
AFAPI af_err kiln_vmap(kiln_arrays* out, kiln_array_function function, void* context,
                       kiln_arrays arguments, const int* dims, int out_dim);

/* Gives the function's results, and how fast each changes as the floating arguments move along
   `tangents`, which have their types and dims. */
AFAPI af_err kiln_jvp(kiln_arrays* results, kiln_arrays* result_tangents,
                      kiln_array_function function, void* context, kiln_arrays arguments,
                      kiln_arrays tangents);

/* Gives the function's results, and a pullback that keeps what its derivative needs. */
AFAPI af_err kiln_vjp(kiln_arrays* results, kiln_pullback* pullback, kiln_array_function function,
                      void* context, kiln_arrays arguments);

/* For each argument, the gradient of the sum of the results times their cotangents, which have
   their types and dims. It may be called any number of times. */
AFAPI af_err kiln_pull_back(kiln_arrays* gradients, kiln_pullback pullback, kiln_arrays cotangents);

/* Frees what a pullback keeps. */
AFAPI af_err kiln_release_pullback(kiln_pullback pullback);

/* For each result, a matrix for each argument, with a row for each element of the result and a
   column for each of the argument. Either the arguments or the results must all be real. */
AFAPI af_err kiln_jacobian(kiln_arrays* matrices, kiln_array_function function, void* context,
                           kiln_arrays arguments);

/* The second derivatives of a function that gives one real number: a row and a column for each
   element of the arguments in turn. Those are real, and have one type. */
AFAPI af_err kiln_hessian(af_array* matrix, kiln_array_function function, void* context,
                          kiln_arrays arguments);

/* Calls the function once. Gradients keep what it reads, and compute again what it makes. */
AFAPI af_err kiln_checkpoint(kiln_arrays* out, kiln_array_function function, void* context,
                             kiln_arrays arguments);

/* Calls the function on the arguments as constants, and takes its derivative from `rule`. That gets
   a cotangent for each result, then the results, then the arguments, and gives a gradient for each
   argument, or an empty array for 0. `release`, unless it is null, gets the context once it is no
   longer needed, even after a failure. */
AFAPI af_err kiln_custom_vjp(kiln_arrays* out, kiln_array_function function,
                             kiln_array_function rule, void* context, kiln_context_releaser release,
                             kiln_arrays arguments);

AF_END_C

#ifdef __cplusplus
#include <memory>

namespace kiln {

// In place of a dim, for an argument that all the examples of a vmap share.
const int unmapped = -1;

// A nest's arrays in order, and a function of such lists.
using array_list = std::vector<af::array>;
using list_function = std::function<array_list(const array_list&)>;

// What the transforms below are made of: the C functions, on lists. `counts` has the number of
// arrays in each argument, and `dims` one dim for all or for each.
AFAPI array_list vmap_of(const list_function& function, const array_list& arguments,
                         const std::vector<size_t>& counts, const std::vector<int>& dims,
                         int out_dim);
AFAPI std::pair<array_list, array_list> jvp_of(const list_function& function,
                                               const array_list& arguments,
                                               const array_list& tangents);
AFAPI std::pair<array_list, list_function> vjp_of(const list_function& function,
                                                  const array_list& arguments);
AFAPI array_list jacobian_of(const list_function& function, const array_list& arguments);
AFAPI af::array hessian_of(const list_function& function, const array_list& arguments);
AFAPI array_list checkpoint_of(const list_function& function);
AFAPI array_list custom_vjp_of(const list_function& function, const list_function& rule,
                               const array_list& arguments);

namespace detail {

template <class... Nests>
void refill(const array_list& arrays, Nests&... nests) {
  size_t next = 0;
  for (af::array* leaf : leaves_of(nests...)) *leaf = arrays.at(next++);
}

template <class Nest>
Nest refilled(const array_list& arrays, Nest nest) {
  refill(arrays, nest);
  return nest;
}

// It shows how the arrays are nested, and keeps none of them alive.
template <class Nest>
Nest emptied(Nest nest) {
  for (af::array* leaf : leaves_of(nest)) *leaf = af::array();
  return nest;
}

template <class Function, class... Parameters>
using result_for = nest_for<decltype(std::declval<Function&>()(std::declval<Parameters&>()...))>;

// A function of nests as one of lists, which notes how its result is nested.
template <class Result>
struct nested_call {
  std::shared_ptr<Result> model;

  // The function gets copies, which it may change.
  template <class Function, class... Parameters>
  array_list apply(Function& function, const array_list& arguments, Parameters... parameters) {
    refill(arguments, parameters...);
    const Result result = function(parameters...);
    model = std::make_shared<Result>(emptied(result));
    return flattened(result);
  }
  template <class Function, class... Parameters>
  list_function of(Function& function, const Parameters&... parameters) {
    return [&](const array_list& arguments) { return apply(function, arguments, parameters...); };
  }
  Result result(const array_list& arrays) const { return refilled(arrays, *model); }
};

// Calls `Transform::at` with nests in place of slices.
template <class Transform>
struct transformed {
  mutable Transform transform;

  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const
      -> decltype(std::declval<Transform&>().at(std::declval<nest_for<Arguments>>()...)) {
    return transform.at(nest_for<Arguments>(arguments)...);
  }
};

template <class Function>
struct mapping {
  Function function;
  std::vector<int> dims;
  int out_dim;

  template <class... Parameters>
  result_for<Function, Parameters...> at(Parameters... parameters) {
    nested_call<result_for<Function, Parameters...>> call;
    return call.result(vmap_of(call.of(function, parameters...), flattened(parameters...),
                               {leaves_of(parameters).size()...}, dims, out_dim));
  }
};

template <class Function>
struct first_derivatives {
  Function function;

  template <class... Parameters>
  typename gradients_of<Parameters...>::type at(Parameters... parameters) {
    nested_call<af::array> call;
    refill(jacobian_of(call.of(function, parameters...), flattened(parameters...)), parameters...);
    return typename gradients_of<Parameters...>::type(std::move(parameters)...);
  }
};

template <class Function>
struct second_derivatives {
  Function function;

  template <class... Parameters>
  af::array at(Parameters... parameters) {
    nested_call<af::array> call;
    return hessian_of(call.of(function, parameters...), flattened(parameters...));
  }
};

template <class Function>
struct checkpointed {
  Function function;

  template <class... Parameters>
  result_for<Function, Parameters...> at(Parameters... parameters) {
    nested_call<result_for<Function, Parameters...>> call;
    const auto whole = [&] { return function(parameters...); };
    return call.result(checkpoint_of(call.of(whole)));
  }
};

template <class Rule, class Result, class... Parameters>
array_list apply_rule(Rule rule, const array_list& given, Result cotangent, Result result,
                      Parameters... parameters) {
  refill(given, cotangent, result, parameters...);
  return flattened<typename gradients_of<Parameters...>::type>(
      rule(cotangent, result, parameters...));
}

template <class Rule, class Result, class... Parameters>
list_function rule_on_lists(Rule rule, std::shared_ptr<nested_call<Result>> call,
                            Parameters... models) {
  return [=](const array_list& given) {
    return apply_rule(rule, given, *call->model, *call->model, models...);
  };
}

template <class Function, class Rule>
struct with_rule {
  Function function;
  Rule rule;

  template <class... Parameters>
  result_for<Function, Parameters...> at(Parameters... parameters) {
    const auto call = std::make_shared<nested_call<result_for<Function, Parameters...>>>();
    return call->result(custom_vjp_of(call->of(function, parameters...),
                                      rule_on_lists(rule, call, emptied(parameters)...),
                                      flattened(parameters...)));
  }
};

template <class Function, class... Parameters>
struct recorded {
  using result = result_for<Function, Parameters...>;
  using gradients = typename gradients_of<Parameters...>::type;
  using type = std::pair<result, std::function<gradients(const result&)>>;

  static type at(Function& function, Parameters... parameters) {
    nested_call<result> call;
    const auto both = vjp_of(call.of(function, parameters...), flattened(parameters...));
    const list_function pull_back = both.second;
    const gradients model(emptied(parameters)...);
    return type(call.result(both.first), [pull_back, model](const result& cotangent) {
      return refilled(pull_back(flattened(cotangent)), model);
    });
  }
};

}  // namespace detail

// vmap(f, dims)(x, y, ...) applies f to each example of its arguments, which are nests (see
// leaves). There is one dim for all of them, or one for each. The results are stacked along
// `out_dim`, which is by default the first of the dims that is not unmapped. See kiln_vmap.
template <class Function>
detail::transformed<detail::mapping<Function>> vmap(Function function, std::vector<int> dims,
                                                    int out_dim = unmapped) {
  return {{std::move(function), std::move(dims), out_dim}};
}
template <class Function>
detail::transformed<detail::mapping<Function>> vmap(Function function, int dim,
                                                    int out_dim = unmapped) {
  return {{std::move(function), std::vector<int>(1, dim), out_dim}};
}

// A std::pair of f(x) and its derivative along the tangent, which is nested like x. See kiln_jvp.
template <class Function, class Argument, class Tangent>
std::pair<detail::result_for<Function, detail::nest_for<Argument>>,
          detail::result_for<Function, detail::nest_for<Argument>>>
jvp(Function function, const Argument& x, const Tangent& tangent) {
  using nest = detail::nest_for<Argument>;
  const nest own = x;
  detail::nested_call<detail::result_for<Function, nest>> call;
  const auto both =
      jvp_of(call.of(function, own), detail::flattened(own), detail::flattened<nest>(tangent));
  return std::make_pair(call.result(both.first), call.result(both.second));
}

// A std::pair of f(x, y, ...) and its pullback. That takes a cotangent which is nested like the
// result, and gives gradients as grad does. See kiln_vjp.
template <class Function, class... Arguments>
typename detail::recorded<Function, detail::nest_for<Arguments>...>::type vjp(
    Function function, const Arguments&... arguments) {
  return detail::recorded<Function, detail::nest_for<Arguments>...>::at(function, arguments...);
}

// As grad, for a function that gives any one array. In place of each gradient there is a matrix:
// see kiln_jacobian.
template <class Function>
detail::transformed<detail::first_derivatives<Function>> jacobian(Function function) {
  return {{std::move(function)}};
}

// hessian(f)(x, y, ...) is one matrix for all the arguments. See kiln_hessian.
template <class Function>
detail::transformed<detail::second_derivatives<Function>> hessian(Function function) {
  return {{std::move(function)}};
}

// The same function, whose gradient takes less memory and more time. See kiln_checkpoint.
template <class Function>
detail::transformed<detail::checkpointed<Function>> checkpoint(Function function) {
  return {{std::move(function)}};
}

// The same function, with the derivative rule(cotangent, result, arguments...), which gives
// gradients as grad does. The rule is copied, and runs after the call has returned, so it must not
// capture references that end sooner. See kiln_custom_vjp.
template <class Function, class Rule>
detail::transformed<detail::with_rule<Function, Rule>> custom_vjp(Function function, Rule rule) {
  return {{std::move(function), std::move(rule)}};
}

}  // namespace kiln
#endif
