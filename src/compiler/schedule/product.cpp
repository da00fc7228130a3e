#include "compiler/schedule/product.h"

#include "base/text.h"
#include "compiler/codegen/lowering.h"

namespace kiln {
namespace {

using ir::Value;

constexpr int epilogue_threads = 256;
// It spreads the matrix units' stores over the banks.
constexpr int column_padding = 8;

class ProductScheduler {
 public:
  ProductScheduler(const Expression& expression, const Fusion& fusion, int group, DType index_type)
      : group_(fusion.groups[group]),
        node_(expression[group_.product]),
        factors_{&expression[node_.inputs[0]], &expression[node_.inputs[1]]},
        transposes_(*node_.operation.transposes),
        size_(factors_[0]->shape, factors_[1]->shape, transposes_),
        rows_(best_tile(size_, node_.type, expression.target).rows),
        pitch_(rows_ + column_padding),
        grid_{ceil_div(size_.rows, rows_), ceil_div(size_.columns, ProductTile::columns),
              size_.batches},
        lowering_(expression, fusion, group,
                  text("product_{}", name_of(expression[group_.outputs.back()])), epilogue_threads,
                  {TargetKind::gpu, true, index_type}),
        builder_(lowering_.builder()),
        indexer_(lowering_.indexer()),
        memory_(builder_.shared(node_.type, pitch_ * ProductTile::columns)) {
    indexer_.unflatten(indexer_.atom(builder_.group(), 0, element_count(grid_) - 1), grid_,
                       every_axis, tile_);
  }

  // Nothing if the indices need a wider type.
  std::optional<Scheduled> run() {
    const bool is_emulated = lowering_.expression().target.is_host;
    if (is_emulated) multiply_by_loops();
    write_epilogue();
    if (indexer_.overflowed()) return std::nullopt;
    Scheduled result = finished(lowering_, element_count(grid_));
    if (!is_emulated) describe_factors(result);
    return result;
  }

 private:
  struct Place {
    AffineIndex row, column;  // In the matrix.
    AffineIndex in_tile;
    Value guard;
  };

  Place place_of(const AffineIndex& row, const AffineIndex& column) {
    const AffineIndex down = tile_[0] * rows_ + row;
    const AffineIndex across = tile_[1] * ProductTile::columns + column;
    return {within(down, 0, size_.rows - 1), within(across, 0, size_.columns - 1),
            column * pitch_ + row,
            both(indexer_.below(down, size_.rows), indexer_.below(across, size_.columns))};
  }

  // The shape has as many elements as the product.
  Site site_in(const Shape& shape, const Place& place) {
    Site site = {Coordinates(shape.size()), place.guard};
    const AffineIndex column = place.column + tile_[2] * size_.columns;
    AxisSet row_axes = 0;
    Index rows = 1;
    for (int axis = 0; rows < size_.rows; ++axis) {
      row_axes |= axis_bit(axis);
      rows *= shape[axis];
    }
    if (rows == size_.rows) {
      indexer_.unflatten(place.row, shape, row_axes, site.at);
      indexer_.unflatten(column, shape, ~row_axes, site.at);
    } else {
      indexer_.unflatten(place.row + column * size_.rows, shape, every_axis, site.at);
    }
    return site;
  }

  // Visits the places of `count` columns that are this thread's, for each such set of columns.
  void cover_tile(int width, int count, const std::function<void(std::span<const Place>)>& visit) {
    const int along = width == 1 ? 32 : 16;
    const int across = epilogue_threads / along;
    const AffineIndex thread = indexer_.atom(builder_.thread(), 0, epilogue_threads - 1);
    const AffineIndex first_row =
        indexer_.atom(builder_.thread() & (along - 1), 0, along - 1) * width;
    const int turns = ProductTile::columns / (across * count);
    builder_.repeat(indexer_.size(turns), [&](Value turn) {
      const AffineIndex first_column = indexer_.atom(turn, 0, turns - 1) * Index{across} * count +
                                       indexer_.quotient(thread, along);
      std::vector<Place> places;
      for (Index column = 0; column < count; ++column) {
        for (Index row = 0; row < std::min<Index>(rows_, size_.rows); row += Index{along} * width) {
          for (int part = 0; part < width; ++part)
            places.push_back(place_of(first_row + row + part, first_column + column * across));
        }
      }
      visit(places);
    });
  }

  void write_epilogue() {
    const int width = size_.rows % ir::max_width == 0 ? ir::max_width : 1;
    // Few threads run it, so each needs many loads in flight.
    cover_tile(width, group_.cost <= 24 ? 2 : 1, [&](std::span<const Place> places) {
      std::map<int, std::vector<Site>> sites;
      for (const Place& place : places) {
        const Index part = place.in_tile.constant % width;
        const Value position = indexer_.emit(place.in_tile - part);
        lowering_.hold_product(
            width == 1 ? builder_.load(memory_, position)
                       : builder_.load_part(memory_, position, {}, width, static_cast<int>(part)));
        for (const int id : group_.outputs) {
          const Site& site =
              sites[id].emplace_back(site_in(lowering_.expression()[id].shape, place));
          lowering_.value(id, site);
        }
      }
      for (const auto& [id, own] : sites) lowering_.write(id, own);
    });
  }

