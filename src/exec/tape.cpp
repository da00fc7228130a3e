#include "exec/tape.h"

#include "exec/evaluate.h"
#include "exec/segment.h"

namespace kiln {

int Marks::position_of(const Array& x, const Tape& tape) const {
  for (const Place& place : places_of(x)) {
    if (place.tape.get() == &tape) return place.position;
  }
  return Tape::absent;
}

uint32_t Marks::new_key() {
  if (free_keys.empty()) {
    by_key.emplace_back();
    free_keys.reserve(by_key.capacity());  // Closing must not fail.
    return static_cast<uint32_t>(by_key.size() - 1);
  }
  const uint32_t key = free_keys.back();
  free_keys.pop_back();
  return key;
}

void Marks::close(Tape& tape) {
  if (!std::exchange(tape.is_open, false)) return;
  for (const Tape::Entry& entry : tape.entries) {
    if (entry.key == 0) continue;
    Mark& mark = by_key[entry.key];
    std::erase_if(mark.places, [&](const Place& place) { return place.tape.get() == &tape; });
    if (!mark.places.empty()) continue;
    // A node that was written in place has a later key by now.
    uint32_t key = entry.key;
    if (const NodeRef node = mark.node.lock()) node->trace.compare_exchange_strong(key, 0);
    mark = {};
    free_keys.push_back(entry.key);
  }
  if (is_recording()) return;
  by_key.resize(1);
  free_keys.clear();
}

Marks& marks() {
  static auto* const all = new Marks;
  return *all;
}

Array evaluated_copy(const Array& x) {
  Array own = copy(x);
  evaluate(own, "a gradient needs it, and the program can change its memory");
  return own;
}

void vacate_tapes(const Storage& storage) {
  const NoGradScope no_grad;
  std::vector<Array> traced;
  std::vector<std::pair<std::shared_ptr<Held>, Array>> constants;
  {
    const std::lock_guard lock(marks().mutex);
    if (marks().tapes.empty()) return;
    forget_all_recipes();
    const auto graph_lock = lock_graph();
    for (const NodeRef& leaf : leaves_of(storage)) {
      if (leaf->trace != 0) traced.emplace_back(leaf);
    }
    const auto consider = [&](const auto& owner, const std::unique_ptr<Held>& held) {
      const Node* node = held ? held->array().node().get() : nullptr;
      if (node != nullptr && node->storage.get() == &storage && node->trace == 0)
        constants.emplace_back(std::shared_ptr<Held>(owner, held.get()), held->array());
    };
    const Segment* seen = nullptr;
    for (const Tape* tape : marks().tapes) {
      for (const Tape::Entry& entry : tape->entries) {
        if (!entry.record) continue;
        for (const auto& held : entry.record->kept) consider(entry.record, held);
        const std::shared_ptr<Segment>& segment = entry.record->segment;
        if (!segment || std::exchange(seen, segment.get()) == segment.get()) continue;
        for (const Segment::Recipe& recipe : segment->recipes) consider(segment, recipe.given);
      }
    }
  }
  // A traced node moves to other memory. A constant may be the very array that is being exposed, so
  // it stays, and the step keeps a copy.
  for (const Array& x : traced) {
    Layout layout = layout_of(evaluated_copy(x));
    const auto lock = lock_graph();
    become_leaf(*x.node(), std::move(layout.storage), 0, layout.strides);
  }
  for (const auto& [held, x] : constants) {
    const Array own = evaluated_copy(x);
    const std::lock_guard lock(marks().mutex);
    held->modify([&](Array& kept) { kept = own; });
  }
}

}  // namespace kiln
