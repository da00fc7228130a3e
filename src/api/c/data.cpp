#include "af/data.h"

#include "api/c/entry.h"
#include "backends/registry.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"

namespace kiln::api {
namespace {

DType counting_type(af_dtype type) {
  const DType result = to_dtype(type);
  if (is_complex(result) || result == DType::b8)
    fail(Error::type, "type is {}, but must be a real number's", result);
  return result;
}

Array join_checked(int dim, std::span<const af_array> handles) {
  const int axis = to_axis(dim);
  std::vector<Array> parts;
  for (af_array handle : handles) {
    Array part = unwrap(handle, "an input");
    if (part.is_empty()) continue;
    const Array& first = parts.empty() ? part : parts.front();
    if (part.type() != first.type())
      fail(Error::argument, "the inputs {} and {} must have one type", first, part);
    if (with_extent(part.shape(), axis, 1) != with_extent(first.shape(), axis, 1)) {
      fail(Error::size, "the inputs {} and {} may differ only in dim {}", first, part, dim);
    }
    parts.push_back(std::move(part));
  }
  return parts.empty() ? unwrap(handles.front()) : ops::join(parts, axis);
}

Array select_checked(af_array cond, const Array& a, const Array& b) {
  const Array condition = unwrap(cond, "cond");
  for (const Array* operand : {&a, &b, &condition}) {
    if (operand->is_empty()) return ops::cast(*operand, a.type());
  }
  if (condition.type() != DType::b8) fail(Error::argument, "cond is {}, but must be b8", condition);
  if (a.type() != b.type()) fail(Error::argument, "a {} and b {} must have one type", a, b);
  const auto shape = broadcast_shape(a.shape(), b.shape());
  if (!shape || !broadcast_shape(*shape, condition.shape())) {
    fail(Error::size, "cond {}, a {} and b {} must have the same dims, or 1 where they differ",
         condition, a, b);
  }
  return ops::select(condition, a, b);
}

// 64-bit integers stay exact, unless the array is of another kind.
template <class Number>
Array number_for(const Array& model, Number value) {
  const bool is_exact = std::is_integral_v<Number> && is_integer(model.type());
  return constant(model.device(),
                  is_exact ? Scalar::of_integer(static_cast<int64_t>(value), model.type())
                           : to_scalar(static_cast<double>(value), model.type()),
                  column(1));
}

template <class Number>
Array select_or(af_array cond, af_array a, Number b) {
  const Array chosen = unwrap(a, "a");
  return select_checked(cond, chosen, number_for(chosen, b));
}

template <class Number>
Array select_unless(af_array cond, Number a, af_array b) {
  const Array otherwise = unwrap(b, "b");
  return select_checked(cond, number_for(otherwise, a), otherwise);
}

void replace_with(af_array a, const Array& result) {
  modify(a, "a", [&](Array& target) {
    if (result.shape() != target.shape()) {
      fail(Error::size, "cond and b stretch to dims {}, which do not fit a {}", result.shape(),
           target);
    }
    replace_elements(target, result);
  });
}

Indices padding(unsigned ndims, const dim_t* dims, const char* name) {
  if (ndims < 1 || ndims > dim_count)
    fail(Error::size, "{} has {} entries, but needs 1 to 4", name, ndims);
  require_pointer(dims, name);
  Indices amounts = Indices::filled(dim_count, 0);
  std::copy_n(dims, ndims, amounts.begin());
  if (std::ranges::min(amounts) < 0)
    fail(Error::size, "{} is {}, but none may be negative", name, amounts);
  return amounts;
}

Border to_border(af_border_type type) {
  switch (type) {
    case AF_PAD_ZERO: return Border::zero;
    case AF_PAD_SYM: return Border::mirror;
    case AF_PAD_CLAMP_TO_EDGE: return Border::clamp;
    case AF_PAD_PERIODIC: return Border::periodic;
    default:
      fail(Error::argument, "pad_fill_type is {}, which is not an af_border_type",
           static_cast<int>(type));
  }
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_constant(af_array* arr, double val, unsigned ndims, const dim_t* dims, af_dtype type) {
  return entry(arr, [&] {
    return constant(active_device(), to_scalar(val, to_dtype(type)), to_shape(ndims, dims));
  });
}

af_err af_constant_complex(af_array* arr, double real, double imag, unsigned ndims,
                           const dim_t* dims, af_dtype type) {
  return entry(arr, [&] {
    if (!is_complex(to_dtype(type)))
      fail(Error::type, "type is {}, but must be c32 or c64", to_dtype(type));
    return constant(active_device(), Scalar::of({real, imag}, to_dtype(type)),
                    to_shape(ndims, dims));
  });
}

af_err af_constant_long(af_array* arr, long long val, unsigned ndims, const dim_t* dims) {
  return entry(arr, [&] {
    return constant(active_device(), Scalar::of_integer(val, DType::s64), to_shape(ndims, dims));
  });
}

af_err af_constant_ulong(af_array* arr, unsigned long long val, unsigned ndims, const dim_t* dims) {
  return entry(arr, [&] {
    return constant(active_device(), {DType::u64, val}, to_shape(ndims, dims));
  });
}

af_err af_identity(af_array* out, unsigned ndims, const dim_t* dims, af_dtype type) {
  return entry(
      out, [&] { return ops::identity(active_device(), to_dtype(type), to_shape(ndims, dims)); });
}

af_err af_range(af_array* out, unsigned ndims, const dim_t* dims, int seq_dim, af_dtype type) {
  return entry(out, [&] {
    const Shape shape = to_shape(ndims, dims);
    const int axis = to_axis(std::max(seq_dim, 0), "seq_dim");
    return broadcast(ops::coordinate(active_device(), counting_type(type), shape, axis), shape);
  });
}

af_err af_iota(af_array* out, unsigned ndims, const dim_t* dims, unsigned t_ndims,
               const dim_t* tdims, af_dtype type) {
  return entry(out, [&] {
    const Array numbers = ops::iota(active_device(), counting_type(type), to_shape(ndims, dims));
    if (ndims > 0 && t_ndims == 0) fail(Error::size, "t_ndims is 0, but must be from 1 to 4");
    return ops::tile(numbers, to_shape(t_ndims, tdims, "tdims"));
  });
}

af_err af_diag_create(af_array* out, af_array in, int num) {
  return entry(out, [&] {
    const Array x = unwrap(in);
    if (numdims(x.shape()) > 2) fail(Error::size, "in is {}, but may have at most 2 dims", x);
    return x.is_empty() ? x : ops::diagonal_matrices(x, num);
  });
}

af_err af_diag_extract(af_array* out, af_array in, int num) {
  return entry(out, [&] {
    const Array x = unwrap(in);
    const Index length = std::min(x.size(0), x.size(1)) - std::abs(Index{num});
    return x.is_empty() || length < 1 ? empty_array(x.type()) : ops::diagonal(x, num, length);
  });
}

af_err af_join(af_array* out, int dim, af_array first, af_array second) {
  return entry(out, [&] { return join_checked(dim, std::array{first, second}); });
}

af_err af_join_many(af_array* out, int dim, unsigned n_arrays, const af_array* inputs) {
  return entry(out, [&] {
    require_pointer(inputs, "inputs");
    if (n_arrays == 0) fail(Error::argument, "n_arrays is 0, but must be at least 1");
    return join_checked(dim, {inputs, n_arrays});
  });
}

af_err af_tile(af_array* out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w) {
  return entry(out, [&] {
    const Array source = unwrap(in);
    const Indices repeats = {x, y, z, w};
    if (source.is_empty()) return source;
    if (std::ranges::min(repeats) == 0)
      fail(Error::size, "the repeats are {}, but each must be at least 1", repeats);
    return ops::tile(source, repeats);
  });
}

af_err af_reorder(af_array* out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w) {
  return entry(out, [&] {
    const Indices order = {x, y, z, w};
    if (!std::ranges::is_permutation(order, Indices{0, 1, 2, 3})) {
      fail(Error::size, "the order is {}, but must hold each of 0, 1, 2 and 3", order);
    }
    const Array source = unwrap(in);
    return source.is_empty() ? source : ops::permute(source, order);
  });
}

af_err af_shift(af_array* out, af_array in, int x, int y, int z, int w) {
  return entry(out, [&] { return ops::shift(unwrap(in), {x, y, z, w}); });
}

af_err af_moddims(af_array* out, af_array in, unsigned ndims, const dim_t* dims) {
  return entry(
      out, [&] { return ndims == 0 ? unwrap(in) : reshape(unwrap(in), to_shape(ndims, dims)); });
}

af_err af_flat(af_array* out, af_array in) {
  return entry(out, [&] { return flat(unwrap(in)); });
}

af_err af_flip(af_array* out, af_array in, unsigned dim) {
  // Every axis past the fourth has one element, and flips to itself.
  return entry(out, [&] {
    return dim < dim_count ? ops::flip(unwrap(in), static_cast<int>(dim)) : unwrap(in);
  });
}

af_err af_lower(af_array* out, af_array in, bool is_unit_diag) {
  return entry(out, [&] { return ops::triangle(unwrap(in), ops::Triangle::lower, is_unit_diag); });
}

af_err af_upper(af_array* out, af_array in, bool is_unit_diag) {
  return entry(out, [&] { return ops::triangle(unwrap(in), ops::Triangle::upper, is_unit_diag); });
}

af_err af_pad(af_array* out, af_array in, unsigned begin_ndims, const dim_t* begin_dims,
              unsigned end_ndims, const dim_t* end_dims, af_border_type pad_fill_type) {
  return entry(out, [&] {
    const Indices before = padding(begin_ndims, begin_dims, "begin_dims");
    const Indices after = padding(end_ndims, end_dims, "end_dims");
    const Border border = to_border(pad_fill_type);
    const Array x = unwrap(in);
    return x.is_empty() ? x : ops::pad(x, before, after, border);
  });
}

af_err af_select(af_array* out, af_array cond, af_array a, af_array b) {
  return entry(out, [&] { return select_checked(cond, unwrap(a, "a"), unwrap(b, "b")); });
}

af_err af_replace(af_array a, af_array cond, af_array b) {
  return entry([&] {
    // In a statement of its own, so that nothing else holds `a` when it is written.
    const Array result = select_checked(cond, unwrap(a, "a"), unwrap(b, "b"));
    replace_with(a, result);
  });
}

af_err af_select_scalar_r(af_array* out, af_array cond, af_array a, double b) {
  return entry(out, [&] { return select_or(cond, a, b); });
}

af_err af_select_scalar_l(af_array* out, af_array cond, double a, af_array b) {
  return entry(out, [&] { return select_unless(cond, a, b); });
}

af_err af_replace_scalar(af_array a, af_array cond, double b) {
  return entry([&] { replace_with(a, select_or(cond, a, b)); });
}

af_err af_select_scalar_r_long(af_array* out, af_array cond, af_array a, long long b) {
  return entry(out, [&] { return select_or(cond, a, b); });
}

af_err af_select_scalar_l_long(af_array* out, af_array cond, long long a, af_array b) {
  return entry(out, [&] { return select_unless(cond, a, b); });
}

af_err af_replace_scalar_long(af_array a, af_array cond, long long b) {
  return entry([&] { replace_with(a, select_or(cond, a, b)); });
}

af_err af_select_scalar_r_ulong(af_array* out, af_array cond, af_array a, unsigned long long b) {
  return entry(out, [&] { return select_or(cond, a, b); });
}

af_err af_select_scalar_l_ulong(af_array* out, af_array cond, unsigned long long a, af_array b) {
  return entry(out, [&] { return select_unless(cond, a, b); });
}

af_err af_replace_scalar_ulong(af_array a, af_array cond, unsigned long long b) {
  return entry([&] { replace_with(a, select_or(cond, a, b)); });
}
