// Reductions, scans and sorts.
#include <nanobind/stl/tuple.h>

#include "ops/linear/norm.h"
#include "ops/maths/maths.h"
#include "ops/reduce/extremes.h"
#include "ops/reduce/scan.h"
#include "ops/reduce/statistics.h"
#include "ops/sort/median.h"
#include "ops/sort/search.h"
#include "ops/sort/sets.h"
#include "ops/sort/sort.h"
#include "results.h"

namespace kiln::python {
namespace {

using namespace ops;

Index count_along(const Array& x, AxisSet axes) {
  return element_count(collapsed(x.shape(), ~axes));
}

Shape reduced_shape(const Shape& shape, AxisSet axes, bool keeps_axes) {
  if (keeps_axes) return collapsed(shape, axes);
  std::array<Index, max_rank> kept{};
  int rank = 0;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (!contains(axes, axis)) kept.at(rank++) = shape[axis];
  }
  return {kept.data(), kept.data() + rank};
}

// `work` is lazy, and keeps the axes.
template <class Work>
Array reduced(const Array& x, AxisSet axes, bool keeps_axes, const Work& work) {
  const Unlocked guard(may_launch(x));
  return reshape(work(), reduced_shape(x.shape(), axes, keeps_axes));
}

void require_real(const char* name, const Array& x) {
  if (is_complex(x.type()))
    fail(Error::type, "{} takes real numbers, not {}", name, name_of(x.type()));
}

void require_elements(const char* name, const Array& x, AxisSet axes) {
  require_real(name, x);
  // Dask looks for NumPy's words.
  if (count_along(x, axes) == 0) {
    fail(Error::size, "zero-size array to reduction operation {}, with shape {}", name,
         shape_text(x.shape()));
  }
}

DType total_type(const Array& x, nb::handle dtype) {
  if (!dtype.is_none()) return to_dtype(dtype);
  if (is_floating(x.type())) return x.type();
  return x.type() == DType::b8 || is_signed_integer(x.type()) ? DType::s64 : DType::u64;
}

template <Combine combine>
Array total(const Array& x, nb::handle axis, nb::handle dtype, bool keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  const DType type = total_type(x, dtype);
  constexpr bool is_sum = combine == Combine::sum;
  return reduced(x, axes, keeps_axes, [&] {
    if (type == DType::b8) return is_sum ? any(x, axes) : all(x, axes);
    const bool is_small_count = x.type() == DType::b8 && count_along(x, axes) < UINT32_MAX;
    const Array terms = is_small_count ? x : cast(x, type);
    return cast(is_sum ? sum(terms, axes) : product(terms, axes), type);
  });
}

template <Extreme which>
Array outermost(const Array& x, nb::handle axis, bool keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  require_elements(which == Extreme::least ? "min" : "max", x, axes);
  return reduced(x, axes, keeps_axes,
                 [&] { return count_along(x, axes) == 1 ? x : extreme_or_nan(which, x, axes); });
}

template <Extreme which>
Array position(const Array& x, nb::handle axis, bool keeps_axes) {
  const bool is_flat = axis.is_none();
  const int along = is_flat ? 0 : to_axis(axis, x.rank());
  const AxisSet axes = is_flat ? every_axis : axis_bit(along);
  require_elements(which == Extreme::least ? "argmin" : "argmax", x, axes);
  return reduced(x, axes, keeps_axes, [&] {
    if (x.is_empty() || count_along(x, axes) == 1)
      return constant(x.device(), {DType::s64}, collapsed(x.shape(), axes));
    return cast(position_of_first(which, is_flat ? reshape(x, {x.elements()}) : x, along),
                DType::s64);
  });
}

template <Array (*test)(const Array&, AxisSet)>
Array truth(const Array& x, nb::handle axis, bool keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  return reduced(x, axes, keeps_axes, [&] { return test(x, axes); });
}

Array as_floats(const Array& x) {
  return is_floating(x.type()) ? x : cast(x, fitted(DType::f64, x.device()));
}

Array average(const Array& x, nb::handle axis, bool keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  const Array floats = as_floats(x);
  return reduced(x, axes, keeps_axes, [&] { return cast(mean(floats, axes), floats.type()); });
}

Array spread(const Array& x, nb::handle axis, double correction, bool keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  const Array floats = as_floats(x);
  return reduced(x, axes, keeps_axes, [&] {
    Array result = variance(real_part(floats), axes, 0);
    if (is_complex(x.type())) result = result + variance(imaginary_part(floats), axes, 0);
    const auto count = static_cast<double>(count_along(x, axes));
    if (correction != 0)
      result = result * scalar_like(result, count / std::max(count - correction, 0.0));
    return cast(result, real_type(floats.type()));
  });
}

Array root_of_spread(const Array& x, nb::handle axis, double correction, bool keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  const Array floats = as_floats(x);
  return reduced(x, axes, keeps_axes, [&] {
    Array result = deviation(real_part(floats), axes, correction);
    if (is_complex(x.type()))
      result = hypot(result, deviation(imaginary_part(floats), axes, correction));
    return cast(result, real_type(floats.type()));
  });
}

Array vector_norms(const Array& x, nb::handle axis, double order, bool keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  const Array floats = as_floats(x);
  if (order == -INFINITY) require_elements("min", real_part(floats), axes);
  return reduced(x, axes, keeps_axes,
                 [&] { return cast(norms(floats, axes, order), real_type(floats.type())); });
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

Array differences_along(const Array& x, nb::handle axis, Index times) {
  const int along = to_axis(axis, x.rank());
  const Unlocked guard;
  return x.type() == DType::b8 ? differences(x, along, times, not_equal)
                               : differences(x, along, times);
}

Array sorted(const Array& x, nb::handle axis, bool descends, bool gives_positions) {
  require_real("sort", x);
  const Order order = descends ? Order::descending : Order::ascending;
  if (gives_positions && x.size(to_axis(axis, x.rank())) > UINT32_MAX)
    fail(Error::size, "argsort takes lines of under 2^32 elements, not shape {}",
         shape_text(x.shape()));
  return along_lines(x, axis, [&](const Array& lines, int along) {
    if (!gives_positions) return sort(lines, along, order);
    return cast(sort_with_origins(lines, along, order).origins, DType::s64);
  });
}

Array middle(const Array& x, nb::handle axis) {
  require_real("median", x);
  const DType type = as_floats(x).type();
  return along_lines(x, axis, [&](const Array& lines, int along) {
    return cast(median(lines, along, widened(type)), type);
  });
}

// Nothing unless it is all that a mask has picked, and has not been counted.
std::optional<Masked> wholly_picked(nb::handle x, nb::handle axis, bool keeps_axes) {
  const Variable* variable = variable_of(x);
  const bool is_whole = variable != nullptr && axis.is_none() && !keeps_axes;
  return is_whole ? variable->uncounted() : std::nullopt;
}

// What a mask leaves out counts as `neutral`.
template <int neutral, class... Rest>
auto passing_over(Array (*function)(const Array&, nb::handle, Rest...)) {
  return [function](nb::handle x, nb::handle axis, Rest... rest) {
    const bool keeps_axes = std::get<bool>(std::tuple(rest...));
    const std::optional<Masked> picked = wholly_picked(x, axis, keeps_axes);
    if (!picked) return keeping_order(function)(x, axis, rest...);
    const Array filled = filled_with(*picked, scalar_like(picked->values, neutral));
    return Variable::result(function(filled, axis, rest...));
  };
}

Variable mean_of_any(nb::handle x, nb::handle axis, bool keeps_axes) {
  std::optional<Masked> picked = wholly_picked(x, axis, keeps_axes);
  if (!picked) return keeping_order(average)(x, axis, keeps_axes);
  picked->values = as_floats(picked->values);
  return Variable::result(reduced(picked->values, every_axis, false,
                                  [&] { return cast(mean_of(*picked), picked->values.type()); }));
}

}  // namespace

void bind_reductions(nb::module_& module, nb::class_<Variable>& array) {
  const auto define = [&](const char* name, auto function, const auto&... more) {
    module.def(name, function, nb::arg(), nb::kw_only(), "axis"_a = nb::none(), more...,
               "keepdims"_a = false);
  };
  // A method takes NumPy's other arguments too, by way of Python.
  const auto define_method = [&](const char* name, auto function) {
    array.def(
        name,
        [function](nb::handle_t<Variable> self, nb::handle axis, bool keeps_axes) {
          return function(self, axis, keeps_axes);
        },
        "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false);
    array.def(name, [name](nb::handle self, const nb::args& rest, const nb::kwargs& named) {
      return nb::module_::import_("kiln._methods")
          .attr("like_function")(name)(self, *rest, **named);
    });
  };
  const auto define_total = [&](const char* name, auto function) {
    define(name, function, "dtype"_a = nb::none());
    define_method(name, [function](nb::handle x, nb::handle axis, bool keeps_axes) {
      return function(x, axis, nb::none(), keeps_axes);
    });
  };
  const auto define_both = [&](const char* name, auto function) {
    define(name, function);
    define_method(name, function);
  };
  const auto of_object = [](auto function) {
    return [function](nb::handle x, nb::handle axis, bool keeps_axes) {
      return function(to_array(x), axis, keeps_axes);
    };
  };
  define_total("sum", passing_over<0>(total<Combine::sum>));
  define_total("prod", passing_over<1>(total<Combine::product>));
  define_both("min", keeping_order(outermost<Extreme::least>));
  define_both("max", keeping_order(outermost<Extreme::greatest>));
  define_both("argmin", of_object(position<Extreme::least>));
  define_both("argmax", of_object(position<Extreme::greatest>));
  define_both("all", passing_over<1>(truth<all>));
  define_both("any", passing_over<0>(truth<any>));
  define_both("mean", mean_of_any);
  define("var", keeping_order(spread), "correction"_a = 0.0);
  define("std", keeping_order(root_of_spread), "correction"_a = 0.0);
  define("norms", keeping_order(vector_norms), "order"_a);
  module.def("running_totals", keeping_order(running_totals), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg());
  module.def("differences", keeping_order(differences_along));
  module.def("sorted", sorted);
  define_slow(
      module, "groups", +[](const Array& line) {
        const Groups groups = groups_of(line, DType::s64);
        return std::tuple(groups.values, groups.firsts, sizes_of(groups, line.elements()));
      });
  define_slow(module, "group_numbers", group_numbers);
  module.def("middle", middle);
  module.def("count_before", [](const Array& line, const Array& wanted, bool counts_equals) {
    require_real("searchsorted", line);
    check_same_device(line.device(), wanted.device());
    return unlocked([&] { return count_before(line, wanted, counts_equals); });
  });
}

}  // namespace kiln::python
