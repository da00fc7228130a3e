#include "ops/vision/features.h"

#include <cmath>

#include "exec/evaluate.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"
#include "ops/sort/sort.h"

namespace kiln::ops {

Features no_features(Device& device) {
  const Array none = allocate(device, DType::f32, {0});
  return {none, none, none, none, none};
}

Features plain_features(const Spots& spots, const Array& score) {
  const auto all = [&](double value) {
    return constant(score.device(), Scalar::of(value, DType::f32), score.shape());
  };
  return {cast(spots.columns, DType::f32), cast(spots.rows, DType::f32), cast(score, DType::f32),
          all(0), all(1)};
}

Spots taken(const Spots& spots, const Array& positions) {
  const std::array lists = {take(spots.rows, 0, positions), take(spots.columns, 0, positions)};
  evaluate(lists);
  return {lists[0], lists[1]};
}

Features taken(const Features& features, const Array& positions) {
  const auto of = [&](const Array& list) { return take(list, 0, positions); };
  const std::array lists = {of(features.x), of(features.y), of(features.score),
                            of(features.orientation), of(features.size)};
  evaluate(lists);
  return {lists[0], lists[1], lists[2], lists[3], lists[4]};
}

Described joined(std::span<const Described> parts) {
  const auto whole = [&](Array Features::*field) {
    std::vector<Array> lists;
    for (const Described& part : parts) lists.push_back(part.features.*field);
    return join(lists, 0);
  };
  std::vector<Array> descriptors;
  for (const Described& part : parts) descriptors.push_back(part.descriptors);
  return {{whole(&Features::x), whole(&Features::y), whole(&Features::score),
           whole(&Features::orientation), whole(&Features::size)},
          join(descriptors, 1)};
}

Array strongest(const Array& score, Index most) {
  if (score.elements() <= most)
    return iota(score.device(), index_type(score.elements()), score.shape());
  return first_in_order(score, 0, Order::descending, most).origins;
}

Array strongest_share(const Array& score, const Array& image, double share) {
  // In f32, so that a share such as 0.05f of 100 pixels is 5 and not 6.
  const float most = static_cast<float>(share) * static_cast<float>(image.elements());
  return strongest(score, static_cast<Index>(std::ceil(most)));
}

}  // namespace kiln::ops
