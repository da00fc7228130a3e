#include "transforms/primitive_rules.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/transposes.h"
#include "ops/derivation.h"
#include "ops/maths/maths.h"
#include "ops/maths/partials.h"
#include "ops/reduce/scan.h"

namespace kiln {
namespace {

using namespace ops;

using Inputs = std::span<const Array* const>;
using Region = std::vector<Slice>;

Array of_map(Array result, const Formula& formula, Inputs inputs) {
  std::vector<DType> types;
  for (const Array* input : inputs) types.push_back(input->type());
  Derivation step(inputs);
  std::vector<const Partial*> partials(inputs.size());
  std::vector<bool> is_needed(inputs.size());
  for (int input = 0; input < std::ssize(inputs); ++input) {
    if (!step.traces(input)) continue;
    const Partial* partial = partial_of(formula, types, result.type(), input);
    if (partial == nullptr) refuse_gradient(*inputs[input], formula.name);
    if (partial->is_zero) continue;
    partials[input] = partial;
    for (const int operand : partial->needed) is_needed[operand] = true;
  }
  if (std::ranges::count(partials, nullptr) == std::ssize(partials)) return result;
  for (size_t input = 0; input < inputs.size(); ++input)
    step.keep(*inputs[input], is_needed[input]);
  const Masking masking =
      std::string_view(formula.name) == "select" ? Masking::unselected : Masking::unused;
  return step.finish(std::move(result), [partials, types, masking](Pullback& back) {
    for (int input = 0; input < std::ssize(partials); ++input) {
      const Partial* partial = partials[input];
      if (partial == nullptr || !back.wants(input)) continue;
      back.mask(partial->chooses ? masking : Masking::none);
      const Formula& slope = back.is_masked() ? partial->masked : partial->formula;
      std::vector<const Array*> operands = {&back.cotangent};
      for (const int operand : partial->needed) operands.push_back(&back.kept(operand));
      back.add(input, partial->is_identity ? back.cotangent
                                           : map_many(slope, widened(types[input]), operands));
    }
  });
}

Array of_gather(Array result, const Array& x, int axis, const Array& positions) {
  if (!is_traced(x)) return result;
  Derivation step({&x});
  step.keep(positions);
  return step.finish(std::move(result), [axis, source = x.shape()](Pullback& back) {
    back.mask();
    const auto shown = [&](const Array& own) {
      return back.with_shared_examples(0, own, back.cotangent.rank());
    };
    back.add(0, transposed_gather(shown(back.cotangent), source, axis, shown(back.kept(0))));
  });
}

// For each element, the product of all the others. Nothing is divided, so zeros need no care.
Array other_factors(Array x, AxisSet axes) {
  Array others = scalar_like(x, 1);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!contains(axes, axis)) continue;
    others = others * cumulative_before(Combine::product, x, axis) *
             flip(cumulative_before(Combine::product, flip(x, axis), axis), axis);
    x = reduce(Combine::product, x, axis_bit(axis));
  }
  return others;
}

// By position, since a lazy sum that is computed twice may differ from itself in the last bit.
Array is_extreme(Combine combine, const Array& x, AxisSet axes) {
  const Shape row = collapsed(x.shape(), ~axes);
  const Array labels =
      iota(x.device(), element_count(row) < UINT32_MAX ? DType::u32 : DType::u64, row);
  const Combine finder =
      combine == Combine::min ? Combine::last_min_label : Combine::first_max_label;
  const NoGradScope no_grad;
  return equal(labels, reduce_labelled(finder, x, labels, axes).second);
}

Array of_reduction(Array result, Combine combine, const Array& x, AxisSet axes) {
  if (!is_floating(result.type())) return result;
  Derivation step({&x});
  step.keep(x, combine != Combine::sum);
  return step.finish(std::move(result), [combine, axes, shape = x.shape()](Pullback& back) {
    const Array& g = back.cotangent;
    if (combine == Combine::sum) return back.add(0, broadcast(g, shape));
    if (combine == Combine::product)
      return back.add(0, g * back.guarded(conjugate(other_factors(back.kept(0), axes))));
    back.mask();
    back.add(0, select(is_extreme(combine, back.kept(0), axes), g, scalar_like(g, 0)));
  });
}

// The cotangent of such a part is written in place, so that a loop over n columns costs n columns.
// Larger ones are lazy, and fuse.
bool is_small_part(const Shape& part, const Shape& whole) {
  return element_count(part) <= element_count(whole) / 8;
}

std::optional<Region> as_region(const Shape& shape, const std::vector<AxisMap>& axes) {
  if (std::ssize(axes) != shape.size()) return std::nullopt;
  Region region;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const auto [along, factor] = axes[axis].steps[0];
    if (!axes[axis].is_movable() || along != axis || factor == 0) return std::nullopt;
    region.push_back({axes[axis].offset, shape[axis], factor});
  }
  return region;
}

Array evaluated(Array x) {
  evaluate(x, "a gradient is gathered in place");
  return x;
}

void add_in_place(std::optional<Array>& total, const Shape& shape, const Region& region,
                  Array part) {
  if (total) {
    part = evaluated(slice(evaluated(*total), region) + part);
  } else {
    total = constant(part.device(), {part.type()}, shape);
  }
  overwrite(*total, region, part);
}

