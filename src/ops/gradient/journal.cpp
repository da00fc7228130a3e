// Each recording writes a journal of the steps that depend on what it watches. A node's `trace` is
// the key of a mark, which says where its step stands in each journal. Neither holds the node, so
// only what a rule keeps stays in memory, and assignment can still write in place.
#include <deque>

#include "base/error.h"
#include "graph/evaluate.h"
#include "ops/gradient/derivation.h"
#include "ops/gradient/gradient.h"
#include "ops/maths/maths.h"
#include "ops/maths/variants.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {

struct Record {
  DType type;
  Shape shape;
  Rule rule;
  // The graph treats these as the user's, so it evaluates them before what they read can change.
  std::vector<std::unique_ptr<Held>> kept;
};

struct Journal {
  struct Entry {
    std::shared_ptr<Record> record;
    std::vector<int> inputs;
    uint32_t key;
  };

  // The cotangents of the watched arrays, by position. It uses up the entries.
  std::vector<std::optional<Array>> run_backward(int root, Array seed);

  std::deque<Entry> entries;
  bool is_open = true;
};

namespace {

constexpr int absent = -1;
// The nodes of a lazy total that is given parts in memory, as shared weights are by each product.
constexpr int most_waiting = 8;

struct Place {
  std::shared_ptr<Journal> journal;
  int position;
};

struct Mark {
  std::weak_ptr<Node> node;
  std::vector<Place> places;
};

struct Marks {
  // It guards open journals and kept arrays too, and is taken before the graph's lock.
  std::mutex mutex;
  std::vector<Mark> by_key = std::vector<Mark>(1);  // Key 0 has no places.
  std::vector<uint32_t> free_keys;
  std::vector<Journal*> journals;  // The open ones.

  const std::vector<Place>& places_of(const Array& x) const {
    return by_key[x.node()->trace].places;
  }

  int position_of(const Array& x, const Journal& journal) const {
    for (const Place& place : places_of(x)) {
      if (place.journal.get() == &journal) return place.position;
    }
    return absent;
  }

  uint32_t new_key() {
    if (free_keys.empty()) {
      by_key.emplace_back();
      free_keys.reserve(by_key.capacity());  // Closing must not fail.
      return static_cast<uint32_t>(by_key.size() - 1);
    }
    const uint32_t key = free_keys.back();
    free_keys.pop_back();
    return key;
  }

  void close(Journal& journal) {
    if (!std::exchange(journal.is_open, false)) return;
    std::erase(journals, &journal);
    for (const Journal::Entry& entry : journal.entries) {
      Mark& mark = by_key[entry.key];
      std::erase_if(mark.places,
                    [&](const Place& place) { return place.journal.get() == &journal; });
      if (!mark.places.empty()) continue;
      // A node that was written in place has a later key by now.
      uint32_t key = entry.key;
      if (const NodeRef node = mark.node.lock()) node->trace.compare_exchange_strong(key, 0);
      mark = {};
      free_keys.push_back(entry.key);
    }
    if (!journals.empty()) return;
    by_key.resize(1);
    free_keys.clear();
  }
};

Marks& marks() {
  static auto* const all = new Marks;
  return *all;
}

// A new node with the same elements, in the same memory if they have any. It needs a Pause.
Array alias(const Array& x) {
  if (const auto layout = current_layout(x); layout && !x.node()->is_exposed)
    return array_over(x.device(), x.type(), x.shape(), *layout);
  return map(identity_formula, x.type(), {&x});
}

Array evaluated_copy(const Array& x) {
  Array own = copy(x);
  evaluate(own, "a gradient needs it, and the program can change its memory");
  return own;
}

void pass_on(Pullback& back) { back.add(0, back.cotangent); }

}  // namespace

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
  if (so_far->node()->weight > most_waiting && current_layout(part))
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
    for (const Place& place : marks().places_of(*inputs[input])) {
      auto own = std::ranges::find(sources_, place.journal, &Sources::journal);
      if (own == sources_.end())
        own = sources_.insert(own, {place.journal, std::vector(inputs.size(), absent)});
      own->positions[input] = place.position;
    }
  }
}

bool Derivation::traces(int input) const {
  return std::ranges::any_of(sources_,
                             [&](const Sources& own) { return own.positions[input] != absent; });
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
  for (auto& [journal, positions] : sources_) {
    if (!journal->is_open) continue;
    if (key == 0) key = all.new_key();
    journal->entries.push_back({record_, std::move(positions), key});
    all.by_key[key].node = result.node();
    all.by_key[key].places.push_back({journal, static_cast<int>(journal->entries.size() - 1)});
  }
  result.node()->trace = key;
}

