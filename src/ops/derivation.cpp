#include "ops/derivation.h"

#include "exec/call.h"
#include "exec/evaluate.h"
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
  if (const auto layout = current_layout(x); layout && !x.node()->is_exposed)
    return array_over(x.device(), x.type(), x.shape(), *layout);
  return map(identity_formula, x.type(), {&x});
}

}  // namespace

void pass_on(Pullback& back) { back.add(0, back.cotangent); }

// An element that any part uses is used.
std::optional<Array>& Pullback::total(int input) {
  const Sink& sink = sinks_[input];
  const bool is_whole = added_ == Masking::none || (*sink.total && *sink.masking == Masking::none);
  *sink.masking = is_whole ? Masking::none : std::max(*sink.masking, added_);
  return *sink.total;
}

void Pullback::add(int input, const Array& part) {
  const Record* record = sinks_[input].record;
  AxisSet stretched = 0;
  for (int axis = 0; axis < part.rank(); ++axis) {
    if (part.size(axis) != extent_of(record->shape, axis)) stretched |= axis_bit(axis);
  }
  const Array fitted =
      reshape(cast(stretched == 0 ? part : sum(part, stretched), record->type), record->shape);
  std::optional<Array>& so_far = total(input);
  so_far = so_far ? *so_far + fitted : fitted;
  if (so_far->node()->weight > most_waiting && (current_layout(part) || awaits_call(part)))
    evaluate(*so_far, "a gradient would keep all its parts alive");
}

// Finite elements stay, since the second derivative needs them where a cotangent happens to be 0.
Array Pullback::guarded(const Array& x, AxisSet axes) const {
  if (!is_masked()) return x;
  const Array is_used = axes == 0 ? cotangent : any(cotangent, axes);
  return select(logical_or(is_used, is_finite(x)), x, scalar_like(x, 0));
}

Array Pullback::contracted(const Array& factor,
                           const std::function<Array(const Array&, const Array&)>& multiply) const {
  Array plain = multiply(cotangent, factor);
  if (masking_ != Masking::unselected) return plain;
  const Array is_tame = is_finite(factor);
  if (first_element(all(is_tame, every_axis)).real != 0) return plain;
  const Array spoilers = multiply(cast(cast(cotangent, DType::b8), cotangent.type()),
                                  cast(is_zero(is_tame), factor.type()));
  return select(less(scalar_like(spoilers, 0.5), spoilers), plain,
                multiply(cotangent, select(is_tame, factor, scalar_like(factor, 0))));
}

Derivation::Derivation(std::span<const Array* const> inputs) : record_(std::make_shared<Record>()) {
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
  std::unique_ptr<Held>& slot = record_->kept.emplace_back();
  if (!is_needed) return;
  if (array.node()->is_exposed) evaluate(array, "it reads memory that the program can change");
  // Nothing traced lies in exposed memory, so the copy loses no trace.
  slot = std::make_unique<Held>(array.node()->is_exposed ? evaluated_copy(array) : array);
}

void Derivation::finish_in_place(Array& result, Rule rule) {
  if (result.is_empty()) return;
  // Marking a node that others hold would trace them too.
  if (result.node().use_count() > 1 || result.node()->is_exposed) result = alias(result);
  if (keeps_result_) keep(result);
  record_->type = result.type();
  record_->shape = result.shape();
  record_->rule = std::move(rule);

  Marks& all = marks();
  const std::lock_guard lock(all.mutex);
  uint32_t key = 0;
  for (auto& [tape, positions] : sources_) {
    if (!tape->is_open) continue;
    if (key == 0) key = all.new_key();
    tape->entries.push_back({record_, std::move(positions), key});
    all.by_key[key].node = result.node();
    all.by_key[key].places.push_back({tape, static_cast<int>(tape->entries.size() - 1)});
  }
  result.node()->trace = key;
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
