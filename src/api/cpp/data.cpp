#include <climits>

#include "api/cpp/calls.h"

namespace af {
namespace {

using namespace calls;

array join_many(int dim, std::initializer_list<af_array> inputs) {
  return make(af_join_many, dim, static_cast<unsigned>(inputs.size()), inputs.begin());
}

}  // namespace

template <typename T>
array constant(T val, const dim4& dims, dtype ty) {
  if constexpr (is_half<T>) {
    return dims.elements() == 0 ? array(dim4(0), ty) : tile(array(1, &val).as(ty), dims);
  } else if constexpr (is_complex<T>) {
    if (ty != c32 && ty != c64) return constant(val.real, dims, ty);
    return make(af_constant_complex, val.real, val.imag, dims.ndims(), dims.get(), ty);
  } else if constexpr (std::is_integral_v<T>) {
    // Through a double, a long would lose digits, and a negative number would not wrap.
    const bool is_integer =
        !is_narrow_float(ty) && ty != f32 && ty != f64 && ty != c32 && ty != c64 && ty != b8;
    if (!is_integer || (ty == type_of<T>() && sizeof(T) < 8))
      return constant(static_cast<double>(val), dims, ty);
    if (ty == u64)
      return make(af_constant_ulong, static_cast<unsigned long long>(val), dims.ndims(),
                  dims.get());
    const array exact =
        make(af_constant_long, static_cast<long long>(val), dims.ndims(), dims.get());
    return exact.as(ty);
  } else {
    return make(af_constant, val, dims.ndims(), dims.get(), ty);
  }
}

template <typename T>
array constant(T val, dim_t d0, dtype ty) {
  return constant(val, dim4(d0), ty);
}
template <typename T>
array constant(T val, dim_t d0, dim_t d1, dtype ty) {
  return constant(val, dim4(d0, d1), ty);
}
template <typename T>
array constant(T val, dim_t d0, dim_t d1, dim_t d2, dtype ty) {
  return constant(val, dim4(d0, d1, d2), ty);
}
template <typename T>
array constant(T val, dim_t d0, dim_t d1, dim_t d2, dim_t d3, dtype ty) {
  return constant(val, dim4(d0, d1, d2, d3), ty);
}

#define INSTANTIATE(Type)                                          \
  template array constant<Type>(Type, const dim4&, dtype);         \
  template array constant<Type>(Type, dim_t, dtype);               \
  template array constant<Type>(Type, dim_t, dim_t, dtype);        \
  template array constant<Type>(Type, dim_t, dim_t, dim_t, dtype); \
  template array constant<Type>(Type, dim_t, dim_t, dim_t, dim_t, dtype);
KILN_FOR_EACH_ELEMENT(INSTANTIATE)
KILN_FOR_EACH_HALF(INSTANTIATE)
INSTANTIATE(bool)
INSTANTIATE(long)
INSTANTIATE(unsigned long)

array identity(const dim4& dims, dtype ty) {
  return make(af_identity, dims.ndims(), dims.get(), ty);
}
array identity(dim_t d0, dtype ty) { return identity(dim4(d0), ty); }
array identity(dim_t d0, dim_t d1, dtype ty) { return identity(dim4(d0, d1), ty); }
array identity(dim_t d0, dim_t d1, dim_t d2, dtype ty) { return identity(dim4(d0, d1, d2), ty); }
array identity(dim_t d0, dim_t d1, dim_t d2, dim_t d3, dtype ty) {
  return identity(dim4(d0, d1, d2, d3), ty);
}

array range(const dim4& dims, int seq_dim, dtype ty) {
  return make(af_range, dims.ndims(), dims.get(), seq_dim, ty);
}
array range(dim_t d0, dim_t d1, dim_t d2, dim_t d3, int seq_dim, dtype ty) {
  return range(dim4(d0, d1, d2, d3), seq_dim, ty);
}

array iota(const dim4& dims, const dim4& tile_dims, dtype ty) {
  return make(af_iota, dims.ndims(), dims.get(), tile_dims.ndims(), tile_dims.get(), ty);
}

array diag(const array& in, int num, bool extract) {
  return make(extract ? af_diag_extract : af_diag_create, in, num);
}
array lower(const array& in, bool is_unit_diag) { return make(af_lower, in, is_unit_diag); }
array upper(const array& in, bool is_unit_diag) { return make(af_upper, in, is_unit_diag); }

array join(int dim, const array& first, const array& second) {
  return make(af_join, dim, first, second);
}

array join(int dim, const array& first, const array& second, const array& third) {
  return join_many(dim, {first.get(), second.get(), third.get()});
}

array join(int dim, const array& first, const array& second, const array& third,
           const array& fourth) {
  return join_many(dim, {first.get(), second.get(), third.get(), fourth.get()});
}

array tile(const array& in, unsigned x, unsigned y, unsigned z, unsigned w) {
  return make(af_tile, in, x, y, z, w);
}

array tile(const array& in, const dim4& dims) {
  for (const dim_t repeats : dims.dims) {
    if (repeats < 0 || repeats > UINT_MAX) {
      refuse(AF_ERR_SIZE, "tile: dims holds " + std::to_string(repeats) +
                              ", but each must be from 1 to 2^32 - 1");
    }
  }
  return tile(in, dims[0], dims[1], dims[2], dims[3]);
}

array reorder(const array& in, unsigned x, unsigned y, unsigned z, unsigned w) {
  return make(af_reorder, in, x, y, z, w);
}
array shift(const array& in, int x, int y, int z, int w) { return make(af_shift, in, x, y, z, w); }
array moddims(const array& in, unsigned ndims, const dim_t* dims) {
  return make(af_moddims, in, ndims, dims);
}
array moddims(const array& in, const dim4& dims) { return moddims(in, dims.ndims(), dims.get()); }
array moddims(const array& in, dim_t d0, dim_t d1, dim_t d2, dim_t d3) {
  return moddims(in, dim4(d0, d1, d2, d3));
}
array flat(const array& in) { return make(af_flat, in); }
array flip(const array& in, unsigned dim) { return make(af_flip, in, dim); }

array pad(const array& in, const dim4& beginPadding, const dim4& endPadding,
          borderType padFillType) {
  return make(af_pad, in, AF_MAX_DIMS, beginPadding.get(), AF_MAX_DIMS, endPadding.get(),
              padFillType);
}

array select(const array& cond, const array& a, const array& b) {
  return make(af_select, cond, a, b);
}
void replace(array& a, const array& cond, const array& b) { call(af_replace, a, cond, b); }

array select(const array& cond, const array& a, const double& b) {
  return make(af_select_scalar_r, cond, a, b);
}
array select(const array& cond, const double& a, const array& b) {
  return make(af_select_scalar_l, cond, a, b);
}
void replace(array& a, const array& cond, const double& b) { call(af_replace_scalar, a, cond, b); }

array select(const array& cond, const array& a, long long b) {
  return make(af_select_scalar_r_long, cond, a, b);
}
array select(const array& cond, long long a, const array& b) {
  return make(af_select_scalar_l_long, cond, a, b);
}
void replace(array& a, const array& cond, long long b) { call(af_replace_scalar_long, a, cond, b); }

array select(const array& cond, const array& a, unsigned long long b) {
  return make(af_select_scalar_r_ulong, cond, a, b);
}
array select(const array& cond, unsigned long long a, const array& b) {
  return make(af_select_scalar_l_ulong, cond, a, b);
}
void replace(array& a, const array& cond, unsigned long long b) {
  call(af_replace_scalar_ulong, a, cond, b);
}

#undef INSTANTIATE

}  // namespace af
