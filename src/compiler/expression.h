// What the compiler's passes work on. `compile.cpp` runs them.
#pragma once

#include "compiler/sizes.h"
#include "graph/operation.h"
#include "ir/kernel.h"
#include "runtime/target.h"

namespace kiln {

enum class Demand : uint8_t {
  none,
  later,   // It lives on, so keep it if it is stored anyway.
  reused,  // It has been computed too often.
  required,
};

// Among a capture's values, an offset is followed by its quotient by the widest access. A kernel
// that knows it to be a multiple of that is passed the quotient.
inline constexpr int values_per_offset = 2;

// All that a plan may know of an offset: it is a multiple of this.
constexpr Index known_alignment(Index offset, Index widest) {
  return offset % widest == 0 ? widest : offset % ir::max_width == 0 ? ir::max_width : 1;
}

// Below this many elements a kernel is over before its quality matters.
inline constexpr Index least_specialized = 1 << 14;

// A buffer of up to this many real numbers is addressed in 32 bits.
inline constexpr Index small_storage = Index{1} << 30;

// The elements that a kernel visits. A row is those that differ only along the reduced axes.
struct IterationSpace {
  Shape shape;
  AxisSet reduced = 0;
  bool by_subgroups = false;  // Several threads share each row.
  Index chunks = 1;           // Each row is reduced in this many parts.
  int run = 0;                // As the reduction asks.

  bool operator==(const IterationSpace&) const = default;
  Index row_length() const;
  // One element for each part of each row. The parts lie along the first reduced axis.
  Shape rows_shape() const;
  // A short axis at either end, such as an image's channels or a point's coordinates, all of which
  // one thread could take; or `none`.
  int coarsened_axis(TargetKind target_kind) const;
  // Whether its kernel should know its sizes.
  bool is_specialized() const;
};

// The compiler's copy of a node. It names its inputs by their ids, which are less than its own.
struct PlanNode {
  // Of the offsets and values here, a plan may depend only on what the capture's key holds.
  Operation operation;
  DType type;
  Shape shape;
  InputList<int> inputs;
  int slot = 0;         // Among the capture's nodes and buffers. Later ones are the plan's own.
  int buffer_slot = 0;  // That of the first leaf in the same buffer, or else its own.
  // Among the capture's values. A leaf or a store has its offset, and its long axes' strides.
  int first_value = 0;
  Demand demand = Demand::none;
  bool has_huge_storage = false;
  // Of a store that writes where this leaf reads, or in the same buffer as this store.
  int aliased_slot = ir::none;

  // From `split_reductions`.
  IterationSpace space;     // Of a reduction or a scan.
  bool ends_split = false;  // It totals the chunks of a split reduction.

  // From `estimate_costs`.
  int follows = ir::none;     // The reduction of whose results this is a function, one for one.
  int own_code = 0;           // Instructions, without those of its inputs.
  int own_cost = 0;           // The same for time.
  double code = 0;            // With them, if nothing were stored or shared.
  double cost = 0;            // The same for time, in simple instructions for each element.
  Index source_elements = 0;  // Of the largest array it is made from.
  int fast_axis = 0;          // The one along which its sources lie closest in memory.
  bool loops = false;         // Its own formula does.

  Kind kind() const { return operation.kind; }
  Index elements() const { return element_count(shape); }
  void renumber_inputs(std::span<const int> new_ids) {
    for (int& input : inputs) input = input == ir::none ? input : new_ids[input];
  }
};

const char* name_of(const PlanNode& node);

// So few neighbours in memory, such as a pixel's colours, are best taken by one thread.
inline constexpr Index thin_extent = 4;

// A GPU's threads share a longer row that lies along memory.
inline constexpr Index longest_unshared_row = 16;

// On a CPU, a shorter run of neighbouring elements is not worth a block of its own.
inline constexpr Index shortest_run = 8;

// The longest reduction that is computed afresh wherever one of its elements is needed. The
// results of a longer one are too few for storing them to show.
inline constexpr Index longest_inner_loop = 64;

// The elements of a row that a subgroup takes at once, if rows are split.
Index subgroup_chunk_length(TargetKind target_kind);

// Whether one thread's walk along a row is written out rather than looped.
constexpr bool unrolls(Index length, double code) {
  return length <= 32 && static_cast<double>(length) * code <= 512;
}

struct Expression {
  const Target& target;
  std::vector<PlanNode> nodes;
  Sizes& sizes;
  bool knows_alignment;  // Of offsets.
  int slots;

  int size() const { return static_cast<int>(nodes.size()); }
  const PlanNode& operator[](int id) const { return nodes[id]; }
};

}  // namespace kiln
