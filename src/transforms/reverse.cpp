#include "transforms/reverse.h"

#include "base/error.h"
#include "exec/evaluate.h"
#include "transforms/primitive_rules.h"

namespace kiln {

std::vector<std::optional<Array>> Recording::run_backward(int root, Array seed) {
  auto& entries = tape_->entries;
  std::vector<std::optional<Array>> totals(entries.size());
  std::vector<Masking> maskings(entries.size());
  if (root != Tape::absent) totals[root] = std::move(seed);
  for (; !entries.empty(); entries.pop_back()) {
    const Tape::Entry& entry = entries.back();
    std::optional<Array>& own = totals[entries.size() - 1];
    const bool is_watched = std::ranges::max(entry.inputs) == Tape::absent;
    if (!own || is_watched) continue;
    Pullback back(*std::exchange(own, std::nullopt), maskings[entries.size() - 1]);
    for (const int input : entry.inputs) {
      back.sinks_.emplace_back();
      if (input != Tape::absent)
        back.sinks_.back() = {&totals[input], &maskings[input], entries[input].record.get()};
    }
    {
      const std::lock_guard lock(marks().mutex);
      for (const auto& held : entry.record->kept)
        back.kept_.push_back(held ? std::optional(held->array()) : std::nullopt);
    }
    entry.record->rule(back);
  }
  return totals;
}

Recording::Recording() : tape_(std::make_shared<Tape>(Tape{primitive_rules()})) {
  const std::lock_guard lock(marks().mutex);
  marks().tapes.push_back(tape_.get());
}

Recording::~Recording() {
  const std::lock_guard lock(marks().mutex);
  marks().close(*tape_);
}

Array Recording::watch(const Array& argument) {
  if (!tape_->is_open) fail(Error::argument, "the recording is over");
  if (!is_floating(argument.type())) {
    fail(Error::type, "argument {} is {}, but only floating arrays have gradients", watched_.size(),
         argument);
  }
  Derivation step({&argument});
  auto own = std::ranges::find(step.sources_, tape_, &Derivation::Sources::tape);
  if (own != step.sources_.end()) step.sources_.erase(own);
  step.sources_.push_back({tape_, {Tape::absent}});
  // Left lazy, a parameter would be computed again, with all its updates, at each step of training.
  evaluate(argument, "a gradient is taken with respect to it");
  Array variable =
      step.finish(argument.node()->is_exposed ? evaluated_copy(argument) : argument, pass_on);
  const std::lock_guard lock(marks().mutex);
  watched_.push_back({&argument.device(), argument.type(), argument.shape(),
                      marks().position_of(variable, *tape_)});
  return variable;
}

std::vector<Array> Recording::gradients(const Array& value) {
  if (!tape_->is_open) fail(Error::argument, "the recording is over");
  if (!is_real_floating(value.type()))
    fail(Error::type, "the function gave {}, but must give a real floating number", value);
  if (value.elements() != 1)
    fail(Error::size, "the function gave {}, but must give one element, such as a sum", value);
  int root = Tape::absent;
  {
    // From here on, only the recordings around this one hear of the work.
    const std::lock_guard lock(marks().mutex);
    root = marks().position_of(value, *tape_);
    marks().close(*tape_);
  }
  const std::vector<std::optional<Array>> totals =
      run_backward(root, constant(value.device(), Scalar::of(1, value.type()), value.shape()));
  std::vector<Array> results;
  for (const auto& [device, type, shape, position] : watched_) {
    const bool matters = position != Tape::absent && totals[position];
    results.push_back(matters ? *totals[position] : constant(*device, {type}, shape));
  }
  return results;
}

}  // namespace kiln
