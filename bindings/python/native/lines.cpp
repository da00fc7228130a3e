// Work on each line along an axis: scans, sorts and selections.
#include "lines.h"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "ops/maths/maths.h"
#include "ops/reduce/extremes.h"
#include "ops/signal/piecewise.h"
#include "ops/sort/median.h"
#include "ops/sort/order_statistics.h"
#include "ops/sort/search.h"
#include "ops/sort/sort.h"

namespace kiln::python {
namespace {

using namespace ops;
using Ranks = std::vector<Index>;

void require_real(const char* name, const Array& x) {
  if (is_complex(x.type()))
    fail(Error::type, "{} takes real numbers, not {}", name, name_of(x.type()));
}

void require_short_lines(const char* name, const Array& x, nb::handle axis) {
  if (x.size(to_axis(axis, x.rank())) > UINT32_MAX)
    fail(Error::size, "{} takes lines of under 2^32 elements, not shape {}", name,
         shape_text(x.shape()));
}

// Scans and sorts add axes of their own, so they are given only three: before, along and after.
template <class Work>
Array along_lines(const Array& x, nb::handle axis, const Work& work) {
  const int along = to_axis(axis, x.rank());
  const Shape shape = {count_along(x, axis_bit(along) - 1), x.size(along),
                       count_along(x, (every_axis << along) << 1)};
  const Unlocked guard;
  if (x.rank() <= shape.size()) return work(x, along);
  const Array result = work(reshape(x, shape), 1);
  return reshape(result, with_extent(x.shape(), along, result.size(1)));
}

Array running_totals(const Array& x, nb::handle axis, nb::handle dtype, bool multiplies) {
  const DType type = total_type(x, dtype);
  const Combine combine = multiplies          ? Combine::product
                          : type == DType::b8 ? Combine::max
                                              : Combine::sum;
  return along_lines(x, axis, [&](const Array& lines, int along) {
    return cast(cumulative(combine, cast(lines, type), along), type);
  });
}

// `starts` is None, or a vector that is true where a total starts again.
Array accumulate(const Array& x, nb::handle axis, std::string_view ufunc, nb::handle starts) {
  const Combine combine = combine_named(ufunc);
  if (combine == Combine::min || combine == Combine::max) require_real("a running extreme", x);
  const Restarts marks = starts.is_none() ? Restarts() : to_array(starts, &x.device());
  const bool passes_over_nan = ufunc.starts_with('f') && is_floating(x.type());
  return along_lines(x, axis, [&](const Array& lines, int along) {
    const Shape line = with_extent(Shape::filled(lines.rank(), 1), along, lines.size(along));
    const Restarts restarts = marks ? reshape(*marks, line) : marks;
    if (!passes_over_nan) return cast(cumulative_or_nan(combine, lines, along, restarts), x.type());
    const Array has_number = cumulative(Combine::max, equal(lines, lines), along, restarts);
    return select(nonzero(has_number), cast(cumulative(combine, lines, along, restarts), x.type()),
                  lines);
  });
}

Array differences_along(const Array& x, nb::handle axis, Index times) {
  const int along = to_axis(axis, x.rank());
  const Unlocked guard;
  return x.type() == DType::b8 ? differences(x, along, times, not_equal)
                               : differences(x, along, times);
}

Array sorted(const Array& x, nb::handle axis, bool descends, bool gives_positions) {
  require_real("sort", x);
  const Order order = descends ? Order::descending : Order::ascending;
  if (gives_positions) require_short_lines("argsort", x, axis);
  return along_lines(x, axis, [&](const Array& lines, int along) {
    if (!gives_positions) return sort(lines, along, order);
    return cast(sort_with_origins(lines, along, order).origins, DType::s64);
  });
}

Array partitioned(const Array& x, nb::handle axis, const Ranks& ranks, bool gives_positions) {
  require_short_lines("partition", x, axis);
  return along_lines(x, axis, [&](const Array& lines, int along) {
    if (!gives_positions) return partition(lines, along, ranks);
    return cast(partition_origins(lines, along, ranks), DType::s64);
  });
}

Array at_ranks(const Array& x, nb::handle axis, const Ranks& ranks) {
  return along_lines(x, axis, [&](const Array& lines, int along) {
    return order_statistics(lines, along, ranks);
  });
}

Array middle(const Array& x, nb::handle axis) {
  require_real("median", x);
  const DType type = is_floating(x.type()) ? x.type() : fitted(DType::f64, x.device());
  return along_lines(x, axis, [&](const Array& lines, int along) {
    return cast(median(lines, along, widened(type)), type);
  });
}

}  // namespace

Combine combine_named(std::string_view ufunc) {
  if (ufunc == "add") return Combine::sum;
  if (ufunc == "multiply") return Combine::product;
  if (ufunc == "minimum" || ufunc == "fmin") return Combine::min;
  if (ufunc == "maximum" || ufunc == "fmax") return Combine::max;
  bug("{} has no combiner", std::string(ufunc));
}

void bind_lines(nb::module_& module) {
  module.def("running_totals", keeping_order(running_totals), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg());
  module.def("accumulate", keeping_order(accumulate), nb::arg(), nb::arg(), nb::arg(),
             nb::arg() = nb::none());
  module.def("differences", keeping_order(differences_along));
  module.def("sorted", sorted);
  module.def("partitioned", partitioned);
  module.def("at_ranks", at_ranks);
  module.def("middle", middle);
  module.def("piecewise_linear", [](const Array& x, const Array& knots, const Array& values) {
    check_together(knots, values);
    check_same_device(x.device(), knots.device());
    return unlocked([&] { return piecewise_linear(x, knots, values); });
  });
  module.def("count_before", [](const Array& line, const Array& wanted, bool counts_equals) {
    require_real("searchsorted", line);
    check_same_device(line.device(), wanted.device());
    return unlocked([&] { return count_before(line, wanted, counts_equals); });
  });
}

}  // namespace kiln::python
