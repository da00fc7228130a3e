#include "transforms/reverse.h"

#include "base/error.h"
#include "exec/evaluate.h"
#include "transforms/primitive_rules.h"

namespace kiln {

Recording::Recording() : tape_(std::make_shared<Tape>(Tape{primitive_rules()})) {
  const std::lock_guard lock(marks().mutex);
  marks().tapes.push_back(tape_.get());
}

Recording::~Recording() {
  const std::lock_guard lock(marks().mutex);
  marks().close(*tape_);
  std::erase(marks().tapes, tape_.get());
}

Array Recording::watch(const Array& argument) {
  // Left lazy, a parameter would be computed again, with all its updates, at each step of training.
  if (is_floating(argument.type())) evaluate(argument, "a gradient is taken with respect to it");
  return watch_lazily(argument);
}

Array Recording::watch_lazily(const Array& argument) {
  if (!tape_->is_open) fail(Error::argument, "the recording is over");
  if (!is_floating(argument.type())) {
    fail(Error::type, "argument {} is {}, but only floating arrays have gradients", watched_.size(),
         argument);
  }
  Derivation step({&argument});
  auto own = std::ranges::find(step.sources_, tape_, &Derivation::Sources::tape);
  if (own != step.sources_.end()) step.sources_.erase(own);
  step.sources_.push_back({tape_, {Tape::absent}});
  Array variable =
      step.finish(argument.node()->is_exposed ? evaluated_copy(argument) : argument, pass_on);
  const std::lock_guard lock(marks().mutex);
  watched_.push_back({&argument.device(), argument.type(), argument.shape(),
                      marks().position_of(variable, *tape_)});
  return variable;
}

void Recording::finish(std::span<const Array> results) {
  if (!tape_->is_open) fail(Error::argument, "the recording is over");
  // From here on, only the recordings around this one hear of the work.
  const std::lock_guard lock(marks().mutex);
  for (const Array& x : results)
    results_.push_back({&x.device(), x.type(), x.shape(), marks().position_of(x, *tape_)});
  marks().close(*tape_);
}

Arrays Recording::pull_back(std::span<const std::optional<Array>> cotangents, Pass kind) {
  if (tape_->is_open || is_spent_) bug("a tape cannot be run backwards now");
  if (cotangents.size() != results_.size()) {
    fail(Error::argument, "there are {} cotangents, but the function gave {} arrays",
         cotangents.size(), results_.size());
  }
  BackwardPass pass(*tape_, kind);
  for (size_t slot = 0; slot < results_.size(); ++slot) {
    const auto& [device, type, shape, position] = results_[slot];
    if (!cotangents[slot] || !is_floating(type)) continue;
    const Array& given = *cotangents[slot];
    if (given.type() != type || given.shape() != shape || &given.device() != device) {
      fail(given.type() != type     ? Error::different_types
           : given.shape() != shape ? Error::size
                                    : Error::device,
           "cotangent {} is {} on {}, but must be like its result, {}{} on {}", slot, given,
           given.device(), type, shape, *device);
    }
    if (position != Tape::absent) pass.seed(position, given);
  }
  if (kind != Pass::repeatable) is_spent_ = true;
  const std::vector<std::optional<Array>> totals = pass.run();
  Arrays gradients;
  for (const auto& [device, type, shape, position] : watched_) {
    const bool matters = position != Tape::absent && totals[position];
    gradients.push_back(matters ? *totals[position] : constant(*device, {type}, shape));
  }
  return gradients;
}

Arrays Recording::gradients(const Array& value) {
  if (!is_real_floating(value.type()))
    fail(Error::type, "the function gave {}, but must give a real floating number", value);
  if (value.elements() != 1)
    fail(Error::size, "the function gave {}, but must give one element, such as a sum", value);
  finish({&value, 1});
  const std::optional one = constant(value.device(), Scalar::of(1, value.type()), value.shape());
  return pull_back({&one, 1}, Pass::last);
}

Index Recording::largest_step() const {
  Index largest = 1;
  for (const Tape::Entry& entry : tape_->entries)
    largest = std::max(largest, element_count(entry.shape));
  return largest;
}

bool is_recording() {
  const std::lock_guard lock(marks().mutex);
  return marks().is_recording();
}

}  // namespace kiln
