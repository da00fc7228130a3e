#include "af/signal.h"
#include "api/c/entry.h"
#include "api/c/interpolation.h"
#include "ops/maths/maths.h"

namespace kiln::api {
namespace {

using ops::operator-;
using ops::operator/;

struct Grid {
  af_array positions;
  const char* name;
  int dim;
  double start = 0;
  double step = 1;
};

Array sampled(af_array in, const std::vector<Grid>& grids, af_interp_type method, float off_grid) {
  const Array x = unwrap(in);
  const ops::Interpolation interpolation = to_interpolation(method);
  const Array first = unwrap(grids[0].positions, grids[0].name);
  if (x.is_empty() || first.is_empty()) return empty_array(x.type());
  if (!is_floating(x.type())) fail(Error::argument, "in is {}, but must be floating", x);
  const Array values = ops::cast(x, widened(x.type()));
  std::vector<ops::Positions> positions;
  Array is_inside = constant(x.device(), Scalar::of(1, DType::b8), {});
  AxisSet axes = 0;
  for (const Grid& grid : grids) {
    const int axis = to_axis(grid.dim, "the dim to interpolate along");
    const Array given = unwrap(grid.positions, grid.name);
    if (contains(axes, axis)) fail(Error::argument, "both dims to interpolate along are {}", axis);
    if (given.type() != real_type(x.type()))
      fail(Error::argument, "{} is {}, but must be real with the precision of in {}", grid.name,
           given, x);
    if (given.shape() != first.shape())
      fail(Error::size, "pos0 {} and pos1 {} must have the same dims", first, given);
    if (grid.step == 0) fail(Error::argument, "the step of {} is 0", grid.name);
    Array along = ops::cast(given, real_type(values.type()));
    if (grid.start != 0 || grid.step != 1)
      along = (along - ops::scalar_like(along, grid.start)) / ops::scalar_like(along, grid.step);
    const Array last = ops::scalar_like(along, static_cast<double>(x.size(axis) - 1));
    is_inside = ops::logical_and(
        is_inside, ops::logical_and(ops::less_equal(ops::scalar_like(along, 0), along),
                                    ops::less_equal(along, last)));
    positions.push_back({axis, along});
    axes |= axis_bit(axis);
  }
  if (const Shape threads = collapsed(x.shape(), axes);
      broadcast_shape(threads, collapsed(first.shape(), axes)) != threads)
    fail(Error::size, "along the other dims, {} {} must match in {} or have 1", grids[0].name,
         first, x);
  return ops::cast(ops::select(is_inside, ops::interpolate(values, positions, interpolation),
                               ops::scalar_like(values, off_grid)),
                   x.type());
}

}  // namespace
}  // namespace kiln::api

using namespace kiln::api;

af_err af_approx1(af_array* out, af_array in, af_array pos, af_interp_type method, float off_grid) {
  return entry(out, [&] { return sampled(in, {{pos, "pos", 0}}, method, off_grid); });
}

af_err af_approx1_uniform(af_array* out, af_array in, af_array pos, int interp_dim,
                          double idx_start, double idx_step, af_interp_type method,
                          float off_grid) {
  return entry(out, [&] {
    return sampled(in, {{pos, "pos", interp_dim, idx_start, idx_step}}, method, off_grid);
  });
}

af_err af_approx2(af_array* out, af_array in, af_array pos0, af_array pos1, af_interp_type method,
                  float off_grid) {
  return entry(out, [&] {
    return sampled(in, {{pos0, "pos0", 0}, {pos1, "pos1", 1}}, method, off_grid);
  });
}

af_err af_approx2_uniform(af_array* out, af_array in, af_array pos0, int interp_dim0,
                          double idx_start_dim0, double idx_step_dim0, af_array pos1,
                          int interp_dim1, double idx_start_dim1, double idx_step_dim1,
                          af_interp_type method, float off_grid) {
  return entry(out, [&] {
    return sampled(in,
                   {{pos0, "pos0", interp_dim0, idx_start_dim0, idx_step_dim0},
                    {pos1, "pos1", interp_dim1, idx_start_dim1, idx_step_dim1}},
                   method, off_grid);
  });
}

af_err af_approx1_v2(af_array* out, af_array in, af_array pos, af_interp_type method,
                     float off_grid) {
  return entry([&] { deliver(out, sampled(in, {{pos, "pos", 0}}, method, off_grid)); });
}

af_err af_approx1_uniform_v2(af_array* out, af_array in, af_array pos, int interp_dim,
                             double idx_start, double idx_step, af_interp_type method,
                             float off_grid) {
  return entry([&] {
    deliver(out, sampled(in, {{pos, "pos", interp_dim, idx_start, idx_step}}, method, off_grid));
  });
}

af_err af_approx2_v2(af_array* out, af_array in, af_array pos0, af_array pos1,
                     af_interp_type method, float off_grid) {
  return entry([&] {
    deliver(out, sampled(in, {{pos0, "pos0", 0}, {pos1, "pos1", 1}}, method, off_grid));
  });
}

af_err af_approx2_uniform_v2(af_array* out, af_array in, af_array pos0, int interp_dim0,
                             double idx_start_dim0, double idx_step_dim0, af_array pos1,
                             int interp_dim1, double idx_start_dim1, double idx_step_dim1,
                             af_interp_type method, float off_grid) {
  return entry([&] {
    deliver(out, sampled(in,
                         {{pos0, "pos0", interp_dim0, idx_start_dim0, idx_step_dim0},
                          {pos1, "pos1", interp_dim1, idx_start_dim1, idx_step_dim1}},
                         method, off_grid));
  });
}
