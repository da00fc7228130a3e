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

Array picked(const Array& line, const Array& is_wanted) {
  Array values = take(line, 0, nonzero_positions(is_wanted, index_type(line.elements())));
  evaluate(values);
  return values;
}

}  // namespace

Array unique(const Array& x, bool is_sorted) {
  const Array sorted = is_sorted ? line_of(x) : sort(line_of(x), 0, Order::ascending);
  return picked(sorted, run_starts(sorted, 0));
}

Array set_union(const Array& a, const Array& b) { return unique(together(a, b), false); }

Array set_intersection(const Array& a, const Array& b, bool are_sets) {
  if (a.is_empty() || b.is_empty()) return allocate(a.device(), a.type(), {0});
  const Array both = are_sets ? together(a, b) : together(unique(a, false), unique(b, false));
  const Array sorted = sort(both, 0, Order::ascending);
  return picked(sorted, is_zero(run_starts(sorted, 0)));
}

}  // namespace kiln::ops
