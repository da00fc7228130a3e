#include "graph/shift.h"

namespace kiln {

bool is_shift(const Operation& view, const Shape& shape, const Shape& source) {
  if (view.kind != Kind::view || shape.size() != source.size()) return false;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const AxisMap& map = view.view[axis];
    if (shape[axis] == 1 && source[axis] == 1) continue;
    const Index overhang = std::max(-map.offset, shape[axis] + map.offset - source[axis]);
    if (shape[axis] == 1 || source[axis] == 1 || map.steps[0].axis != axis ||
        map.steps[0].factor != 1 || map.steps[1].factor != 0 ||
        std::abs(map.offset) > longest_shift || overhang > std::min(longest_shift, source[axis]))
      return false;
  }
  return true;
}

Reach reach_of(const AxisMap& map, Index extent, Index source_extent) {
  if (extent == 1) return {};
  Reach reach = {map.offset, map.offset};
  if (map.border != Border::clamp && map.border != Border::mirror) return reach;
  const Index last = source_extent - 1;
  for (const Index end : {Index{0}, extent - 1}) {
    const Index wanted = end + map.offset;
    const Index mirrored = wanted < 0 ? -1 - wanted : std::min(wanted, 2 * last + 1 - wanted);
    const Index read = map.border == Border::clamp ? std::clamp<Index>(wanted, 0, last) : mirrored;
    reach = reach | Reach{read - end, read - end};
  }
  return reach;
}

}  // namespace kiln
