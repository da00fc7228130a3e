#include "transforms/custom_rule.h"

#include "base/error.h"

namespace kiln::transforms {
namespace {

void pull_by_rule(Pullback& back, const CustomRule& rule, int argument_count, int result_count) {
  Arrays arguments;
  Arrays results;
  Arrays cotangents;
  for (int slot = 0; slot < argument_count; ++slot) arguments.push_back(back.kept(slot));
  for (int slot = 0; slot < result_count; ++slot) {
    const Array& x = results.emplace_back(back.kept(argument_count + slot));
    cotangents.push_back(result_count == 1 ? back.cotangent
                                           : back.cotangent_of(slot).value_or(
                                                 constant(x.device(), {x.type()}, x.shape())));
  }
  const std::vector<std::optional<Array>> parts = rule(cotangents, results, arguments);
  if (parts.size() != arguments.size())
    fail(Error::size, "the rule gave {} gradients for {} arguments", parts.size(),
         arguments.size());
  for (int slot = 0; slot < argument_count; ++slot) {
    if (!parts[slot] || !back.wants(slot)) continue;
    const Array &part = *parts[slot], &x = arguments[slot];
    // An argument that the function stretched gets the sum.
    const std::optional<Shape> common = broadcast_shape(part.shape(), x.shape());
    if (!common || element_count(*common) != part.elements() || !is_floating(part.type()) ||
        &part.device() != &x.device()) {
      fail(Error::size, "the rule gave {} on {} as the gradient of argument {}, which is {} on {}",
           part, part.device(), slot, x, x.device());
    }
    back.add(slot, part);
  }
}

}  // namespace

Arrays call_with_rule(const ArrayFunction& function, CustomRule rule, const Arrays& arguments) {
  Arrays constants;
  std::vector<const Array*> inputs;
  for (const Array& x : arguments) {
    constants.push_back(stop_gradient(x));
    inputs.push_back(&x);
  }
  Arrays results = function(constants);
  for (const Array& result : results) {
    if (!is_traced(result)) continue;
    fail(
        Error::argument,
        "the result {} of a function with its own rule depends on an array that it captures, whose "
        "gradient is being taken. Pass that as an argument",
        result);
  }
  if (std::ranges::none_of(arguments, is_traced<Array>)) return results;
  Derivation step(inputs);
  for (const Array& x : arguments) step.keep(x);
  step.keep_result();
  step.finish_together(results, [rule = std::move(rule), taken = static_cast<int>(arguments.size()),
                                 given = static_cast<int>(results.size())](Pullback& back) {
    pull_by_rule(back, rule, taken, given);
  });
  return results;
}

}  // namespace kiln::transforms
