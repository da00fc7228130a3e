/* Gradients of functions written in ordinary array operations, by reverse mode. */
#pragma once

#include <af/defines.h>

/* Gives a new handle on one real floating number. The arguments are only lent. */
typedef af_err (*kiln_objective)(af_array* out, const af_array* arguments, void* context);

AF_BEGIN_C

/* Calls the function once, on `count` floating arguments. Gives its value, unless `value` is null,
   and a gradient for each argument, with that one's type and dims. Inside the function, an
   operation with no derivative fails on an array that depends on the arguments, and so does reading
   such an array to the host. Calls may nest. */
AFAPI af_err kiln_value_and_grad(af_array* value, af_array* gradients, kiln_objective function,
                                 void* context, unsigned count, const af_array* arguments);

/* The same elements, as a constant to every gradient that is being taken. */
AFAPI af_err kiln_stop_gradient(af_array* out, af_array in);

AF_END_C

#ifdef __cplusplus
#include <kiln/nested.h>

#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln {

AFAPI af::array stop_gradient(const af::array& in);

// What grad and value_and_grad are made of. It gives the function's value. The slots hold the
// arguments at first, traced copies while the function runs, and the gradients afterwards.
AFAPI af::array differentiate(const std::vector<af::array*>& slots,
                              const std::function<af::array()>& function);

namespace detail {

template <class... Parameters>
struct gradients_of {
  using type = std::tuple<Parameters...>;
};
template <class Parameter>
struct gradients_of<Parameter> {
  using type = Parameter;
};

// The function gets copies, which it may change.
template <class Function, class... Parameters>
af::array call_with(Function& function, Parameters... parameters) {
  static_assert(std::is_convertible<decltype(function(parameters...)), af::array>::value,
                "The function must give an af::array, since a number on the host has no gradient. "
                "Write af::sum<af::array>(x) for af::sum<float>(x).");
  return function(parameters...);
}

template <class Function, class... Parameters>
std::pair<af::array, typename gradients_of<Parameters...>::type> differentiate_at(
    Function& function, Parameters... parameters) {
  af::array value =
      differentiate(leaves_of(parameters...), [&] { return call_with(function, parameters...); });
  return {std::move(value), typename gradients_of<Parameters...>::type(std::move(parameters)...)};
}

template <class Function>
struct value_and_gradient {
  mutable Function function;

  template <class... Arguments>
  std::pair<af::array, typename gradients_of<nest_for<Arguments>...>::type> operator()(
      const Arguments&... arguments) const {
    return differentiate_at<Function, nest_for<Arguments>...>(function, arguments...);
  }
};

template <class Function>
struct gradient {
  value_and_gradient<Function> both;

  template <class... Arguments>
  typename gradients_of<nest_for<Arguments>...>::type operator()(
      const Arguments&... arguments) const {
    return both(arguments...).second;
  }
};

}  // namespace detail

// grad(f)(x) is the gradient of f at x, which is an array or any nest of them (see leaves). With
// several arguments, it is a std::tuple of a gradient for each. See kiln_value_and_grad.
template <class Function>
detail::gradient<Function> grad(Function function) {
  return {{std::move(function)}};
}

// As grad, but the call gives a std::pair: f's value, and what grad would give.
template <class Function>
detail::value_and_gradient<Function> value_and_grad(Function function) {
  return {std::move(function)};
}

}  // namespace kiln
#endif
