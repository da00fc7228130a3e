#include "ops/network/steps.h"

#include "exec/tracing.h"
#include "graph/formula.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::ops {
namespace {

// Each is learnt from a node that is never evaluated, since names need not be unique.
struct KnownFormulas {
  explicit KnownFormulas(Device& device) {
    const Array x = constant(device, {DType::f32}, {});
    const Array t = constant(device, {DType::b8}, {});
    for (size_t name = 0; const Array& sample : {x + x,
                                                 x - x,
                                                 x * x,
                                                 x / x,
                                                 apply(ir::Op::exp, x),
                                                 apply(ir::Op::log, x),
                                                 apply(ir::Op::sqrt, x),
                                                 cast(x, DType::s32),
                                                 select(t, x, x),
                                                 less(x, x),
                                                 less_equal(x, x),
                                                 equal(x, x),
                                                 not_equal(x, x),
                                                 logical_and(t, t),
                                                 logical_or(t, t),
                                                 bit_and(t, t),
                                                 bit_or(t, t),
                                                 bit_xor(t, t),
                                                 nonzero(x),
                                                 is_zero(x),
                                                 copy(x)})
      formulas.at(name++) = sample.node()->operation.formula;
    counting = iota(device, DType::s32, {1}).node()->operation.generator;
  }

  std::array<const Formula*, Step::identity + 1> formulas{};
  const Generator* counting;
};

Step::Name name_of(const Operation& operation, const KnownFormulas& known) {
  switch (operation.kind) {
    case Kind::map: {
      const auto* found = std::ranges::find(known.formulas, operation.formula);
      return found == known.formulas.end()
                 ? Step::other
                 : static_cast<Step::Name>(found - known.formulas.begin());
    }
    case Kind::constant: return Step::constant;
    case Kind::generator: return operation.generator == known.counting ? Step::iota : Step::other;
    case Kind::view: return Step::view;
    case Kind::reshape: return Step::reshape;
    case Kind::reduce: return operation.combine == Combine::sum ? Step::sum : Step::other;
    case Kind::call:
    case Kind::product: return operation.transposes ? Step::product : Step::other;
    default: return Step::other;
  }
}

}  // namespace

Step::Step(const Array& x) : array(x) {
  static const KnownFormulas known(x.device());
  const auto lock = lock_graph();
  operation = x.node()->operation;
  name = name_of(operation, known);
  for (const NodeRef& input : x.node()->inputs) {
    if (input) inputs.emplace_back(input);
  }
}

bool Step::is_reshape() const {
  if (name != view || array.elements() != inputs[0].elements()) return name == reshape;
  for (int last = -1, axis = 0; axis < inputs[0].rank(); ++axis) {
    const AxisMap& map = operation.view[axis];
    if (inputs[0].size(axis) == 1) continue;
    const auto [own, factor] = map.steps[0];
    if (!map.is_movable() || factor != 1 || std::exchange(last, own) >= own ||
        array.size(own) != inputs[0].size(axis))
      return false;
  }
  return true;
}

// An array with a rule of its own is an identity that, unlike a copy, is no work.
bool Step::has_usual_derivative() const {
  if (is_traced(array) != std::ranges::any_of(inputs, is_traced<Array>)) return false;
  return !is_traced(array) || name != identity || array.node()->is_work ||
         array.shape() != inputs[0].shape();
}

}  // namespace kiln::ops
