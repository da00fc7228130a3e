#include "ops/network/attention_routine.h"

#include "exec/evaluate.h"
#include "exec/product.h"
#include "ops/data/arrange.h"
#include "ops/data/create.h"
#include "ops/maths/maths.h"
#include "ops/reduce/reduce.h"

namespace kiln::ops {
namespace {

// A map follows its first operand that does not stretch. It needs the graph's lock.
Strides likely_strides(const Node& node, int depth) {
  const Operation& operation = node.operation;
  if (node.is_leaf()) return operation.strides;
  if (depth > 0 && operation.kind == Kind::map) {
    for (const NodeRef& input : node.inputs) {
      if (input && input->shape == node.shape) return likely_strides(*input, depth - 1);
    }
  }
  if (depth == 0 || !moves_elements(operation.kind)) return dense_strides(node.shape);
  const Node& source = *node.inputs[0];
  const Strides given = likely_strides(source, depth - 1);
  if (operation.kind == Kind::reshape)
    return restrided(source.shape, given, node.shape).value_or(dense_strides(node.shape));
  Strides strides = Strides::filled(node.shape.size(), 0);
  for (int axis = 0; axis < given.size(); ++axis) {
    const auto [along, factor] = operation.view[axis].steps[0];
    if (along < strides.size()) strides[along] += std::abs(factor * given[axis]);
  }
  return strides;
}

// The work, and the memory that it names.
class AttentionCall {
 public:
  AttentionCall(const Array& query, const Array& key, const Array& value, const Scoring& scoring)
      : device_(query.device()),
        work{.type = query.type(),
             .queries = query.size(1),
             .keys = key.size(1),
             .width = query.size(0),
             .value_width = value.size(0),
             .heads = query.size(2),
             .key_heads = key.size(2),
             .batches = query.size(3),
             .scale = scoring.scale,
             .band = scoring.band,
             .fill = scoring.fill} {
    work.query = rows_of(query);
    work.key = rows_of(key);
    work.value = rows_of(value);
    if (!scoring.mask) return;
    const Array& given = *scoring.mask;
    const Array mask = broadcast(given, with_extent(given.shape(), 0, work.keys));
    work.mask_type = mask.type();
    work.mask = rows_of(mask);
    work.tiles = rows_of(tile_states(mask));
  }

  Attention::Part rows_of(const Array& x) {
    evaluate_under_views(x);
    Layout layout = strided_layout_of(x);
    if ((x.size(0) > 1 && layout.strides[0] != 1) || std::ranges::min(layout.strides) < 0)
      layout = layout_of(copy(x));
    return part_at(std::move(layout), x.type(), x.shape());
  }

  // A new array, which is dense once it is permuted.
  Array allocated(Attention::Part& part, const Shape& shape, const Indices& order) {
    Array array = allocate(device_, work.type, permuted_shape(shape, order));
    Layout layout = layout_of(array);
    const Strides dense = layout.strides;
    for (int axis = 0; axis < 4; ++axis)
      layout.strides[static_cast<int>(order[axis])] = dense[axis];
    part = part_at(std::move(layout), work.type, shape);
    return array;
  }

  Address address_of(const Array& x) {
    return layouts_.emplace_back(dense_layout_of(x)).address(x.type());
  }

 private:
  Attention::Part part_at(Layout layout, DType type, const Shape& shape) {
    const auto distance = [&](int axis) { return shape[axis] > 1 ? layout.strides[axis] : 0; };
    const Attention::Part part = {layout.address(type), distance(1), distance(2), distance(3)};
    layouts_.push_back(std::move(layout));
    return part;
  }

  // Where the mask leaves a key no weight. `offsets` are what it adds to the scores, or sets.
  Array is_weightless(const Array& offsets, bool may_be_finite) const {
    const Array unseen = scalar_like(offsets, -INFINITY);
    if (!may_be_finite) return equal(offsets, unseen);
    Array seen = offsets;
    if (work.band.lowest > 1 - work.queries || work.band.highest < work.keys - 1) {
      const Shape square = {work.keys, work.queries, 1, 1};
      const Array ahead =
          coordinate(device_, DType::s32, square, 0) - coordinate(device_, DType::s32, square, 1);
      seen = select(logical_and(less_equal(integer_like(ahead, work.band.lowest), ahead),
                                less_equal(ahead, integer_like(ahead, work.band.highest))),
                    offsets, unseen);
    }
    // The usual fill is -1e9, which a narrow type may round upwards.
    const Array drop = offsets - extreme(Extreme::greatest, seen, axis_bit(0));
    return logical_or(equal(offsets, unseen), less_equal(drop, scalar_like(drop, -5e8)));
  }

