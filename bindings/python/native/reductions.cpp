// Reductions.
#include "lines.h"
#include "ops/derivation.h"
#include "ops/linear/norm.h"
#include "ops/maths/maths.h"
#include "ops/reduce/extremes.h"
#include "ops/reduce/statistics.h"

namespace kiln::python {

// An argument of any type, by its truth.
struct Flag {
  bool is_set = false;
  operator bool() const { return is_set; }
};

}  // namespace kiln::python

template <>
struct nanobind::detail::type_caster<kiln::python::Flag> {
  NB_TYPE_CASTER(kiln::python::Flag, const_name("bool"))

  bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const int truth = PyObject_IsTrue(source.ptr());
    if (truth < 0) PyErr_Clear();
    value.is_set = truth > 0;
    return truth >= 0;
  }
};

namespace kiln::python {
namespace {

using namespace ops;

// NumPy lets these reductions name the one axis that a number would have as a vector.
AxisSet axes_of(const Array& x, nb::handle axis) {
  if (x.rank() > 0 || !PyLong_Check(axis.ptr())) return to_axes(axis, x.rank());
  to_axis(axis, 1);
  return 0;
}

Shape reduced_shape(const Shape& shape, AxisSet axes, Flag keeps_axes) {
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
Array reduced(const Array& x, AxisSet axes, Flag keeps_axes, const Work& work) {
  const Unlocked guard(may_launch(x));
  return reshape(work(), reduced_shape(x.shape(), axes, keeps_axes));
}

void require_elements(const char* name, const Array& x, AxisSet axes) {
  // Dask looks for NumPy's words.
  if (count_along(x, axes) == 0) {
    fail(Error::size, "zero-size array to reduction operation {}, with shape {}", name,
         shape_text(x.shape()));
  }
}

template <Combine combine>
Array total(const Array& x, nb::handle axis, nb::handle dtype, Flag keeps_axes) {
  const AxisSet axes = axes_of(x, axis);
  const DType type = total_type(x, dtype);
  constexpr bool is_sum = combine == Combine::sum;
  return reduced(x, axes, keeps_axes, [&] {
    if (type == DType::b8) return is_sum ? any(x, axes) : all(x, axes);
    const bool is_small_count = x.type() == DType::b8 && count_along(x, axes) < UINT32_MAX;
    const Array terms = is_small_count ? x : cast(x, type);
    return cast(is_sum ? sum(terms, axes) : product(terms, axes), type);
  });
}

// Complex numbers go by their real parts first. Any NaN wins.
Array is_outermost(Extreme which, const Array& x, AxisSet axes) {
  const Array real = real_part(stop_gradient(x));
  const Array imag = imaginary_part(stop_gradient(x));
  const Array leads = equal(real, extreme_or_nan(which, real, axes));
  const Array worst = scalar_like(imag, which == Extreme::least ? INFINITY : -INFINITY);
  const Array is_best = equal(imag, extreme_or_nan(which, select(leads, imag, worst), axes));
  return select(any(is_nan(x), axes), is_nan(x), logical_and(leads, is_best));
}

Array first_outermost(Extreme which, const Array& x, int axis) {
  if (!is_complex(x.type())) return position_of_first(which, x, axis);
  return position_of_first(Extreme::greatest, is_outermost(which, x, axis_bit(axis)), axis);
}

template <Extreme which>
Array outermost(const Array& x, nb::handle axis, Flag keeps_axes) {
  const AxisSet axes = axes_of(x, axis);
  require_elements(which == Extreme::least ? "min" : "max", x, axes);
  return reduced(x, axes, keeps_axes, [&] {
    if (count_along(x, axes) == 1) return x;
    if (x.is_empty()) return constant(x.device(), {x.type()}, collapsed(x.shape(), axes));
    if (!is_complex(x.type())) return extreme_or_nan(which, x, axes);
    Array best = x;
    for (int along = 0; along < x.rank(); ++along) {
      if (contains(axes, along)) best = gather(best, along, first_outermost(which, best, along));
    }
    return best;
  });
}

template <Extreme which>
Array position(const Array& x, nb::handle axis, Flag keeps_axes) {
  const bool is_flat = axis.is_none();
  const int along = is_flat ? 0 : to_axis(axis, std::max(x.rank(), 1));
  const AxisSet axes = is_flat ? every_axis : axis_bit(along);
  require_elements(which == Extreme::least ? "argmin" : "argmax", x, axes);
  return reduced(x, axes, keeps_axes, [&] {
    if (x.is_empty() || count_along(x, axes) == 1)
      return constant(x.device(), {DType::s64}, collapsed(x.shape(), axes));
    return cast(first_outermost(which, is_flat ? reshape(x, {x.elements()}) : x, along),
                DType::s64);
  });
}

template <Array (*test)(const Array&, AxisSet)>
Array truth(const Array& x, nb::handle axis, Flag keeps_axes) {
  const AxisSet axes = axes_of(x, axis);
  return reduced(x, axes, keeps_axes, [&] { return test(x, axes); });
}

Array as_floats(const Array& x) {
  return is_floating(x.type()) ? x : cast(x, fitted(DType::f64, x.device()));
}

Array average(const Array& x, nb::handle axis, Flag keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  const Array floats = as_floats(x);
  return reduced(x, axes, keeps_axes, [&] { return cast(mean(floats, axes), floats.type()); });
}

Array spread(const Array& x, nb::handle axis, double correction, Flag keeps_axes) {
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

Array root_of_spread(const Array& x, nb::handle axis, double correction, Flag keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  const Array floats = as_floats(x);
  return reduced(x, axes, keeps_axes, [&] {
    Array result = deviation(real_part(floats), axes, correction);
    if (is_complex(x.type()))
      result = hypot(result, deviation(imaginary_part(floats), axes, correction));
    return cast(result, real_type(floats.type()));
  });
}

Array vector_norms(const Array& x, nb::handle axis, double order, Flag keeps_axes) {
  const AxisSet axes = to_axes(axis, x.rank());
  const Array floats = as_floats(x);
  if (order == -INFINITY) require_elements("min", real_part(floats), axes);
  return reduced(x, axes, keeps_axes,
                 [&] { return cast(norms(floats, axes, order), real_type(floats.type())); });
}

// Nothing unless it is all that a mask has picked, and has not been counted.
std::optional<Masked> wholly_picked(nb::handle x, nb::handle axis, Flag keeps_axes) {
  const Variable* variable = variable_of(x);
  const bool is_whole = variable != nullptr && axis.is_none() && !keeps_axes;
  return is_whole ? variable->uncounted() : std::nullopt;
}

// What a mask leaves out counts as `neutral`.
template <int neutral, class... Rest>
auto passing_over(Array (*function)(const Array&, nb::handle, Rest...)) {
  return [function](nb::handle x, nb::handle axis, Rest... rest) {
    const Flag keeps_axes = std::get<Flag>(std::tuple(rest...));
    const std::optional<Masked> picked = wholly_picked(x, axis, keeps_axes);
    if (!picked) return keeping_order(function)(x, axis, rest...);
    const Array filled = filled_with(*picked, scalar_like(picked->values, neutral));
    return Variable::result(function(filled, axis, rest...));
  };
}

Variable mean_of_any(nb::handle x, nb::handle axis, Flag keeps_axes) {
  std::optional<Masked> picked = wholly_picked(x, axis, keeps_axes);
  if (!picked) return keeping_order(average)(x, axis, keeps_axes);
  picked->values = as_floats(picked->values);
  return Variable::result(reduced(picked->values, every_axis, {},
                                  [&] { return cast(mean_of(*picked), picked->values.type()); }));
}

}  // namespace

DType total_type(const Array& x, nb::handle dtype) {
  if (!dtype.is_none()) return to_dtype(dtype);
  if (is_floating(x.type())) return x.type();
  return x.type() == DType::b8 || is_signed_integer(x.type()) ? DType::s64 : DType::u64;
}

void bind_reductions(nb::module_& module) {
  const auto define = [&](const char* name, auto function, const auto&... more) {
    module.def(name, function, nb::arg(), "axis"_a = nb::none(), more..., "keepdims"_a = false);
  };
  const auto of_object = [](auto function) {
    return [function](nb::handle x, nb::handle axis, Flag keeps_axes) {
      return function(to_array(x), axis, keeps_axes);
    };
  };
  define("sum", passing_over<0>(total<Combine::sum>), "dtype"_a = nb::none());
  define("prod", passing_over<1>(total<Combine::product>), "dtype"_a = nb::none());
  define("min", keeping_order(outermost<Extreme::least>));
  define("max", keeping_order(outermost<Extreme::greatest>));
  define("argmin", of_object(position<Extreme::least>));
  define("argmax", of_object(position<Extreme::greatest>));
  define("all", passing_over<1>(truth<all>));
  define("any", passing_over<0>(truth<any>));
  define("mean", mean_of_any);
  define("var", keeping_order(spread), "correction"_a = 0.0);
  define("std", keeping_order(root_of_spread), "correction"_a = 0.0);
  define("norms", keeping_order(vector_norms), "order"_a);
  bind_lines(module);
  bind_scatters(module);
}

}  // namespace kiln::python
