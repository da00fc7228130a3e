#include "ops/linear/narrow_factors.h"

#include "ops/network/steps.h"

namespace kiln::ops {
namespace {

bool is_stored(const Step& step) {
  if (moves_elements(step.operation.kind)) return is_stored(Step(step.inputs[0]));
  return step.operation.kind == Kind::leaf;
}

std::optional<Array> unconverted(const Step& step) {
  if (step.name == Step::cast) {
    const Array& source = step.inputs[0];
    const bool is_exact = (is_narrow_float(source.type()) || source.type() == DType::s8) &&
                          size_of(source.type()) < size_of(step.array.type());
    return is_exact && is_stored(Step(source)) ? std::optional(source) : std::nullopt;
  }
  if (!moves_elements(step.operation.kind)) return std::nullopt;
  const std::optional<Array> source = unconverted(Step(step.inputs[0]));
  if (!source) return std::nullopt;
  return step.name == Step::view ? view(*source, step.array.shape(), step.operation.view)
                                 : reshape(*source, step.array.shape());
}

}  // namespace

std::optional<NarrowFactor> narrow_source(const Array& factor, int depth_axis) {
  // A short expression, of enough elements to repay the search.
  constexpr int most_nodes = 12;
  constexpr Index least_elements = 1 << 12;
  const int nodes = factor.node()->weight;
  if (nodes == 1 || nodes > most_nodes || factor.elements() < least_elements ||
      widened(factor.type()) != DType::f32)
    return std::nullopt;
  const Step step(factor);
  if (auto source = unconverted(step)) return NarrowFactor{*std::move(source)};
  // A narrower product with the scale would be rounded, and a scaled sum is not.
  for (int slot = 0; slot < 2 && step.name == Step::mul && factor.type() == DType::f32; ++slot) {
    const Array& scale = step.inputs[1 - slot];
    if (step.inputs[slot].shape() != factor.shape() || scale.size(depth_axis) > 1) continue;
    if (auto source = unconverted(Step(step.inputs[slot])))
      return NarrowFactor{*std::move(source), scale};
  }
  return std::nullopt;
}

}  // namespace kiln::ops
