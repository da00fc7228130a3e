// Values that are combined at positions which may repeat.
#include <nanobind/stl/string_view.h>

#include "exec/tracing.h"
#include "lines.h"
#include "ops/data/host_scatter.h"
#include "ops/data/repeated_positions.h"
#include "ops/reduce/bincount.h"

namespace kiln::python {
namespace {

using namespace ops;

// Copying so many elements for each value is quicker than sorting the positions.
constexpr Index most_copied = 32;

// Nothing unless the elements lie densely in C's order.
std::optional<Variable::Loan> dense_memory_of(Variable& x) {
  try {
    Variable::Loan loan = x.lend();
    if (is_dense(x.shape(), loan.layout.strides)) return loan;
  } catch (const Failure& failure) {
    if (failure.code() != Error::argument) throw;  // No strides describe the view.
  }
  return std::nullopt;
}

// The positions count in rows of `row` elements, and `values` has one element or a row for each.
// False unless the host's loop is the quickest way.
bool combine_on_host(std::string_view ufunc, Variable& x, const Array& positions, Index row,
                     const Array& values) {
  if (x.device().target().kind != TargetKind::cpu || x.is_read_only() || x.is_scalar())
    return false;
  const Combine combine = combine_named(ufunc);
  const Index count = positions.elements();
  const Index size = element_count(x.shape());
  const Shape rows = {row, size / row};
  const Array places = reshape(positions, {count});
  const Array terms = reshape(values, values.elements() == 1 ? Shape{1, 1} : Shape{row, count});
  const bool has_gradient = is_traced(x.value(), values);
  if (size_of(x.type()) >= 4 && !has_gradient) {
    if (const auto loan = dense_memory_of(x)) {
      unlocked([&] { scatter_on_host(combine, loan->layout, rows, 1, places, terms); });
      return true;
    }
  }
  if (size > most_copied * count * row) return false;
  const Array result = [&, old = reshape(x.value(), rows)] {
    return unlocked([&] { return scatter_combined(combine, old, 1, places, terms); });
  }();
  x.assign(reshape(result, x.shape()));
  return true;
}

}  // namespace

void bind_scatters(nb::module_& module) {
  module.def("combine_on_host", combine_on_host);
  module.def(
      "label_totals",
      [](const Array& labels, Index bins, nb::handle weights) {
        std::optional<Array> terms;
        if (!weights.is_none()) check_together(labels, terms.emplace(to_array(weights)));
        return unlocked([&] { return label_totals(labels, bins, terms); });
      },
      nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace kiln::python
