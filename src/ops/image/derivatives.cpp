#include "ops/image/derivatives.h"

namespace kiln::ops::traced {

Array unwrap(const Array& images, const Patches& patches) {
  Derivation step({&images});
  const std::array extents = {images.size(0), images.size(1)};
  return step.finish(ops::unwrap(images, patches), [extents, patches](Pullback& back) {
    back.mask();
    back.add(0, ops::wrap(back.cotangent, extents, patches));
  });
}

Array wrap(const Array& columns, const std::array<Index, 2>& extents, const Patches& patches) {
  Derivation step({&columns});
  return step.finish(ops::wrap(columns, extents, patches),
                     [patches, shape = columns.shape()](Pullback& back) {
                       back.add(0, reshape(ops::unwrap(back.cotangent, patches), shape));
                     });
}

}  // namespace kiln::ops::traced