std::vector<std::optional<Array>> Journal::run_backward(int root, Array seed) {
  std::vector<std::optional<Array>> totals(entries.size());
  std::vector<Masking> maskings(entries.size());
  if (root != absent) totals[root] = std::move(seed);
  for (; !entries.empty(); entries.pop_back()) {
    const Entry& entry = entries.back();
    std::optional<Array>& own = totals[entries.size() - 1];
    const bool is_watched = std::ranges::max(entry.inputs) == absent;
    if (!own || is_watched) continue;
    Pullback back(*std::exchange(own, std::nullopt), maskings[entries.size() - 1]);
    for (const int input : entry.inputs) {
      back.sinks_.emplace_back();
      if (input != absent)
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

Recording::Recording() : journal_(std::make_shared<Journal>()) {
  install_tracer();
  const std::lock_guard lock(marks().mutex);
  marks().journals.push_back(journal_.get());
}

Recording::~Recording() {
  const std::lock_guard lock(marks().mutex);
  marks().close(*journal_);
}

Array Recording::watch(const Array& argument) {
  if (!journal_->is_open) fail(Error::argument, "the recording is over");
  if (!is_floating(argument.type())) {
    fail(Error::type, "argument {} is {}, but only floating arrays have gradients", watched_.size(),
         argument);
  }
  Derivation step({&argument});
  auto own = std::ranges::find(step.sources_, journal_, &Derivation::Sources::journal);
  if (own != step.sources_.end()) step.sources_.erase(own);
  step.sources_.push_back({journal_, {absent}});
  // Left lazy, a parameter would be computed again, with all its updates, at each step of training.
  evaluate(argument, "a gradient is taken with respect to it");
  Array variable =
      step.finish(argument.node()->is_exposed ? evaluated_copy(argument) : argument, pass_on);
  const std::lock_guard lock(marks().mutex);
  watched_.push_back({&argument.device(), argument.type(), argument.shape(),
                      marks().position_of(variable, *journal_)});
  return variable;
}

std::vector<Array> Recording::gradients(const Array& value) {
  if (!journal_->is_open) fail(Error::argument, "the recording is over");
  if (!is_real_floating(value.type()))
    fail(Error::type, "the function gave {}, but must give a real floating number", value);
  if (value.elements() != 1)
    fail(Error::size, "the function gave {}, but must give one element, such as a sum", value);
  int root = absent;
  {
    // From here on, only the recordings around this one hear of the work.
    const std::lock_guard lock(marks().mutex);
    root = marks().position_of(value, *journal_);
    marks().close(*journal_);
  }
  const std::vector<std::optional<Array>> totals = journal_->run_backward(
      root, constant(value.device(), Scalar::of(1, value.type()), value.shape()));
  std::vector<Array> results;
  for (const auto& [device, type, shape, position] : watched_) {
    const bool matters = position != absent && totals[position];
    results.push_back(matters ? *totals[position] : constant(*device, {type}, shape));
  }
  return results;
}

Array stop_gradient(const Array& x) {
  if (!is_traced(x)) return x;
  const Pause pause;
  return alias(x);
}

Array with_gradient_of(const Array& smooth, const Array& value) {
  return is_traced(smooth) ? Derivation({&smooth}).finish(value, pass_on) : value;
}

void vacate(const Storage& storage) {
  const Pause pause;
  std::vector<Array> traced;
  std::vector<std::pair<std::shared_ptr<Held>, Array>> constants;
  {
    const std::lock_guard lock(marks().mutex);
    if (marks().journals.empty()) return;
    const auto graph_lock = lock_graph();
    for (const NodeRef& leaf : leaves_of(storage)) {
      if (leaf->trace != 0) traced.emplace_back(leaf);
    }
    for (const Journal* journal : marks().journals) {
      for (const Journal::Entry& entry : journal->entries) {
        for (const auto& held : entry.record->kept) {
          const Node* node = held ? held->array().node().get() : nullptr;
          if (node != nullptr && node->storage.get() == &storage && node->trace == 0)
            constants.emplace_back(std::shared_ptr<Held>(entry.record, held.get()), held->array());
        }
      }
    }
  }
  // A traced node moves to other memory. A constant may be the very array that is being exposed, so
  // it stays, and the step keeps a copy.
  for (const Array& x : traced) {
    Layout layout = layout_of(evaluated_copy(x));
    const auto lock = lock_graph();
    become_leaf(*x.node(), std::move(layout.storage), 0, std::move(layout.strides));
  }
  for (const auto& [held, x] : constants) {
    const Array own = evaluated_copy(x);
    const std::lock_guard lock(marks().mutex);
    held->modify([&](Array& kept) { kept = own; });
  }
}

}  // namespace kiln::ops