void pull_overwrite(Pullback& back, const Region& region) {
  Array& g = back.cotangent;
  Shape part = g.shape();
  std::vector<AxisMap> axes;
  for (int axis = 0; axis < g.rank(); ++axis) {
    part[axis] = region[axis].count;
    axes.push_back(AxisMap::from(axis, region[axis].first, region[axis].step));
  }
  const bool is_in_place = back.wants(0) && is_small_part(part, g.shape());
  if (back.wants(1))
    back.add(1, is_in_place ? evaluated(copy(slice(evaluated(g), region))) : slice(g, region));
  if (!back.wants(0) || part == g.shape()) return;
  back.mask();
  const Array zero = scalar_like(g, 0);
  if (is_in_place) {
    overwrite(g, region, zero);
    return back.add(0, g);
  }
  const Array ones = constant(g.device(), Scalar::of_integer(1, DType::u32), part);
  back.add(0, select(is_zero(transposed_view(ones, g.shape(), axes)), g, zero));
}

// Of the values for one place only one lands, and the gradient must know which. The rest get -1.
Array without_repeats(const Array& offsets, Index places) {
  const Array numbers = iota(offsets.device(), index_type(offsets.elements()), offsets.shape());
  Array winners = allocate(offsets.device(), numbers.type(), {places});
  scatter(winners, offsets, numbers);
  return evaluated(
      select(equal(gather(winners, 0, offsets), numbers), offsets, integer_like(offsets, -1)));
}

void pull_scatter(Pullback& back) {
  Array& g = back.cotangent;
  const Array& offsets = back.kept(0);
  const Array zero = scalar_like(g, 0);
  back.mask();
  if (back.wants(1)) {
    const Array read = select(less(offsets, integer_like(offsets, 0)), zero,
                              gather(laid_along(g, 0, 1), 0, offsets));
    back.add(1, back.wants(0) ? evaluated(read) : read);
  }
  if (!back.wants(0)) return;
  scatter(g, offsets, zero);
  back.add(0, g);
}

// The user's pointer would go on to show, and could change, what the gradient depends on.
void require_concealed(const Array& target, const Array& values) {
  const auto storage = storage_of(target);
  if (storage && target.node()->is_exposed)
    refuse_gradient(values, "assignment to memory whose address the program has");
}

class Rules final : public Tracer {
  Array made(Array result, const Operation& operation, Inputs inputs) override {
    switch (operation.kind) {
      case Kind::map: return of_map(std::move(result), *operation.formula, inputs);
      case Kind::gather:
        return of_gather(std::move(result), *inputs[0], std::countr_zero(operation.axes),
                         *inputs[1]);
      case Kind::reduce:
        return of_reduction(std::move(result), operation.combine, *inputs[0], operation.axes);
      // `cumulative` has the rule for scans.
      default: refuse_gradient(*inputs[0], "a bare scan");
    }
  }

  Array view(const Array& x, const Shape& shape, const std::vector<AxisMap>& axes) override {
    Derivation step({&x});
    return step.finish(kiln::view(x, shape, axes), [axes, source = x.shape()](Pullback& back) {
      const Shape& part = back.cotangent.shape();
      if (element_count(part) != element_count(source) ||
          !std::ranges::all_of(axes, &AxisMap::is_movable))
        back.mask();
      if (const auto region = as_region(part, axes); region && is_small_part(part, source))
        return add_in_place(back.total(0), source, *region, back.cotangent);
      back.add(0, transposed_view(back.cotangent, source, axes));
    });
  }

  Array reshape(const Array& x, const Shape& shape) override {
    // Undoing a reshape takes no step, so patterns see what they would without a gradient.
    auto lock = lock_graph();
    if (const Node& node = *x.node(); node.operation.kind == Kind::reshape &&
                                      node.inputs[0]->shape == shape && node.inputs[0]->trace != 0)
      return Array(node.inputs[0]);
    lock.unlock();
    Derivation step({&x});
    return step.finish(kiln::reshape(x, shape), [source = x.shape()](Pullback& back) {
      back.add(0, kiln::reshape(back.cotangent, source));
    });
  }

  Array moved_to(Device& device, const Array& x) override {
    Derivation step({&x});
    return step.finish(kiln::moved_to(device, x), [home = &x.device()](Pullback& back) {
      back.add(0, kiln::moved_to(*home, back.cotangent));
    });
  }

  void overwrite(Array& target, std::span<const Slice> region, const Array& values) override {
    require_concealed(target, values);
    Derivation step({&target, &values});
    Rule rule = [own = Region(region.begin(), region.end())](Pullback& back) {
      pull_overwrite(back, own);
    };
    kiln::overwrite(target, region, values);
    step.finish_in_place(target, std::move(rule));
  }

  void scatter(Array& target, const Array& offsets, const Array& values) override {
    require_concealed(target, values);
    Derivation step({&target, &values});
    const Array used = step.traces(1) ? without_repeats(offsets, target.elements()) : offsets;
    step.keep(used);
    kiln::scatter(target, used, values);
    step.finish_in_place(target, pull_scatter);
  }
};

}  // namespace

Tracer& primitive_rules() {
  static Rules rules;
  return rules;
}

}  // namespace kiln
