#include "compiler/schedule/transpose.h"

#include <bit>

namespace kiln {
namespace {

using ir::Value;

constexpr Index shortest_side = 16;
// More work hides a load's latency by itself, and its copies would be slow to compile.
constexpr int most_unrolled_code = 640;
// For each element of a tile, which then fits the 32 KB that every device has.
constexpr int most_staged_bytes = 24;

// An element's site, and its position in the tile.
struct Place {
  Site site;
  Value position;
};

}  // namespace

std::optional<Tiles> find_tiles(const Expression& expression, const Fusion& fusion, int group,
                                int max_threads) {
  const Shape& shape = fusion.groups[group].space.shape;
  const bool is_gpu = expression.target.kind == TargetKind::gpu;
  Tiles tiles = {first_long_axis(shape),
                 ir::none,
                 {},
                 std::min(is_gpu ? 32 : 128, max_threads),
                 std::min(is_gpu ? 256 : 128, max_threads)};
  std::vector<int> candidates = fusion.groups[group].aligned;
  std::ranges::copy(fusion.groups[group].outputs, std::back_inserter(candidates));
  int bytes = 0;
  for (const int id : candidates) {
    const PlanNode& node = expression[id];
    const int storer = fusion.stored_by[id];
    const bool is_source = node.kind() == Kind::leaf || node.kind() == Kind::view;
    if (!is_source || (storer != ir::none && storer != group) || node.shape != shape) continue;
    if (node.fast_axis == tiles.write_axis || std::ranges::count(tiles.staged, id) > 0) continue;
    if (std::min(shape[node.fast_axis], shape[tiles.write_axis]) < shortest_side) continue;
    if (tiles.staged.empty()) tiles.read_axis = node.fast_axis;
    if (node.fast_axis != tiles.read_axis || bytes + size_of(node.type) > most_staged_bytes)
      continue;
    bytes += size_of(node.type);
    tiles.staged.push_back(id);
  }
  if (tiles.staged.empty()) return std::nullopt;
  // A GPU cannot start groups as fast as it could move so few bytes.
  if (is_gpu && bytes <= 2 && std::min(shape[tiles.read_axis], shape[tiles.write_axis]) >= 64)
    tiles.side = std::min(64, max_threads);
  if (!is_gpu) {
    // So many fill 16 bytes.
    const int size = size_of(memory_type(expression[tiles.staged.front()].type));
    tiles.together = std::min(16 / size, tiles.side);
    while (tiles.together > 1 && tiles.together * fusion.groups[group].code > 128)
      tiles.together /= 2;
  }
  return tiles;
}

Index lower_tiles(Lowering& lowering, const Tiles& tiles) {
  ir::Builder& builder = lowering.builder();
  Indexer& indexer = lowering.indexer();
  const Shape& shape = lowering.group().space.shape;
  const int side = tiles.side;
  Shape grid = shape;
  for (const int axis : {tiles.write_axis, tiles.read_axis})
    grid[axis] = ceil_div(shape[axis], side);
  Coordinates tile(shape.size());
  indexer.unflatten(indexer.atom(builder.group(), 0, element_count(grid) - 1), grid, ~AxisSet{0},
                    tile);

  // The odd row length spreads a column over the banks, or over the sets of a cache.
  const int pitch = side + 1;
  std::vector<ir::MemoryId> memories;
  for (const int id : tiles.staged) {
    const DType type = lowering.expression()[id].type;
    memories.push_back(
        builder.shared(memory_type(type), side * pitch * (is_complex(type) ? 2 : 1)));
  }

  // Visits the tile with neighbouring threads along `fast`. `place` is the element's in the tile.
  // A CPU takes `together` lines at a time, since it can then turn small squares in its registers.
  const auto cover = [&](int fast, int slow, int together,
                         const std::function<void(std::span<const Place>)>& visit) {
    const int lines = tiles.threads / side;
    const Value thread = builder.thread();
    const Value along = lines == 1 ? thread : thread & (side - 1);
    const auto take_line = [&](Value first) {
      std::vector<Place> places;
      for (int next = 0; next < (lines == 1 ? together : 1); ++next) {
        const Value line = first + next;
        Site site = {tile, {}};
        for (const auto& [axis, step] : {std::pair(fast, along), std::pair(slow, line)}) {
          const AffineIndex position = tile[axis] * side + indexer.atom(step, 0, side - 1);
          site.guard = both(site.guard, indexer.below(position, shape[axis]));
          site.at[axis] = within(position, 0, shape[axis] - 1);
        }
        places.push_back(
            {site, fast == tiles.read_axis ? line * pitch + along : along * pitch + line});
      }
      visit(places);
    };
    if (lines == 1) {
      const auto left = [&](int axis) {
        return cast(min(indexer.emit(AffineIndex(shape[axis]) - tile[axis] * side), side),
                    DType::s32);
      };
      return builder.when(along < left(fast), [&] {
        builder.repeat((left(slow) + (together - 1)) / together,
                       [&](Value turn) { take_line(turn * together); });
      });
    }
    const Value first = thread >> std::countr_zero(static_cast<unsigned>(side));
    const int before = builder.instruction_count();
    take_line(first);
    if ((builder.instruction_count() - before) * (side / lines) > most_unrolled_code) {
      return builder.repeat(builder.integer(side / lines - 1, DType::s32),
                            [&](Value turn) { take_line(first + lines + turn * lines); });
    }
    for (int line = lines; line < side; line += lines) take_line(first + line);
  };

  cover(tiles.read_axis, tiles.write_axis, 1, [&](std::span<const Place> places) {
    const auto& [site, place] = places.front();
    for (size_t index = 0; index < memories.size(); ++index) {
      const Number number = lowering.value(tiles.staged[index], site);
      builder.store(memories[index], place, cast(number.real, memory_type(number.real.type())));
      if (number.is_complex()) builder.store(memories[index], place + side * pitch, number.imag);
    }
  });
  builder.barrier();
  cover(tiles.write_axis, tiles.read_axis, tiles.together, [&](std::span<const Place> places) {
    for (const auto& [site, place] : places) {
      for (size_t index = 0; index < memories.size(); ++index) {
        const DType type = lowering.expression()[tiles.staged[index]].type;
        const Value real = builder.load(memories[index], place);
        const Value imag =
            is_complex(type) ? builder.load(memories[index], place + side * pitch) : Value();
        lowering.pin(tiles.staged[index], site, {real, imag});
      }
      for (const int output : lowering.group().outputs) lowering.write(output, {&site, 1});
    }
  });
  return element_count(grid);
}

}  // namespace kiln
