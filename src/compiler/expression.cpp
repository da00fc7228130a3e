#include "compiler/expression.h"

#include <bit>

#include "graph/formula.h"
#include "platform/settings.h"

namespace kiln {
namespace {

using ir::none;

// Beside more layers than this, storing what they share costs under a tenth.
constexpr Index most_coarsening = 16;

}  // namespace

Index IterationSpace::row_length() const {
  return element_count(shape) / element_count(collapsed(shape, reduced));
}

Shape IterationSpace::rows_shape() const {
  const Shape rows = collapsed(shape, reduced);
  return chunks == 1 ? rows : with_extent(rows, std::countr_zero(reduced), chunks);
}

int IterationSpace::coarsened_axis(TargetKind target_kind) const {
  const Shape rows = collapsed(shape, reduced);
  int axis = rows.size() - 1;
  while (axis >= 0 && rows[axis] == 1) --axis;
  const int first = first_long_axis(rows);
  if (by_subgroups || axis <= first) return none;
  if (rows[axis] > most_coarsening) {
    if (first != first_long_axis(shape) || rows[first] > thin_extent) return none;
    axis = first;
  }
  const When specialization = settings().specialization;
  const bool has_threads_enough = element_count(rows_shape()) / rows[axis] >=
                                  (target_kind == TargetKind::gpu ? 1 << 16 : 1 << 14);
  return specialization == When::always || (specialization == When::automatic && has_threads_enough)
             ? axis
             : none;
}

bool IterationSpace::is_specialized() const {
  const When wanted = settings().specialization;
  return wanted == When::automatic ? element_count(shape) >= least_specialized
                                   : wanted == When::always;
}

const char* name_of(const PlanNode& node) {
  constexpr std::array kinds = {"leaf",   "constant", "",     "",       "view", "reshape",
                                "gather", "reduce",   "scan", "assign", "call", "product"};
  constexpr std::array combines = {"sum", "product", "min", "max", "imin", "imax"};
  const Operation& operation = node.operation;
  if (operation.kind == Kind::map) return operation.formula->name;
  if (operation.kind == Kind::generator) return operation.generator->name;
  if (operation.kind == Kind::reduce) return combines[static_cast<int>(operation.combine)];
  return kinds[static_cast<int>(operation.kind)];
}

Index subgroup_chunk_length(TargetKind target_kind) {
  return target_kind == TargetKind::gpu ? 8192 : 32768;
}

}  // namespace kiln
