#include "ops/image/histogram.h"

#include "ops/data/arrange.h"
#include "ops/maths/maths.h"
#include "ops/reduce/bincount.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"

namespace kiln::ops {

Array histogram(const Array& images, Index bins, double least, double greatest) {
  const bool needs_doubles =
      size_of(images.type()) == 8 || (is_integer(images.type()) && size_of(images.type()) == 4);
  const Array values =
      cast(images, needs_doubles && images.device().target().has_doubles ? DType::f64 : DType::f32);
  const Array width = scalar_like(values, (greatest - least) / static_cast<double>(bins));
  const Array bin = cast((values - scalar_like(values, least)) / width, DType::u32);
  const Array label = cast(minimum(bin, scalar_like(bin, static_cast<double>(bins - 1))),
                           bins <= 256 ? DType::u8 : DType::u32);
  const Shape lines =
      with_extent(with_extent(images.shape(), 0, images.size(0) * images.size(1)), 1, 1);
  return cast(bincount(reshape(label, lines), bins), DType::u32);
}

Array equalize(const Array& image, const Array& counts) {
  const Array totals = cast(cumulative(Combine::sum, laid_along(counts, 0, 1), 0), DType::f32);
  const Array least = extreme(Extreme::least, totals, every_axis);
  const Array range = extreme(Extreme::greatest, totals, every_axis) - least;
  const Array levels =
      (totals - least) * (scalar_like(totals, static_cast<double>(counts.elements() - 1)) / range);
  // Clamped in their own type, since a cast would wrap large integers.
  const Array last = scalar_like(image, static_cast<double>(counts.elements() - 1));
  const Array bins = cast(minimum(maximum(image, scalar_like(image, 0)), last), DType::s32);
  return reshape(narrowed(take(levels, 0, bins), image.type()), image.shape());
}

}  // namespace kiln::ops
