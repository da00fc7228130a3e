// Cutting images into patches, and putting them together again.
#include "ops/image/patches.h"

#include "af/image.h"
#include "api/c/entry.h"
#include "api/c/images.h"
#include "ops/data/arrange.h"
#include "ops/maths/maths.h"

namespace kiln::api {
namespace {

using Extents = std::array<Index, 2>;

ops::Patches to_patches(const Extents& extents, const ops::Patches& patches) {
  for (const int axis : {0, 1}) {
    const auto [window, stride, padding] = patches[axis];
    const char* name = axis == 0 ? "x" : "y";
    if (window < 1 || stride < 1) {
      fail(Error::argument, "w{} is {} and s{} is {}, but each must be at least 1", name, window,
           name, stride);
    }
    if (padding < 0 || padding >= window || padding > INT32_MAX) {
      fail(Error::argument, "p{} is {}, but must be at least 0 and less than w{}, which is {}",
           name, padding, name, window);
    }
    if (window - 2 * padding > extents[axis]) {
      fail(Error::argument, "w{} is {}, but dim {} of the image has only {} pixels and p{} is {}",
           name, window, axis, extents[axis], name, padding);
    }
  }
  // A longer stride gives the same single patch.
  ops::Patches clamped = patches;
  for (const int axis : {0, 1})
    clamped[axis].stride =
        std::min(clamped[axis].stride, extents[axis] + 2 * clamped[axis].padding);
  return clamped;
}

Array wrapped(af_array in, const Extents& extents, const ops::Patches& asked, bool is_column) {
  const Array given = unwrap(in);
  if (extents[0] < 1 || extents[1] < 1)
    fail(Error::size, "ox is {} and oy is {}, but each must be at least 1", extents[0], extents[1]);
  check_shape({extents[0], extents[1]});
  if (asked[0].padding < 0 || asked[1].padding < 0) {
    fail(Error::size, "px is {} and py is {}, but neither may be negative", asked[0].padding,
         asked[1].padding);
  }
  const ops::Patches patches = to_patches(extents, asked);
  const Array columns = is_column ? given : ops::transpose(given);
  const Shape window = {patches[0].window, patches[1].window};
  const Shape counts = {patches[0].count(extents[0]), patches[1].count(extents[1])};
  check_shape(window);
  check_shape(counts);
  if (columns.size(0) != element_count(window) || columns.size(1) != element_count(counts)) {
    fail(Error::size, "in is {}, but must hold {} patches of {} pixels, each in a {}", given,
         element_count(counts), element_count(window), is_column ? "column" : "row");
  }
  return ops::wrap(columns, extents, patches);
}

}  // namespace
}  // namespace kiln::api

using namespace kiln;
using namespace kiln::api;

af_err af_unwrap(af_array* out, af_array in, dim_t wx, dim_t wy, dim_t sx, dim_t sy, dim_t px,
                 dim_t py, bool is_column) {
  return entry(out, [&] {
    const Array image = source_image(in);
    const Array columns = ops::unwrap(
        image, to_patches({image.size(0), image.size(1)}, {{{wx, sx, px}, {wy, sy, py}}}));
    return is_column ? columns : ops::transpose(columns);
  });
}

af_err af_wrap(af_array* out, af_array in, dim_t ox, dim_t oy, dim_t wx, dim_t wy, dim_t sx,
               dim_t sy, dim_t px, dim_t py, bool is_column) {
  return entry(out, [&] {
    return wrapped(in, {ox, oy}, {{{wx, sx, px}, {wy, sy, py}}}, is_column);
  });
}

af_err af_wrap_v2(af_array* out, af_array in, dim_t ox, dim_t oy, dim_t wx, dim_t wy, dim_t sx,
                  dim_t sy, dim_t px, dim_t py, bool is_column) {
  return entry([&] {
    require_pointer(out, "the output");
    Array image = wrapped(in, {ox, oy}, {{{wx, sx, px}, {wy, sy, py}}}, is_column);
    if (*out != nullptr) {
      const Array present = unwrap(*out, "*out");
      check_output(present, image, "*out");
      image = ops::operator+(present, image);
    }
    deliver(out, image);
  });
}