  Array tile_states(const Array& mask) const {
    const bool selects = mask.type() == DType::b8;
    const auto number = [&](double value) {
      return constant(device_, Scalar::of(value, widened(work.type)), {});
    };
    const auto state = [&](Attention::TileState value) {
      return constant(device_, Scalar::of_integer(value, DType::u32), {});
    };
    const Array offsets =
        selects ? select(mask, number(0), number(work.fill)) : cast(mask, widened(work.type));
    const Array states = select(selects ? mask : is_zero(offsets), state(Attention::clear),
                                select(is_weightless(offsets, !selects || work.fill != -INFINITY),
                                       state(Attention::hidden), state(Attention::partial)));

    // The last tiles are filled up with copies of their edges.
    const Index columns = std::min<Index>(Attention::tile, states.size(0));
    const Index rows = std::min<Index>(Attention::tile, states.size(1));
    const Shape tiles = {ceil_div(states.size(0), columns), ceil_div(states.size(1), rows),
                         states.size(2), states.size(3)};
    const Indices added = {tiles[0] * columns - states.size(0), tiles[1] * rows - states.size(1), 0,
                           0};
    const Array squares = reshape(pad(states, {0, 0, 0, 0}, added, Border::clamp),
                                  {columns, tiles[0], rows, tiles[1], tiles[2], tiles[3]});
    const Array least = reduce(Combine::min, squares, axis_bit(0) | axis_bit(2));
    const Array most = reduce(Combine::max, squares, axis_bit(0) | axis_bit(2));
    return reshape(cast(select(equal(least, most), most, state(Attention::partial)), DType::u8),
                   tiles);
  }

  Device& device_;
  std::vector<Layout> layouts_;

 public:
  Attention work;
};

}  // namespace

Shape permuted_shape(const Shape& shape, const Indices& order) {
  Shape result = order;
  for (Index& each : result) each = shape[static_cast<int>(each)];
  return result;
}

Array unpermuted(const Array& x, const Indices& order) {
  Indices back = order;
  for (int axis = 0; axis < order.size(); ++axis) back[static_cast<int>(order[axis])] = axis;
  return permute(x, back);
}

Indices row_order_of(const Array& x) {
  constexpr int deepest = 32;
  auto lock = lock_graph();
  const Strides strides = likely_strides(*x.node(), deepest);
  lock.unlock();
  Indices order = {0, 1, 2, 3};
  std::stable_sort(order.begin() + 1, order.end(), [&](Index first, Index second) {
    const auto step = [&](int axis) {
      return x.size(axis) == 1 || strides[axis] == 0 ? INT64_MAX : std::abs(strides[axis]);
    };
    return step(static_cast<int>(first)) < step(static_cast<int>(second));
  });
  return order;
}

std::optional<Attended> attend_by_routine(const Array& query, const Array& key, const Array& value,
                                          const Scoring& scoring, const Indices& order) {
  AttentionCall own(query, key, value, scoring);
  Attention& work = own.work;
  Attended results = {
      own.allocated(work.out, with_extent(query.shape(), 0, work.value_width), order),
      allocate(query.device(), widened(work.type), with_extent(query.shape(), 0, 2))};
  work.log_sums = own.address_of(results.log_sums);
  if (!query.device().perform(work)) return std::nullopt;
  return results;
}

std::optional<std::vector<Array>> attention_gradients_by_routine(
    const Array& query, const Array& key, const Array& value, const Scoring& scoring,
    const Attended& forward, const Array& out_gradient, const std::array<Indices, 3>& orders) {
  AttentionCall own(query, key, value, scoring);
  Attention& work = own.work;
  work.out = own.rows_of(forward.out);
  work.log_sums = own.address_of(forward.log_sums);
  work.out_gradient = own.rows_of(out_gradient);
  std::vector gradients = {
      own.allocated(work.query_gradient, query.shape(), orders[0]),
      own.allocated(work.key_gradient, with_extent(key.shape(), 3, work.batches), orders[1]),
      own.allocated(work.value_gradient, with_extent(value.shape(), 3, work.batches), orders[2])};
  work.room = own.address_of(
      allocate(query.device(), widened(work.type), with_extent(query.shape(), 0, 1)));
  if (!query.device().perform(work)) return std::nullopt;
  return gradients;
}

}  // namespace kiln::ops
