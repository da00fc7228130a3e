// Reductions along a dim or over a whole array, and the positions of elements.
#include <bit>
#include <cmath>

#include "af/algorithm.h"
#include "api/c/entry.h"
#include "api/c/uncounted.h"
#include "exec/evaluate.h"
#include "ops/data/create.h"
#include "ops/data/selection.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::api {
namespace {

using ops::Extreme;
using Reduction = Array (*)(const Array&, AxisSet);

void require_elements(const Array& x) {
  if (x.is_empty()) fail(Error::argument, "in is {}, which has no least or greatest element", x);
}

Array product(const Array& x, AxisSet axes) {
  return x.type() == DType::b8 ? ops::all(x, axes) : ops::product(x, axes);
}

Array count(const Array& x, AxisSet axes) {
  require_countable(x, element_count(collapsed(x.shape(), ~axes)));
  return ops::sum(ops::cast(x, DType::b8), axes);
}

Array least(const Array& x, AxisSet axes) {
  require_elements(x);
  return ops::extreme(Extreme::least, x, axes);
}

Array greatest(const Array& x, AxisSet axes) {
  require_elements(x);
  return ops::extreme(Extreme::greatest, x, axes);
}

// An empty array stays empty, with the type that any other would give.
Array along(Reduction reduction, const Array& x, int dim) {
  const AxisSet axes = axis_bit(to_axis(dim));
  if (!x.is_empty()) return reduction(x, axes);
  return allocate(x.device(), reduction(ops::scalar_like(x, 0), 0).type(), x.shape());
}

Array whole(Reduction reduction, const Array& x) { return reduction(x, every_axis); }

std::complex<double> on_host(const Array& element) { return first_element(element).value(); }

Array as_longs(const Array& x) {
  return ops::cast(x.type() == DType::b8 ? ops::nonzero(x) : x,
                   is_signed_integer(x.type()) ? DType::s64 : DType::u64);
}

// The total in 64 bits has the low digits, and that in floats tells how often it has wrapped.
double unwrapped(Reduction reduction, const Array& integers) {
  const DType floats = integers.device().target().has_doubles ? DType::f64 : DType::f32;
  const std::array totals = {whole(reduction, as_longs(integers)),
                             whole(reduction, ops::cast(integers, floats))};
  evaluate(totals);
  const double low = on_host(totals[0]).real();
  const double estimate = on_host(totals[1]).real();
  if (std::isnan(estimate)) return low;  // A product has overflowed, and then met a zero.
  return low + std::round((estimate - low) * 0x1p-64) * 0x1p64;
}

// Integers are added in the narrowest type in which so many of them cannot wrap.
std::complex<double> host_sum(const Array& x) {
  if (is_floating(x.type())) return on_host(whole(ops::sum, x));
  const int bits = (x.type() == DType::b8 ? 1 : 8 * size_of(x.type())) +
                   static_cast<int>(std::bit_width<uint64_t>(x.elements()));
  if (bits > 64) return unwrapped(ops::sum, x);
  return on_host(whole(ops::sum, bits > 32 ? as_longs(x) : x));
}

std::complex<double> host_product(const Array& x) {
  return is_integer(x.type()) ? unwrapped(ops::product, x) : on_host(whole(product, x));
}

void store_total(double* real, double* imag, std::complex<double> total) {
  require_pointer(real, "real");
  *real = total.real();
  if (imag != nullptr) *imag = total.imag();
}

// An array with the same sum.
Array terms_of(af_array in) {
  const std::optional<ops::Masked> picked = picked_floats(in);
  return picked ? ops::filled_with(*picked, ops::scalar_like(picked->values, 0)) : unwrap(in);
}

Array without_nan(af_array in, double nanval) { return ops::replace_nan(unwrap(in), nanval); }

ops::Located located(Extreme which, const Array& x, int axis) {
  require_elements(x);
  require_countable(x, x.size(axis));
  return ops::locate(which, x, axis, DType::u32);
}

void locate_along(Extreme which, af_array* out, af_array* idx, af_array in, int dim) {
  const auto [value, position] = located(which, unwrap(in), to_axis(dim));
  wrap_all({{out, value}, {idx, position}});
}

void locate_in_whole(Extreme which, double* real, double* imag, unsigned* idx, af_array in) {
  require_pointer(real, "real");
  require_pointer(idx, "idx");
  const auto [value, position] = located(which, flat(unwrap(in)), 0);
  evaluate(std::array{value, position});
  const auto found = static_cast<unsigned>(first_element(position).real);
  store_number(real, imag, value);
  *idx = found;
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_sum(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return along(ops::sum, unwrap(in), dim); });
}

af_err af_sum_all(double* real, double* imag, af_array in) {
  return entry([&] { store_total(real, imag, host_sum(terms_of(in))); });
}

af_err af_sum_all_array(af_array* out, af_array in) {
  return entry(out, [&] { return whole(ops::sum, terms_of(in)); });
}

af_err af_sum_nan(af_array* out, af_array in, int dim, double nanval) {
  return entry(out, [&] { return along(ops::sum, without_nan(in, nanval), dim); });
}

