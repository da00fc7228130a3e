#include "ops/sort/sets.h"

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/maths/maths.h"
#include "ops/reduce/scan.h"
#include "ops/sort/sort.h"

namespace kiln::ops {
namespace {

Array line_of(const Array& x) { return laid_along(x, 0, 1); }

Array together(const Array& a, const Array& b) {
  if (a.is_empty() || b.is_empty()) return line_of(a.is_empty() ? b : a);
  return join(std::array{line_of(a), line_of(b)}, 0);
}

Groups picked(const Array& line, const Array& is_first, DType type) {
  const Array firsts = nonzero_positions(is_first, type);
  const Array values = take(line, 0, firsts);
  evaluate(values);
  return {values, firsts};
}

}  // namespace

Groups groups_of(const Array& sorted, DType type) {
  return picked(sorted, run_starts(sorted, 0), type);
}

Array sizes_of(const Groups& groups, Index total) {
  if (total == 0) return groups.firsts;
  const Array following = neighbours(groups.firsts, 0, 1, Border::zero);
  return select(is_zero(following), integer_like(following, total), following) - groups.firsts;
}

Array group_numbers(const Array& sorted, const Array& origins) {
  Array numbers = allocate(sorted.device(), origins.type(), sorted.shape());
  if (sorted.is_empty()) return numbers;
  const Array counts = cumulative(Combine::sum, cast(run_starts(sorted, 0), origins.type()), 0);
  scatter(numbers, origins, counts - integer_like(counts, 1));
  return numbers;
}

Array unique(const Array& x, bool is_sorted) {
  const Array sorted = is_sorted ? line_of(x) : sort(line_of(x), 0, Order::ascending);
  return groups_of(sorted, index_type(x.elements())).values;
}

Array set_union(const Array& a, const Array& b) { return unique(together(a, b), false); }

Array set_intersection(const Array& a, const Array& b, bool are_sets) {
  if (a.is_empty() || b.is_empty()) return allocate(a.device(), a.type(), {0});
  const Array both = are_sets ? together(a, b) : together(unique(a, false), unique(b, false));
  const Array sorted = sort(both, 0, Order::ascending);
  return picked(sorted, is_zero(run_starts(sorted, 0)), index_type(sorted.elements())).values;
}

}  // namespace kiln::ops
