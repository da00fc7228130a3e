// Every rule by which an array is stored though nobody has asked for it. The planner and src/exec
// gather the facts and act on the answers. KILN_DEBUG=2 prints the reasons.
#pragma once

#include "compiler/expression.h"
#include "graph/array.h"

namespace kiln::store_policy {

// While an expression grows.

inline constexpr const char* has_grown_too_large = "its expression has grown too large";
inline constexpr int least_node_limit = 16;
inline constexpr size_t most_cut_arrays = 16;
// The most nodes that an expression on the device may have, unless it is allowed more.
int node_limit(const Device& device);

// These need the graph's lock.

struct Pruning {
  std::vector<Array> arrays;  // To be evaluated together.
  int allowance;              // For what is left.
};
// For an expression that has outgrown this limit.
Pruning prune(const Walk& walk, int limit);
// Whether it needs more parameters than a device has, or nests too deeply.
bool is_too_much_for_a_kernel(const Walk& walk);
// For each position, itself or else that of an earlier constant that is the same.
std::vector<int> first_equal_constants(const Walk& walk);
Array half_of(const Walk& walk);

// When it is captured. These need the graph's lock.

// Whether it has been computed so often that storing it would have been cheaper.
bool is_overworked(const Node& node);
// Whether that holds even though it is a broadcast.
bool deserves_expanding(const Node& node);

// When it is planned.

// Those of one node by the kernels that have been planned so far.
struct Uses {
  size_t count = 0;
  double evaluations = 0;
  bool are_all_per_row = true;  // Each computes it alongside the reduction that it follows.
};
// Null if it should be computed afresh at each use.
const char* reason_to_store(const PlanNode& node, const Uses& uses, const Target& target);
inline constexpr const char* is_a_product = "it is a product that other kernels need";
inline constexpr const char* is_read_by_neighbours = "its neighbours read it";
bool is_worth_staging(const PlanNode& node, const Uses& uses);

// When it is assigned to so many elements.

inline constexpr const char* is_long_beside_assignment = "it is too long a part of an assignment";
bool precedes_assignment(const NodeRef& source, Index written);

// When the program waits.

// What it would expect to have been computed. That leaves out broadcasts, and whatever grows past
// the room that there is.
std::vector<Array> arrays_owed_by(const NodeRef& root);

// When memory grows.

inline constexpr const char* pins_memory = "it keeps larger arrays alive";
enum class Need { little, pressing, dire };
inline Index room_of(const Node& node) { return std::max(node.bytes(), least_buffer_bytes); }
// Whether a lazy array or a slice that keeps so many bytes alive should get memory of its own.
bool is_worth_settling(const Node& node, Index pinned, Need need);

}  // namespace kiln::store_policy