af_err af_sum_nan_all(double* real, double* imag, af_array in, double nanval) {
  return entry([&] { store_total(real, imag, host_sum(without_nan(in, nanval))); });
}

af_err af_sum_nan_all_array(af_array* out, af_array in, double nanval) {
  return entry(out, [&] { return whole(ops::sum, without_nan(in, nanval)); });
}

af_err af_product(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return along(product, unwrap(in), dim); });
}

af_err af_product_all(double* real, double* imag, af_array in) {
  return entry([&] { store_total(real, imag, host_product(unwrap(in))); });
}

af_err af_product_all_array(af_array* out, af_array in) {
  return entry(out, [&] { return whole(product, unwrap(in)); });
}

af_err af_product_nan(af_array* out, af_array in, int dim, double nanval) {
  return entry(out, [&] { return along(product, without_nan(in, nanval), dim); });
}

af_err af_product_nan_all(double* real, double* imag, af_array in, double nanval) {
  return entry([&] { store_total(real, imag, host_product(without_nan(in, nanval))); });
}

af_err af_product_nan_all_array(af_array* out, af_array in, double nanval) {
  return entry(out, [&] { return whole(product, without_nan(in, nanval)); });
}

af_err af_min(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return along(least, unwrap(in), dim); });
}

af_err af_min_all(double* real, double* imag, af_array in) {
  return entry(real, imag, [&] { return whole(least, unwrap(in)); });
}

af_err af_min_all_array(af_array* out, af_array in) {
  return entry(out, [&] { return whole(least, unwrap(in)); });
}

af_err af_max(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return along(greatest, unwrap(in), dim); });
}

af_err af_max_all(double* real, double* imag, af_array in) {
  return entry(real, imag, [&] { return whole(greatest, unwrap(in)); });
}

af_err af_max_all_array(af_array* out, af_array in) {
  return entry(out, [&] { return whole(greatest, unwrap(in)); });
}

af_err af_all_true(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return along(ops::all, unwrap(in), dim); });
}

af_err af_all_true_all(double* real, double* imag, af_array in) {
  return entry(real, imag, [&] { return whole(ops::all, unwrap(in)); });
}

af_err af_all_true_all_array(af_array* out, af_array in) {
  return entry(out, [&] { return whole(ops::all, unwrap(in)); });
}

af_err af_any_true(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return along(ops::any, unwrap(in), dim); });
}

af_err af_any_true_all(double* real, double* imag, af_array in) {
  return entry(real, imag, [&] { return whole(ops::any, unwrap(in)); });
}

af_err af_any_true_all_array(af_array* out, af_array in) {
  return entry(out, [&] { return whole(ops::any, unwrap(in)); });
}

af_err af_count(af_array* out, af_array in, int dim) {
  return entry(out, [&] { return along(count, unwrap(in), dim); });
}

af_err af_count_all(double* real, double* imag, af_array in) {
  return entry([&] { store_total(real, imag, host_sum(ops::cast(unwrap(in), DType::b8))); });
}

af_err af_count_all_array(af_array* out, af_array in) {
  return entry(out, [&] { return whole(count, unwrap(in)); });
}

af_err af_imin(af_array* out, af_array* idx, af_array in, int dim) {
  return entry([&] { locate_along(Extreme::least, out, idx, in, dim); });
}

af_err af_imin_all(double* real, double* imag, unsigned* idx, af_array in) {
  return entry([&] { locate_in_whole(Extreme::least, real, imag, idx, in); });
}

af_err af_imax(af_array* out, af_array* idx, af_array in, int dim) {
  return entry([&] { locate_along(Extreme::greatest, out, idx, in, dim); });
}

af_err af_imax_all(double* real, double* imag, unsigned* idx, af_array in) {
  return entry([&] { locate_in_whole(Extreme::greatest, real, imag, idx, in); });
}

af_err af_max_ragged(af_array* val, af_array* idx, af_array in, af_array ragged_len, int dim) {
  return entry([&] {
    const int axis = to_axis(dim);
    const Array x = unwrap(in);
    const Array lengths = unwrap(ragged_len, "ragged_len");
    require_elements(x);
    require_countable(x, x.size(axis));
    if (const Shape wanted = with_extent(x.shape(), axis, 1); lengths.shape() != wanted)
      fail(Error::argument, "ragged_len is {}, but must have dims {}", lengths, wanted);
    if (lengths.type() != DType::u32)
      fail(Error::type, "ragged_len is {}, but must be u32", lengths);
    const auto [value, position] = ops::locate_among_first(Extreme::greatest, x, axis, lengths);
    wrap_all({{val, value}, {idx, position}});
  });
}

af_err af_where(af_array* idx, af_array in) {
  return entry(idx, [&] {
    const Array x = unwrap(in);
    require_countable(x, x.elements());
    af_array positions = uncounted_positions(x);
    return positions != nullptr ? positions : wrap(ops::nonzero_positions(x, DType::u32));
  });
}