  // What the matrix units do, so that a machine without them can test this schedule.
  void multiply_by_loops() {
    const DType wide = widened(factors_[0]->type);
    const Index inner =
        std::max(extent_of(factors_[0]->shape, 2), extent_of(factors_[1]->shape, 2));
    cover_tile(1, 1, [&](std::span<const Place> places) {
      for (const Place& place : places) {
        const ir::Variable total = builder_.variable(builder_.integer(0, wide));
        builder_.repeat(indexer_.size(size_.depth), [&](Value step) {
          const auto element = [&](int factor, const AffineIndex& own) {
            Site site = {{own, indexer_.atom(step, 0, size_.depth - 1),
                          indexer_.remainder(tile_[2], inner), indexer_.quotient(tile_[2], inner)},
                         place.guard};
            if (transposes_[factor] == (factor == 0)) std::swap(site.at[0], site.at[1]);
            return cast(lowering_.value(node_.inputs[factor], site).real, wide);
          };
          const Value left = element(0, place.row);
          total.set(multiply_add(left, element(1, place.column), total.get()));
        });
        builder_.store(memory_, indexer_.emit(place.in_tile), cast(total.get(), node_.type));
      }
    });
    builder_.barrier();
  }

  void describe_factors(Scheduled& result) const {
    std::array<bool, 2> lies_along_depth{};
    for (int factor = 0; factor < 2; ++factor) {
      const PlanNode& leaf = *factors_[factor];
      const int fast = leaf.operation.strides[0] == 1 ? 0 : 1;
      lies_along_depth[factor] = fast == (transposes_[factor] == (factor == 0) ? 0 : 1);
      const auto add = [&](Binding::Source source, Index word) {
        result.kernel.parameters.push_back({DType::s64, false});
        result.arguments.push_back({source, static_cast<uint64_t>(word)});
      };
      add(Binding::buffer, leaf.slot);
      add(Binding::value, leaf.first_value);
      for (const int axis : {fast, 1 - fast, 2, 3})
        add(Binding::fixed, extent_of(leaf.shape, axis));
      for (const int axis : {1 - fast, 2, 3})
        add(Binding::fixed, extent_of(leaf.operation.strides, axis));
      result.bytes += leaf.elements() * size_of(leaf.type);
    }
    result.kernel.product = {factors_[0]->type,    lies_along_depth, rows_,
                             ProductTile::columns, pitch_,           memory_};
  }

  const Group& group_;
  const PlanNode& node_;
  std::array<const PlanNode*, 2> factors_;
  std::array<bool, 2> transposes_;
  ProductSize size_;
  int rows_;  // Of a tile.
  int pitch_;
  Shape grid_;
  Lowering lowering_;
  ir::Builder& builder_;
  Indexer& indexer_;
  ir::MemoryId memory_;
  Coordinates tile_ = Coordinates(3);
};

}  // namespace

ProductSize::ProductSize(const Shape& lhs, const Shape& rhs, std::array<bool, 2> transposes)
    : rows(extent_of(lhs, transposes[0] ? 1 : 0)),
      columns(extent_of(rhs, transposes[1] ? 0 : 1)),
      depth(extent_of(lhs, transposes[0] ? 0 : 1)),
      batches(std::max(extent_of(lhs, 2), extent_of(rhs, 2)) *
              std::max(extent_of(lhs, 3), extent_of(rhs, 3))) {}

// Two processors take a pair of tiles. A short tile loads more for each product.
ProductTile best_tile(const ProductSize& size, DType result, const Target& target) {
  constexpr int overhead_rows = 32;
  const Index units = std::max(target.compute_units / 2, 1);
  const Index pairs = ceil_div(size.columns, Index{2} * ProductTile::columns) * size.batches;
  const double work = static_cast<double>(size.rows * size.columns * size.batches) /
                      static_cast<double>(units * 2 * ProductTile::columns);
  ProductTile best = {0, 0};
  for (const int rows : {256, 192, 128}) {
    const Index waves = ceil_div(ceil_div(size.rows, rows) * pairs, units);
    const double share =
        work / static_cast<double>(waves * (rows + overhead_rows)) * (256 + overhead_rows) / 256;
    if (rows * size_of(result) <= 768 && share > best.share) best = {rows, share};
  }
  return best;
}

Scheduled schedule_product(const Expression& expression, const Fusion& fusion, int group) {
  auto result = ProductScheduler(expression, fusion, group, DType::s32).run();
  if (!result) result = ProductScheduler(expression, fusion, group, DType::s64).run();
  return *std::move(result);
}

}  // namespace kiln
