#include "ops/vision/difference_of_gaussians.h"

#include "ops/data/arrange.h"
#include "ops/image/filters.h"
#include "ops/maths/maths.h"
#include "ops/vision/features.h"

namespace kiln::ops {

Array difference_of_gaussians(const Array& x, Index first_radius, Index second_radius) {
  const Array image = cast(x, working_type(x.type()));
  const auto blurred = [&](Index radius) {
    const Index side = 2 * radius + 1;
    const Array taps = gaussian_kernel(x.device(), {side, 1}, {static_cast<double>(side) / 4, 1});
    // Taps beyond the image's own extent meet only zeros.
    const auto useful = [&](int axis) {
      const Index reach = std::min(radius, x.size(axis) - 1);
      return slice(taps, 0, {radius - reach, 2 * reach + 1});
    };
    return convolve_separably(image, useful(0), useful(1));
  };
  return blurred(first_radius) - blurred(second_radius);
}

}  // namespace kiln::ops
