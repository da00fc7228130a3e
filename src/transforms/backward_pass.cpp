#include "transforms/backward_pass.h"

#include "exec/evaluate.h"
#include "exec/segment.h"
#include "ops/maths/maths.h"

namespace kiln {
namespace {

// Ones with the same trace, so that the work is dropped before it has run. Zeros would be taken for
// elements that are left out.
Array without_its_work(const Array& x) {
  const Array stack = all_examples(x);
  if (stack.node()->weight == 1) return x;
  const Array ones = constant(x.device(), Scalar::of(1, x.type()), stack.shape());
  return with_gradient_of(x, examples_in(ones, batches_over(x)));
}

}  // namespace

BackwardPass::BackwardPass(Tape& tape, Pass kind)
    : tape_(tape), kind_(kind), totals_(tape.entries.size()), maskings_(tape.entries.size()) {}

void BackwardPass::seed(int position, const Array& cotangent) {
  std::optional<Array>& total = totals_[position];
  total = total ? ops::operator+(*total, cotangent) : cotangent;
}

std::vector<std::optional<Array>> BackwardPass::run() {
  for (int position = static_cast<int>(totals_.size()) - 1; position >= 0; --position) {
    if (const Record* record = tape_.entries[position].record.get()) {
      if (record->segment != segment_) {
        values_.clear();
        segment_.reset();
      }
      run_rule(position);
    }
    if (kind_ == Pass::repeatable) continue;
    std::shared_ptr<Record> used;  // It dies outside the lock.
    const std::lock_guard lock(marks().mutex);
    used = std::move(tape_.entries.back().record);
    tape_.entries.pop_back();
  }
  return std::move(totals_);
}

void BackwardPass::run_rule(int position) {
  const Tape::Entry& entry = tape_.entries[position];
  const Record& record = *entry.record;
  const std::span own = std::span(totals_).subspan(position, record.results);
  const auto used = std::ranges::find_if(own, [](const auto& total) { return total.has_value(); });
  const bool is_watched = std::ranges::max(entry.inputs) == Tape::absent;
  if (used == own.end() || is_watched) return;
  Pullback back(**used, maskings_[position + (used - own.begin())]);
  for (std::optional<Array>& total : own) {
    if (record.results > 1) back.cotangents_.push_back(total);
    total.reset();
  }
  back.entry_ = &entry;
  back.inner_batches_ = &inner_batches_;
  back.sinks_.resize(entry.inputs.size());
  for (size_t slot = 0; slot < entry.inputs.size(); ++slot) {
    if (const int input = entry.inputs[slot]; input != Tape::absent)
      back.sinks_[slot] = {&totals_[input], &maskings_[input], &tape_.entries[input]};
  }
  {
    const std::lock_guard lock(marks().mutex);
    for (const auto& held : record.kept)
      back.kept_.push_back(held ? std::optional(held->array()) : std::nullopt);
  }
  for (const Record::Forgotten& forgotten : record.forgotten)
    back.kept_[forgotten.slot] = recomputed(record, forgotten);
  back.has_values_ = kind_ != Pass::traced;
  record.rule(back);
  if (kind_ == Pass::traced) {
    for (const Pullback::Sink& sink : back.sinks_) {
      if (sink.total != nullptr && *sink.total) *sink.total = without_its_work(**sink.total);
    }
    return;
  }
  std::ranges::copy_if(entry.inputs, std::back_inserter(changed_),
                       [](int input) { return input != Tape::absent; });
  // Between products, the sums along rows are better left to fuse.
  if (back.has_contracted_) settle_small_totals();
}

// A bias's gradient would otherwise keep its layer's cotangent until the end of the pass.
void BackwardPass::settle_small_totals() {
  constexpr Index least_kept_elements = 1 << 16;
  constexpr Index small_ratio = 8;
  std::vector<Array> small;
  for (const int position : std::exchange(changed_, {})) {
    // What another tape hears of may never be needed.
    if (!totals_[position] || is_traced(*totals_[position])) continue;
    const Array total = all_examples(*totals_[position]);
    const Index kept = total.node()->source_elements;
    const auto is_same = [&](const Array& other) { return other.node() == total.node(); };
    if (total.node()->weight > 1 && !awaits_call(total) &&
        kept >= std::max(least_kept_elements, small_ratio * total.elements()) &&
        std::ranges::none_of(small, is_same))
      small.push_back(total);
  }
  evaluate(small, "a gradient would keep larger arrays alive");
}

Array BackwardPass::recomputed(const Record& record, const Record::Forgotten& forgotten) {
  if (segment_ != record.segment) {
    values_ = record.segment->recompute();
    segment_ = record.segment;
  }
  const Array value = examples_in(values_[forgotten.recipe]->array(), forgotten.batches);
  Derivation step(std::span<const Array* const>{});
  for (const auto& [weak, position] : forgotten.places) {
    std::shared_ptr<Tape> tape = weak.lock();
    if (tape && tape.get() != &tape_) step.sources_.push_back({std::move(tape), {position}});
  }
  // What the segment was given may have the trace of another array.
  return step.sources_.empty() && value.node()->trace == 0 ? value : step.finish(value, pass_on);
}

}  // namespace kiln
