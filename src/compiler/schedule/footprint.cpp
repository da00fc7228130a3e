#include "compiler/schedule/footprint.h"

namespace kiln {
namespace {

constexpr Index widest_margin = 4;

// The slabs at either end that may read across a border, and so not where the others' rule says.
Index margin_of(const Expression& expression, const Fusion& fusion, int group) {
  std::vector<Index> reach(expression.size());
  Index margin = 0;
  for (int id = 0; id < expression.size(); ++id) {
    if (fusion.stored_by[id] != ir::none && fusion.stored_by[id] != group) continue;
    Index own = 0;
    for (const AxisMap& map : expression[id].operation.view) {
      if (map.border > Border::zero) own = std::max(own, std::abs(map.offset));
    }
    for (const int input : expression[id].inputs)
      reach[id] = std::max(reach[id], own + (input != ir::none ? reach[input] : 0));
    if (fusion.stored_by[id] == group) margin = std::max(margin, reach[id]);
  }
  return std::min(margin, widest_margin);
}

PlannedFootprint::Access access_of(const Lowering::Touch& touch, const Indexer& indexer,
                                   ir::Value slab, Range slabs) {
  const Index unit = size_of(memory_type(touch.type));
  const Index start = touch.address.constant * unit;
  PlannedFootprint::Access planned = {{static_cast<uint64_t>(touch.slot),
                                       touch.is_written,
                                       slabs,
                                       {start, start + size_of(touch.type)},
                                       0}};
  Footprint::Access& access = planned.access;
  for (const AffineIndex::Part& part : touch.address.parts) {
    const Index step = part.factor * unit;
    if (part.value.id == slab.id && step > 0) {
      access.pitch = step;
    } else if (const int position = indexer.position_of(part.value); position != ir::none) {
      planned.offsets.emplace_back(position, step);
    } else {
      access.bytes.begin += step * (step > 0 ? part.low : part.high);
      access.bytes.end += step * (step > 0 ? part.high : part.low);
    }
  }
  return planned;
}

}  // namespace

PlannedFootprint find_footprint(const Expression& expression, const Fusion& fusion, int group,
                                const RowOrder& order,
                                const std::function<void(Lowering&, const Site&)>& lower_row) {
  const Shape& shape = order.shape;
  int slow = shape.size() - 1;
  while (slow > 0 && shape[slow] == 1) --slow;
  const Index rows = element_count(shape);
  const Index slabs = order.is_flat ? rows : shape[slow];
  PlannedFootprint result = {{slabs, rows / slabs, order.rows_per_block, order.groups_per_block}};
  const auto probe = [&](Range some) {
    Lowering lowering(expression, fusion, group, "probe", 1, {TargetKind::cpu, true, DType::s64});
    Indexer& indexer = lowering.indexer();
    const auto unknown = [&] { return lowering.builder().argument(DType::s64); };
    const ir::Value slab = unknown();
    const AffineIndex position = indexer.atom(slab, some.begin, some.end - 1);
    Site row = {Coordinates(shape.size()), {}};
    if (order.is_flat) {
      indexer.unflatten(position, shape, every_axis, row.at);
    } else {
      for (int axis = 0; axis < slow; ++axis)
        row.at[axis] = indexer.atom(unknown(), 0, shape[axis] - 1);
      row.at[slow] = position;
    }
    std::vector<Lowering::Touch> touches;
    lowering.record(touches);
    lower_row(lowering, row);
    for (const Lowering::Touch& touch : touches)
      result.accesses.push_back(access_of(touch, indexer, slab, some));
  };
  const Index margin = std::min(margin_of(expression, fusion, group), (slabs - 1) / 2);
  probe({margin, slabs - margin});
  for (Index slab = 0; slab < margin; ++slab) {
    probe({slab, slab + 1});
    probe({slabs - slab - 1, slabs - slab});
  }
  return result;
}

}  // namespace kiln
