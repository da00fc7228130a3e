#include "ops/derivation.h"

#include "exec/call.h"
#include "exec/evaluate.h"
#include "exec/segment.h"
#include "ops/data/transposes.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/reduce.h"

namespace kiln {

using namespace ops;

namespace {

// The nodes of a lazy total that is given parts in memory, as shared weights are by each product.
constexpr int most_waiting = 8;

// A new node with the same elements, in the same memory if they have any. It needs a NoGradScope.
Array alias(const Array& x) {
  if (is_batched(x)) return examples_in(all_examples(x), batches_over(x));
  if (const auto layout = current_layout(x); layout && !x.node()->is_exposed && !has_recipe(x))
    return array_over(x.device(), x.type(), x.shape(), *layout);
  return map(identity_formula, x.type(), {&x});
}

bool has_gradient(const Array& x) { return is_floating(x.type()) && !x.is_empty(); }

}  // namespace

void pass_on(Pullback& back) { back.add(0, back.cotangent); }

// An element that any part uses is used.
std::optional<Array>& Pullback::total(int input) {
  const Sink& sink = sinks_[input];
  const bool is_whole = added_ == Masking::none || (*sink.total && *sink.masking == Masking::none);
  *sink.masking = is_whole ? Masking::none : std::max(*sink.masking, added_);
  return *sink.total;
}

Array Pullback::with_shared_examples(int input, const Array& x, int axis) const {
  Array shown = x;
  for (const BatchRef& batch : entry_->batches) {
    if (std::ranges::count(*inner_batches_, batch) == 0 ||
        std::ranges::count(sinks_[input].entry->batches, batch) > 0)
      continue;
    Shape shape = shown.shape();
    while (shape.size() < axis) shape = appended(shape, 1);
    shown = stack_of_examples(reshape(shown, shape), batch);
  }
  return shown;
}

void Pullback::add(int input, const Array& given) {
  const Tape::Entry& own = *sinks_[input].entry;
  Array part = given;
  for (const BatchRef& batch : *inner_batches_) {
    if (!varies_in(part, batch) || std::ranges::count(own.batches, batch) > 0) continue;
    part = reshape(sum(stack_of_examples(part, batch), axis_bit(given.rank())), given.shape());
  }
  AxisSet stretched = 0;
  for (int axis = 0; axis < part.rank(); ++axis) {
    if (part.size(axis) != extent_of(own.shape, axis)) stretched |= axis_bit(axis);
  }
  const Array fitted =
      reshape(cast(stretched == 0 ? part : sum(part, stretched), own.type), own.shape);
  std::optional<Array>& so_far = total(input);
  so_far = so_far ? *so_far + fitted : fitted;
  if (has_values_ && so_far->node()->weight > most_waiting &&
      (current_layout(part) || awaits_call(part)))
    evaluate(*so_far, "a gradient would keep all its parts alive");
}

// Finite elements stay, since the second derivative needs them where a cotangent happens to be 0.
Array Pullback::guarded(const Array& x, AxisSet axes) const {
  if (!is_masked()) return x;
  const Array is_used = axes == 0 ? cotangent : any(cotangent, axes);
  return select(logical_or(is_used, is_finite(x)), x, scalar_like(x, 0));
}

Array Pullback::contracted(const Array& factor,
                           const std::function<Array(const Array&, const Array&)>& multiply,
                           const std::function<Array(const Array&)>& used) {
  has_contracted_ = true;
  if (masking_ != Masking::unselected || !has_values_) return multiply(cotangent, factor);
  const Array is_tame = is_finite(factor);
  // Under vmap, each example would get its own copy of a shared factor.
  if (used && factor.device().target().kind == TargetKind::gpu && !is_batched(cotangent)) {
    return multiply(cotangent,
                    select(logical_or(is_tame, used(cotangent)), factor, scalar_like(factor, 0)));
  }
  Array plain = multiply(cotangent, factor);
  if (first_element(all(all_examples(is_tame), every_axis)).real != 0) return plain;
  const Array spoilers = multiply(cast(cast(cotangent, DType::b8), cotangent.type()),
                                  cast(is_zero(is_tame), factor.type()));
  return select(less(scalar_like(spoilers, 0.5), spoilers), plain,
                multiply(cotangent, select(is_tame, factor, scalar_like(factor, 0))));
}

Derivation::Derivation(std::span<const Array* const> inputs) : record_(std::make_shared<Record>()) {
  if (open_segment() != nullptr) record_->segment = detail::segment_of_thread();
  const std::lock_guard lock(marks().mutex);
  for (size_t input = 0; input < inputs.size(); ++input) {
    for (const Marks::Place& place : marks().places_of(*inputs[input])) {
      auto own = std::ranges::find(sources_, place.tape, &Sources::tape);
      if (own == sources_.end())
        own = sources_.insert(own, {place.tape, std::vector(inputs.size(), Tape::absent)});
      own->positions[input] = place.position;
    }
  }
}

bool Derivation::traces(int input) const {
  return std::ranges::any_of(
      sources_, [&](const Sources& own) { return own.positions[input] != Tape::absent; });
}

void Derivation::keep(const Array& array, bool is_needed) {
  record_->kept.emplace_back();
  if (is_needed) keep_in(static_cast<int>(record_->kept.size() - 1), array);
}

void Derivation::keep_in(int slot, const Array& array) {
  if (const int recipe = record_->segment ? want_recipe(all_examples(array)) : -1; recipe >= 0) {
    Record::Forgotten forgotten = {slot, recipe, batches_over(array)};
    const std::lock_guard lock(marks().mutex);
    for (const auto& [tape, position] : marks().places_of(array))
      forgotten.places.emplace_back(tape, position);
    return record_->forgotten.push_back(std::move(forgotten));
  }
  if (array.node()->is_exposed) evaluate(array, "it reads memory that the program can change");
  // Nothing traced lies in exposed memory, so the copy loses no trace.
  auto held = std::make_unique<Held>(array.node()->is_exposed ? evaluated_copy(array) : array);
  const std::lock_guard lock(marks().mutex);
  record_->kept[slot] = std::move(held);
}

void Derivation::finish_together(std::span<Array> results, Rule rule) {
  if (std::ranges::none_of(results, has_gradient)) return;
  for (Array& result : results) {
    // Marking a node that others hold would trace them too.
    if (has_gradient(result) && (result.node().use_count() > 1 || result.node()->is_exposed))
      result = alias(result);
  }
  const size_t first_slot = record_->kept.size();
  if (keeps_result_) record_->kept.resize(first_slot + results.size());
  record_->rule = std::move(rule);
  record_->results = static_cast<int>(results.size());
  {
    Marks& all = marks();
    const std::lock_guard lock(all.mutex);
    for (const Array& result : results) {
      uint32_t key = 0;
      for (auto& [tape, positions] : sources_) {
        if (!tape->is_open) continue;
        if (key == 0 && has_gradient(result)) key = all.new_key();
        tape->entries.push_back({&result == results.data() ? record_ : nullptr,
                                 std::exchange(positions, {}), key, result.type(), result.shape(),
                                 batches_over(result)});
        if (key == 0) continue;
        all.by_key[key].node = result.node();
        all.by_key[key].places.push_back({tape, static_cast<int>(tape->entries.size() - 1)});
      }
      if (has_gradient(result)) result.node()->trace = key;
    }
  }
  for (size_t slot = first_slot; slot < record_->kept.size(); ++slot)
    keep_in(static_cast<int>(slot), results[slot - first_slot]);
}

Array examples_of_stack(const Array& stack, const BatchRef& batch) {
  if (!is_traced(stack)) return examples_in(stack, batch);
  Derivation step({&stack});
  return step.finish(examples_in(stack, batch), [batch](Pullback& back) {
    back.add(0, stack_of_examples(back.cotangent, batch));
  });
}

Array stack_of_examples(const Array& x, const BatchRef& batch) {
  if (!varies_in(x, batch)) return broadcast(x, appended(x.shape(), batch->size));
  // The stack may be an argument of the vmap, whose trace is not this array's.
  if (!is_traced(x)) return stop_gradient(stack_of(x, batch, x.rank()));
  Derivation step({&x});
  return step.finish(stack_of(x, batch, x.rank()), [batch](Pullback& back) {
    if (std::ranges::count(*back.inner_batches_, batch) == 0) back.inner_batches_->push_back(batch);
    back.add(0, examples_of_stack(back.cotangent, batch));
  });
}

Array stop_gradient(const Array& x) {
  if (!is_traced(x)) return x;
  const NoGradScope no_grad;
  return alias(x);
}

Array with_gradient_of(const Array& smooth, const Array& value) {
  return is_traced(smooth) ? Derivation({&smooth}).finish(value, pass_on) : value;
}

}  // namespace kiln
