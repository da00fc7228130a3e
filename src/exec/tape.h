// Each recording writes a tape of the steps that depend on what it watches. A node's `trace` is
// the key of a mark, which says where its step stands in each tape. Neither holds the node, so
// only what a rule keeps stays in memory, and assignment can still write in place.
#pragma once

#include <deque>

#include "exec/tracing.h"

namespace kiln {

class Pullback;
// A step's derivative. It runs only if some input is wanted.
using Rule = std::function<void(Pullback&)>;

class Segment;
struct Tape;

struct Record {
  // An array that the rule needs, and that a segment will compute again.
  struct Forgotten {
    int slot;
    int recipe;  // Of all its examples.
    std::vector<BatchRef> batches;
    std::vector<std::pair<std::weak_ptr<Tape>, int>> places;
  };

  Rule rule;
  int results = 1;  // Each has an entry, and the rule runs at the first.
  // The graph treats these as the user's, so it evaluates them before what they read can change.
  std::vector<std::unique_ptr<Held>> kept;
  std::shared_ptr<Segment> segment;  // In which it was made, if any.
  std::vector<Forgotten> forgotten;
};

struct Tape {
  struct Entry {
    std::shared_ptr<Record> record;  // Null for each result after the first.
    std::vector<int> inputs;
    uint32_t key;
    DType type;
    Shape shape;
    std::vector<BatchRef> batches;
  };
  // The position of an array that is a constant to this tape.
  static constexpr int absent = -1;

  Tracer& tracer;
  std::deque<Entry> entries;
  bool is_open = true;
};

struct Marks {
  struct Place {
    std::shared_ptr<Tape> tape;
    int position;
  };
  struct Mark {
    WeakNodeRef node;
    std::vector<Place> places;
  };

  // It guards tapes, segments and kept arrays too, and is taken before the graph's lock.
  std::mutex mutex;
  std::vector<Mark> by_key = std::vector<Mark>(1);  // Key 0 has no places.
  std::vector<uint32_t> free_keys;
  std::vector<Tape*> tapes;  // Those that are open, or may still be run backwards.

  bool is_recording() const { return std::ranges::any_of(tapes, &Tape::is_open); }

  const std::vector<Place>& places_of(const Array& x) const {
    return by_key[x.node()->trace].places;
  }

  int position_of(const Array& x, const Tape& tape) const;
  uint32_t new_key();
  void close(Tape& tape);
};

Marks& marks();

// A copy that the program's pointers cannot change.
Array evaluated_copy(const Array& x);

// This memory may be about to change, so whatever a tape needs of it moves out.
void vacate_tapes(const Storage& storage);

}  // namespace kiln
