// Convolution and filters.
#include "af/signal.h"

#include "api/c/entry.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/signal/convolve.h"
#include "ops/signal/median_filter.h"
#include "ops/signal/recurrence.h"

namespace kiln::api {
namespace {

bool expands(af_conv_mode mode) {
  if (mode != AF_CONV_DEFAULT && mode != AF_CONV_EXPAND) refuse_enum("mode", mode, "af_conv_mode");
  return mode == AF_CONV_EXPAND;
}

// The type in which a signal is filtered.
DType working_type(const Array& signal, const Array& filter) {
  if (is_complex(filter.type()) && !is_complex(signal.type()))
    fail(Error::type, "the filter {} is complex, so the signal {} must be too", filter, signal);
  return is_integer(signal.type()) && size_of(signal.type()) == 8
             ? DType::f64
             : widened(floating(signal.type()));
}

// Whether one operand has no batch, or both have the same.
bool has_simple_batches(const Array& signal, const Array& filter, AxisSet spatial) {
  const Shape signals = collapsed(signal.shape(), spatial);
  const Shape filters = collapsed(filter.shape(), spatial);
  return signals == filters || element_count(signals) == 1 || element_count(filters) == 1;
}

// ArrayFire rounds integer results where it chooses an FFT, and otherwise cuts them.
bool arrayfire_chooses_fft(const Array& signal, const Array& filter, int rank) {
  const AxisSet spatial = axis_bit(rank) - 1;
  const Index side = std::ranges::max(collapsed(filter.shape(), ~spatial));
  const bool is_odd_shape = rank == 2 && filter.size(0) != filter.size(1) && filter.size(0) > 5;
  return !has_simple_batches(signal, filter, spatial) ||
         element_count(collapsed(filter.shape(), spatial)) >= 10 ||
         side > std::array{128, 17, 5}.at(rank - 1) || is_odd_shape;
}

Array convolved(const Array& signal, const Array& filter, int rank, af_conv_mode mode,
                af_conv_domain domain) {
  const bool is_whole = expands(mode);
  if (domain < AF_CONV_AUTO || domain > AF_CONV_FREQ)
    refuse_enum("domain", domain, "af_conv_domain");
  if (signal.is_empty() || filter.is_empty()) return signal;
  rank = std::min({rank, numdims(signal.shape()), numdims(filter.shape())});
  const AxisSet spatial = axis_bit(rank) - 1;
  if (!broadcast_shape(collapsed(signal.shape(), spatial), collapsed(filter.shape(), spatial)) ||
      (domain == AF_CONV_SPATIAL && !has_simple_batches(signal, filter, spatial))) {
    fail(Error::argument,
         "signal {} and filter {} must agree from dim {} on, or one must have 1 there", signal,
         filter, rank);
  }
  const DType type = working_type(signal, filter);
  const bool is_exact = !is_floating(signal.type());
  const bool rounds =
      is_exact && (domain == AF_CONV_AUTO ? arrayfire_chooses_fft(signal, filter, rank)
                                          : domain == AF_CONV_FREQ);
  // Cutting would turn an FFT's least error into a whole one.
  const bool may_choose = domain == AF_CONV_AUTO && (rounds || !is_exact);
  const auto method = may_choose               ? ops::convolve_by_cost
                      : domain == AF_CONV_FREQ ? ops::convolve_by_fft
                                               : ops::convolve;
  const Array result = method(ops::cast(signal, type), ops::cast(filter, type), rank, is_whole);
  return ops::narrowed(rounds ? ops::apply(ir::Op::round, result) : result, signal.type());
}

Array filtered(const Array& b, const Array& x) {
  if (x.is_empty() || b.is_empty()) return x;
  return ops::slice(convolved(x, b, 1, AF_CONV_EXPAND, AF_CONV_AUTO), 0, {0, x.size(0)});
}

Array medians(af_array in, dim_t height, dim_t width, af_border_type edge) {
  const Array x = unwrap(in);
  if (height < 1 || width < 1 || height > INT32_MAX / 2 / width)
    fail(Error::argument, "the window is {} by {}, but must have from 1 to 2^30 elements", height,
         width);
  if (edge != AF_PAD_ZERO && edge != AF_PAD_SYM)
    fail(Error::argument, "edge_pad is {}, but must be AF_PAD_ZERO or AF_PAD_SYM",
         static_cast<int>(edge));
  if (x.is_empty()) return x;
  return ops::median_filter(real_operand(x), height, numdims(x.shape()) == 1 ? 1 : width,
                            edge == AF_PAD_SYM);
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_convolve1(af_array* out, af_array signal, af_array filter, af_conv_mode mode,
                    af_conv_domain domain) {
  return entry(out, [&] {
    return convolved(unwrap(signal, "signal"), unwrap(filter, "filter"), 1, mode, domain);
  });
}

af_err af_fft_convolve1(af_array* out, af_array signal, af_array filter, af_conv_mode mode) {
  return entry(out, [&] {
    return convolved(unwrap(signal, "signal"), unwrap(filter, "filter"), 1, mode, AF_CONV_FREQ);
  });
}

af_err af_convolve2(af_array* out, af_array signal, af_array filter, af_conv_mode mode,
                    af_conv_domain domain) {
  return entry(out, [&] {
    return convolved(unwrap(signal, "signal"), unwrap(filter, "filter"), 2, mode, domain);
  });
}

af_err af_fft_convolve2(af_array* out, af_array signal, af_array filter, af_conv_mode mode) {
  return entry(out, [&] {
    return convolved(unwrap(signal, "signal"), unwrap(filter, "filter"), 2, mode, AF_CONV_FREQ);
  });
}

af_err af_convolve3(af_array* out, af_array signal, af_array filter, af_conv_mode mode,
                    af_conv_domain domain) {
  return entry(out, [&] {
    return convolved(unwrap(signal, "signal"), unwrap(filter, "filter"), 3, mode, domain);
  });
}

af_err af_fft_convolve3(af_array* out, af_array signal, af_array filter, af_conv_mode mode) {
  return entry(out, [&] {
    return convolved(unwrap(signal, "signal"), unwrap(filter, "filter"), 3, mode, AF_CONV_FREQ);
  });
}

af_err af_convolve2_sep(af_array* out, af_array col_filter, af_array row_filter, af_array signal,
                        af_conv_mode mode) {
  return entry(out, [&] {
    const bool is_whole = expands(mode);
    const Array x = unwrap(signal, "signal");
    if (x.is_empty()) return x;
    const auto along = [&](const Array& input, af_array handle, const char* name, int axis) {
      const Array filter = unwrap(handle, name);
      if (filter.elements() != 1 && !is_vector(filter.shape()))
        fail(Error::argument, "{} is {}, but must be a vector", name, filter);
      const DType type = working_type(x, filter);
      return ops::convolve(ops::cast(input, type),
                           ops::cast(ops::laid_along(filter, axis, dim_count), type), 2, is_whole);
    };
    return ops::narrowed(along(along(x, col_filter, "col_filter", 0), row_filter, "row_filter", 1),
                         x.type());
  });
}

af_err af_fir(af_array* y, af_array b, af_array x) {
  return entry(y, [&] { return filtered(unwrap(b, "b"), unwrap(x, "x")); });
}

af_err af_iir(af_array* y, af_array b, af_array a, af_array x) {
  return entry(y, [&] {
    const Array forward = unwrap(b, "b");
    const Array back = unwrap(a, "a");
    const Array in = unwrap(x, "x");
    if (in.is_empty()) return in;
    if (forward.type() != in.type() || back.type() != in.type())
      fail(Error::argument, "b {}, a {} and x {} must have one type", forward, back, in);
    if (!is_floating(in.type())) fail(Error::type, "x is {}, but must be floating", in);
    if (forward.is_empty() || back.is_empty() ||
        with_extent(forward.shape(), 0, 1) != with_extent(back.shape(), 0, 1))
      fail(Error::argument, "b {} and a {} must have elements, and agree from dim 1 on", forward,
           back);
    const auto wide = [](const Array& narrow) { return ops::cast(narrow, widened(narrow.type())); };
    if (!broadcast_shape(with_extent(in.shape(), 0, 1), with_extent(forward.shape(), 0, 1)))
      fail(Error::argument, "x {} and b {} must agree from dim 1 on, or one must have 1 there", in,
           forward);
    return ops::cast(ops::iir_filter(wide(in), wide(forward), wide(back)), in.type());
  });
}

af_err af_medfilt(af_array* out, af_array in, dim_t wind_length, dim_t wind_width,
                  af_border_type edge_pad) {
  return entry(out, [&] { return medians(in, wind_length, wind_width, edge_pad); });
}

af_err af_medfilt2(af_array* out, af_array in, dim_t wind_length, dim_t wind_width,
                   af_border_type edge_pad) {
  return entry(out, [&] { return medians(in, wind_length, wind_width, edge_pad); });
}

af_err af_medfilt1(af_array* out, af_array in, dim_t wind_width, af_border_type edge_pad) {
  return entry(out, [&] { return medians(in, wind_width, 1, edge_pad); });
}
