// A stretch of a program whose arrays can be computed again, so that the tape need not keep them.
//
// While a segment is open, each node and call that its thread makes gets a *recipe*: its operation,
// and its inputs' recipes. An input that has none, because it comes from outside or was written in
// place, is held. So the program's own code never runs again, and random arrays come out the same.
#pragma once

#include <deque>

#include "exec/call.h"

namespace kiln {

// The lock of the tapes' marks guards it.
class Segment {
 public:
  struct Recipe {
    Device* device;
    std::vector<CallResult> results;  // Each after the first has the next recipe, which is empty.
    Operation operation;
    detail::Routine routine;
    std::vector<int> inputs;  // -1 for an absent one.
    std::unique_ptr<Held> given;
    bool is_wanted = false;  // By a rule.
    bool is_needed = false;  // For one that is wanted. It is known once the segment has ended.
  };

  // New lazy arrays for the wanted recipes, and null for the others. It takes the lock.
  std::vector<std::unique_ptr<Held>> recompute() const;

  std::deque<Recipe> recipes;
};

// Opens one on this thread, unless one is open.
class SegmentScope {
 public:
  SegmentScope();
  SegmentScope(const SegmentScope&) = delete;
  SegmentScope& operator=(const SegmentScope&) = delete;
  ~SegmentScope();

 private:
  bool is_outermost_;
};

namespace detail {
inline std::atomic<int> open_segments = 0;
const std::shared_ptr<Segment>& segment_of_thread();
bool has_recipe(const Array& x);
void forget_recipe(const Array& x);
}  // namespace detail

inline bool is_any_segment_open() {
  return detail::open_segments.load(std::memory_order_relaxed) > 0;
}
// The one in which this thread's new arrays get recipes, or null.
inline Segment* open_segment() {
  return is_any_segment_open() && !is_inside_call() ? detail::segment_of_thread().get() : nullptr;
}
inline bool has_recipe(const Array& x) {
  return open_segment() != nullptr && detail::has_recipe(x);
}

// These three need an open segment.
void note_node(const Array& result, std::span<const Array* const> inputs);
void note_call(std::span<const Array> results, std::span<const Array* const> operands,
               const detail::Routine& routine);
// Its position among the recipes, or -1 if it has none.
int want_recipe(const Array& x);

// The array's memory may be about to change. A call changes no operand.
inline void forget_recipe(const Array& x) {
  if (is_any_segment_open() && !is_inside_call()) detail::forget_recipe(x);
}
// So may that of any array. It needs the lock.
void forget_all_recipes();

}  // namespace kiln
